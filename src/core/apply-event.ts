// How each event changes a run. To replay a journal is to call `apply` for its events, in order.

import { reload } from "./apply-edited-template.ts";
import type { StepResult } from "./attempt-result.ts";
import { changeInputs } from "./change-inputs.ts";
import { applyCheckpoint, excuseChanges, outdateCheckpoints } from "./checkpoints.ts";
import { oweCleanUpsOf, postponeCleanUps, resetCleanUpsOf } from "./clean-ups.ts";
import { isCommitStep } from "./commit-step.ts";
import { applyConclusion, applyRepeat, awaitConclusion, excuseRounds } from "./conclusions.ts";
import { endConversation, noteConversation } from "./conversations.ts";
import type { RunEvent } from "./events.ts";
import { loopKey, MAX_INTERRUPTIONS, predictAction } from "./failure-policy.ts";
import { applyConflict, applyIsolation, applyMerge, settleIsolation } from "./merges.ts";
import { moveRun } from "./move-run.ts";
import { applyOutage, applyRecovery, forgetOutage } from "./outages.ts";
import { applyReferral, applyRuling } from "./referrals.ts";
import { addFindings, addNote, dropGotosTo, markNotesDealtWith, oweIfCleanUp, redo, sendBack } from "./reset-steps.ts";
import type { OpenAttempt, Run, StepExecutionState, StepNode, StepPhase } from "./run.ts";
import { growChildren } from "./run-state-conversion.ts";
import { changeNode } from "./step-sets-by-state.ts";
import {
  declaringNode,
  descendants,
  isCleanUp,
  isCleanUpWork,
  isDone,
  isWithinOwn,
  kindOf,
  nodeOf,
  parentOf,
  sibling,
} from "./step-tree-queries.ts";
import { addTokens, type CostAndTokenUsage } from "./token-usage.ts";
import { applyRedo, applyUndo } from "./undo.ts";
import { addUserMessage } from "./user-messages.ts";

type EventOfType<Type> = Extract<RunEvent, { type: Type }>;

const EMPTY_RESULT: StepResult = { text: "" };

export function beginAttempt(
  run: Run,
  node: StepNode,
  phase: StepPhase,
  attempt: OpenAttempt,
  alongside?: () => void,
): void {
  const { progress } = node;
  run.serial = attempt.serial;
  changeNode(run, node, () => {
    progress.phase = phase;
    progress.tries += 1;
    // An attempt that only checks an earlier attempt's report calls no agent.
    progress.attempt = progress.claim ? { ...attempt, costUsd: 0 } : attempt;
    progress.startedAt = run.updatedAt;
    progress.result = progress.endedAt = progress.notBefore = undefined;
    alongside?.();
  });
  oweCleanUpsOf(run, node);
}

export function recordFacts(
  run: Run,
  node: StepNode,
  { type: _type, step: _step, conversation, inherited, heard, ...facts }: EventOfType<"noted">,
): void {
  const { step, progress } = node;
  if (progress.attempt) Object.assign(progress.attempt, facts);
  // An agent that only words the commit message cannot act on a note, so for the run that note stays unseen.
  for (const listener of [isCommitStep(step) ? undefined : run, progress.attempt])
    if (listener && heard) listener.heard = Math.max(listener.heard ?? 0, heard);
  if (conversation !== undefined) noteConversation(node, conversation, inherited);
}

export function addUsage(run: Run, { progress }: StepNode, { costUsd, tokens }: CostAndTokenUsage): void {
  for (const account of [run, progress, progress.conversation]) {
    if (account && tokens) account.tokens = addTokens(account.tokens, tokens);
  }
  if (costUsd === undefined) return;
  for (const account of [run, progress, progress.attempt, progress.conversation]) {
    if (account) account.costUsd = (account.costUsd ?? 0) + costUsd;
  }
}

