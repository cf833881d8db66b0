// How each event changes a run. To replay a journal is to call `apply` for its events, in order.
import {
  addUsage,
  applyAttemptEnd,
  applyFailureDecision,
  beginAttempt,
  recordFacts,
  requeue,
  skipStep,
} from "./apply-attempt.ts";
import type { RunEvent } from "./events.ts";
import { isDone, nodeOf } from "./nodes.ts";
import { loopKey } from "./policy.ts";
import { reload } from "./reload.ts";
import { redo, sendBack } from "./reset.ts";
import type { Run, StepNode } from "./run.ts";
import { growChildren } from "./state.ts";
import { change } from "./tally.ts";

function revive(run: Run, node: StepNode, freshLoops: boolean): void {
  const { progress } = node;
  if (freshLoops) run.loops.delete(loopKey(node));
  change(run, node, () => {
    requeue(node, "pending");
    progress.tries = 0;
    progress.stop = progress.interruptions = undefined;
    // After a resume, `wfe failure` has no decision to repeat. After a parent's retry, it repeats that retry.
    if (progress.last) progress.last.action = freshLoops ? undefined : progress.last.upshot;
    if (progress.last) progress.last.upshot = undefined;
  });
}

function cancel(run: Run, reason: string, step: string | undefined): void {
  run.cancelled = reason;
  const named = step === undefined ? [] : [nodeOf(run, step)];
  for (const node of [...run.tally.busy, ...named]) {
    const { progress } = node;
    if (isDone(node) || progress.phase === "expanded") continue;
    if (progress.attempt && node.step.kind === "agent" && progress.attempt.costUsd === undefined) run.unpriced += 1;
    change(run, node, () => {
      if (progress.attempt) progress.last = { serial: progress.attempt.serial, end: "withdrawn" };
      progress.phase = "failed";
      progress.attempt = progress.claim = progress.conversation = undefined;
      progress.stop = { action: "abort", cause: "cancelled" };
      progress.result ??= { text: reason };
    });
  }
}

function applyToStep(
  run: Run,
  node: StepNode,
  event: Exclude<Extract<RunEvent, { step: string }>, { type: "redone" }>,
): void {
  const { progress } = node;
  switch (event.type) {
    case "admitted":
      change(run, node, () => Object.assign(progress, { admitted: true }));
      break;
    case "started":
      beginAttempt(run, node, "running", { serial: event.serial, owner: event.owner });
      break;
    case "asked":
      beginAttempt(run, node, "asking", { serial: event.serial, question: event.question });
      break;
    case "expanded":
      beginAttempt(run, node, "expanded", { serial: event.serial }, () => {
        if (!event.expansion) return;
        progress.expansion = event.expansion;
        growChildren(run, node);
      });
      break;
    case "noted":
      recordFacts(node, event);
      break;
    case "claimed":
      addUsage(run, node, event);
      progress.claim = event.result;
      break;
    case "ended":
      applyAttemptEnd(run, node, event);
      break;
    case "decided":
      applyFailureDecision(run, node, event);
      break;
    case "skipped":
      skipStep(run, node, event.result);
      if (event.cause === "resume") progress.waived = true;
      break;
    case "revived":
      revive(run, node, event.loops);
      break;
    default:
      throw new Error(`unknown event ${JSON.stringify(event satisfies never)}`);
  }
}

/** Advances the run by one event, in place: copying a large run would cost more than the event. */
export function apply(run: Run, event: RunEvent, at: number): void {
  run.seq += 1;
  run.updatedAt = at;
  switch (event.type) {
    case "sent-back":
      sendBack(run, event.from);
      break;
    case "redone": {
      // An earlier `--from` of the same resume may have discarded the step.
      const node = run.nodes.get(event.step);
      if (node) redo(run, node);
      break;
    }
    case "resumed":
      run.unavailable = run.cancelled = undefined;
      for (const { progress } of run.nodes.values()) if (progress.interruptions) progress.interruptions = undefined;
      break;
    case "cancelled":
      cancel(run, event.reason, event.step);
      break;
    case "configured":
      Object.assign(run, event.setting);
      break;
    case "reloaded":
      reload(run, event.workflow, event.inputs);
      break;
    default:
      applyToStep(run, nodeOf(run, event.step), event);
  }
}