function noteInterruption(node: StepNode): void {
  if (node.progress.notes?.at(-1)?.kind !== "interrupted")
    addNote(node, { kind: "interrupted", from: node.id, result: EMPTY_RESULT });
}

/** For an end that does not count as a try. The step waits for its answer or its turn, and keeps its conversation. */
function requeueWithoutTry(run: Run, node: StepNode, event: EventOfType<"ended">): void {
  const [{ progress }, { serial, end, result, choices, resetAt, blocked, providers }] = [node, event];
  progress.phase = "pending";
  progress.tries = Math.max(0, progress.tries - 1);
  if (end === "question") {
    progress.phase = "question";
    progress.question = { serial, text: result ?? EMPTY_RESULT, choices };
    progress.interruptions = undefined;
  }
  if (end === "unavailable" && !providers)
    run.unavailable = { step: node.id, error: result?.text ?? "", resetAt, blocked };
  // Only an agent that the budget has stopped at work is withdrawn with a result.
  if (end === "withdrawn" && result) noteInterruption(node);
  if (end !== "interrupted") return;
  noteInterruption(node);
  progress.interruptions = (progress.interruptions ?? 0) + 1;
  if (progress.interruptions < MAX_INTERRUPTIONS) return;
  progress.phase = "failed";
  progress.stop = { action: "pause", cause: "interruptions" };
}

export function applyAttemptEnd(run: Run, node: StepNode, event: EventOfType<"ended">): void {
  const { progress } = node;
  const { serial, end, result, deferred, byChild } = event;
  addUsage(run, node, event);
  const { step } = node;
  if (step.kind === "approval" || (step.kind === "agent" && step.verify && progress.claim)) outdateCheckpoints(run);
  if (event.forBriefs && result) {
    const { question: text = "", choices } = progress.attempt ?? {};
    const sentBack = end === "rejected" || undefined;
    addUserMessage(run, result, { step: node.id, serial, text: { text }, choices, sentBack });
  }
  const wasCalled = kindOf(node) === "agent" && (end !== "unavailable" || event.tokens !== undefined);
  if (wasCalled && progress.attempt?.costUsd === undefined) run.unpriced += 1;
  // Another provider cannot go on with the conversation, and so must be told that work may be half done.
  if (event.providers && applyOutage(run, node, event.providers, event)) noteInterruption(node);
  if (end !== "unavailable" && end !== "interrupted" && end !== "withdrawn") forgetOutage(run, node);
  changeNode(run, node, () => {
    progress.last = { serial, end, deferred, byChild, ...(progress.claim && { claimed: true }) };
    progress.attempt = undefined;
    if (end === "interrupted" || end === "unavailable" || end === "withdrawn" || end === "question") {
      requeueWithoutTry(run, node, event);
      settleIsolation(node);
      return;
    }
    progress.phase = end === "completed" ? "completed" : "undecided";
    progress.result = result;
    progress.endedAt = run.updatedAt;
    if (end !== "completed" && progress.claim) progress.previous = progress.claim;
    progress.claim = progress.interruptions = undefined;
    endConversation(node);
    settleIsolation(node);
    if (!isDone(node)) return;
    markNotesDealtWith(node);
    awaitConclusion(run, node);
  });
}

function applyAnswer(run: Run, node: StepNode, answer: StepResult): void {
  const { question } = node.progress;
  if (!question) return;
  addUserMessage(run, answer, { step: node.id, ...question });
  addNote(node, { kind: "answered", from: node.id, result: question.text });
  outdateCheckpoints(run);
  changeNode(run, node, () => Object.assign(node.progress, { phase: "pending", question: undefined }));
}

/** Ends a step that did not complete, so that the steps behind it can run. */
function passOver(run: Run, node: StepNode, ending: Partial<StepExecutionState>): void {
  const children = descendants(node).filter((child) => isWithinOwn(child, node));
  dropGotosTo(run, children);
  // Its children can no longer stop the run or ask the user.
  for (const each of [...children, node]) {
    changeNode(run, each, () => {
      const { progress } = each;
      if (progress.attempt || progress.question) progress.phase = "pending";
      progress.stop = progress.attempt = progress.claim = progress.question = undefined;
      if (progress.isolation && !progress.isolation.outcome && each.innerCleanUps === 0) progress.isolation = undefined;
      if (each === node)
        Object.assign(progress, { blocked: undefined, continued: undefined, endedAt: run.updatedAt }, ending);
    });
  }
}

function applySkip(run: Run, node: StepNode, { cause, by, result }: EventOfType<"skipped">): void {
  passOver(run, node, { phase: "skipped", result });
  if (by !== undefined) node.progress.finishedBy = by;
  if (cause === "resume" || (cause === "update" && isCleanUp(node))) node.progress.waived = true;
}

/** Queues the step for another try, whose brief will say what went wrong. */
export function requeue(node: StepNode, phase: StepPhase): void {
  const { progress } = node;
  progress.phase = phase;
  if (progress.result && !node.children) addNote(node, { kind: "error", from: node.id, result: progress.result });
}

export function applyFailureDecision(run: Run, node: StepNode, { action, granted }: EventOfType<"decided">): void {
  const { progress } = node;
  const [parent, { last }] = [parentOf(node), progress];
  if (last) last.action = action;
  if (last && parent && action.action === "abort") last.upshot = predictAction(run, parent, last.end, true);
  // With no loop left, the goto's target still gets the findings, in case the user redoes it with `--from`.
  const { onFailure } = node.step;
  const isOutOfLoops = "cause" in action && action.cause === "loops";
  const target = isOutOfLoops && typeof onFailure !== "string" ? sibling(run, node, onFailure.goto) : undefined;
  if (target && target !== node) addFindings(target, node.id, progress.result ?? EMPTY_RESULT);
  if (target || action.action === "goto") declaringNode(node).progress.sentBack = true;
  if (action.action === "skip" || action.action === "continue") {
    passOver(run, node, action.action === "skip" ? { phase: "skipped" } : { phase: "failed", continued: true });
    return;
  }
  changeNode(run, node, () => {
    progress.phase = "failed";
    if (action.action === "retry") {
      progress.notBefore = action.notBefore;
      requeue(node, granted ? "granted" : "pending");
    } else if (action.action === "goto") {
      run.loops.set(loopKey(node), action.loop);
      run.gotos.push({
        from: node.id,
        source: loopKey(node),
        target: action.target,
        findings: progress.result ?? EMPTY_RESULT,
      });
    } else if ("cause" in action) {
      progress.stop = action;
    }
  });
}

function revive(run: Run, node: StepNode, freshLoops: boolean): void {
  const { progress } = node;
  if (freshLoops) run.loops.delete(loopKey(node));
  if (freshLoops) excuseChanges(run, node.id);
  changeNode(run, node, () => {
    requeue(node, "pending");
    if (freshLoops) excuseRounds(node);
    progress.tries = 0;
    progress.stop = progress.interruptions = undefined;
    // After a resume, `wfe failure` has no decision to repeat. After a parent's retry, it repeats that retry.
    if (progress.last) progress.last.action = freshLoops ? undefined : progress.last.upshot;
    if (progress.last) progress.last.upshot = undefined;
  });
  oweIfCleanUp(run, node);
  resetCleanUpsOf(run, node);
}

function resume(run: Run, { cleanUp }: EventOfType<"resumed">): void {
  run.unavailable = undefined;
  for (const { progress } of run.nodes.values())
    if (progress.interruptions || progress.blocked) progress.interruptions = progress.blocked = undefined;
  if (cleanUp) return;
  run.cancelled = run.paused = undefined;
  postponeCleanUps(run);
}

function cancel(run: Run, reason: string, step: string | undefined): void {
  run.cancelled = reason;
  const named = step === undefined ? [] : [nodeOf(run, step)];
  for (const node of [...[...run.tally.busy].filter((each) => !isCleanUpWork(each)), ...named]) {
    const { progress } = node;
    if (isDone(node) || progress.phase === "expanded") continue;
    if (progress.attempt && node.step.kind === "agent" && progress.attempt.costUsd === undefined) run.unpriced += 1;
    changeNode(run, node, () => {
      if (progress.attempt) progress.last = { serial: progress.attempt.serial, end: "withdrawn" };
      progress.phase = "failed";
      progress.attempt = progress.claim = progress.conversation = progress.question = progress.blocked = undefined;
      progress.stop = { action: "abort", cause: "cancelled" };
      if (progress.isolation && !node.children) progress.isolation = undefined;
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
      changeNode(run, node, () => Object.assign(progress, { admitted: true }));
      break;
    case "bounded":
      changeNode(run, node, () => Object.assign(progress, { writes: event.writes }));
      break;
    case "started": {
      const { serial, owner, fallback } = event;
      beginAttempt(run, node, "running", { serial, owner, ...(fallback && { fallback }) });
      break;
    }
    case "asked":
      beginAttempt(run, node, "asking", { serial: event.serial, question: event.question, choices: event.choices });
      break;
    case "answered":
      applyAnswer(run, node, event.answer);
      break;
    case "expanded":
      beginAttempt(run, node, "expanded", { serial: event.serial }, () => {
        if (!event.expansion) return;
        progress.expansion = event.expansion;
        growChildren(run, node);
      });
      break;
    case "noted":
      recordFacts(run, node, event);
      break;
    case "claimed":
      addUsage(run, node, event);
      progress.claim = event.result;
      break;
    case "checked":
      progress.check = event.check;
      break;
    case "referred":
      // The agent's call is over, so its unknown cost counts now, and only once, however the wait ends.
      if (progress.attempt && progress.attempt.costUsd === undefined) {
        run.unpriced += 1;
        progress.attempt.costUsd = 0;
      }
      applyReferral(run, node, event);
      break;
    case "ruled":
      applyRuling(run, node, event);
      break;
    case "ended":
      applyAttemptEnd(run, node, event);
      break;
    case "isolated":
      applyIsolation(run, node, event);
      break;
    case "merged":
      applyMerge(run, node, event);
      break;
    case "conflicted":
      applyConflict(run, node, event);
      break;
    case "decided":
      applyFailureDecision(run, node, event);
      break;
    case "skipped":
      applySkip(run, node, event);
      break;
    case "repeated":
      applyRepeat(run, node, event);
      break;
    case "concluded":
      applyConclusion(run, node, event);
      break;
    case "blocked":
      if (progress.phase === "evaluating") progress.blocked = true;
      run.unavailable = { step: node.id, error: event.error, blocked: true };
      break;
    case "released":
      changeNode(run, node, () => Object.assign(progress, { cleanUp: "due" }));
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
  // New work, or a new template, cannot be joined with the state from before an undo.
  if (run.undos && (event.type === "started" || event.type === "merged" || event.type === "reloaded"))
    run.undos = undefined;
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
    case "told":
      addUserMessage(run, event.note);
      break;
    case "paused":
      run.paused = true;
      break;
    case "inputs-changed":
      changeInputs(run, event);
      break;
    case "moved":
      moveRun(run, event.moves);
      break;
    case "resumed":
      resume(run, event);
      break;
    case "rendered":
      run.outputs = event.outputs;
      break;
    case "recovered":
      applyRecovery(run, event.choices);
      break;
    case "cancelled":
      cancel(run, event.reason, event.step);
      break;
    case "checkpointed":
      applyCheckpoint(run, event);
      break;
    case "undone":
      applyUndo(run, event);
      break;
    case "undo-reverted":
      applyRedo(run);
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
