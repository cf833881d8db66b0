// Rule 4: what follows an attempt that went wrong.

import type { AttemptStatus } from "./attempt-result.ts";
import { declared, kindOf, parentOf, sibling } from "./nodes.ts";
import type { FailureDecision, Run, StepNode, StopCause } from "./run.ts";
import type { FailureAction, GotoPolicy } from "./workflow.ts";

/** After this many in a row, something keeps killing the step, and offering it again would only spend money. */
export const MAX_INTERRUPTIONS = 3;

const LONGEST_DELAY_MS = 86_400_000;

/** Instances count their loops together, on their parent. */
export const loopKey = (node: StepNode): string => declared(node).id;

const stopOrSkip = (ending: FailureAction, cause: StopCause): FailureDecision =>
  ending === "skip" ? { action: "skip" } : { action: ending, cause };

function retry({ step, progress }: StepNode, at: number): FailureDecision {
  if (!step.retryDelayMs) return { action: "retry" };
  return { action: "retry", notBefore: at + Math.min(step.retryDelayMs * 2 ** (progress.tries - 1), LONGEST_DELAY_MS) };
}

function sendBack(run: Run, node: StepNode, policy: GotoPolicy, end: AttemptStatus): FailureDecision {
  // Nothing was judged, so there is nothing to rework.
  if (end === "crashed") return { action: "pause", cause: "unjudged" };
  const target = sibling(run, node, policy.goto);
  const key = loopKey(node);
  // Instances that reject in the same round cause one rework, and so use one loop.
  const joins = run.gotos.some((goto) => goto.source === key);
  const loop = (run.loops.get(key) ?? 0) + (joins ? 0 : 1);
  if (!target || loop > policy.maxLoops) return stopOrSkip(policy.afterLoops, "loops");
  return { action: "goto", target: target.id, loop };
}

export function afterFailure(run: Run, node: StepNode, at: number): FailureDecision {
  const { step, progress } = node;
  const end = progress.last?.end ?? "failed";
  const byChild = progress.last?.byChild === true;
  // The instance has been through this very policy already.
  if (byChild && kindOf(node) === "each") return { action: "abort", cause: "child" };
  // Asking a judge again about unchanged work only buys a luckier answer.
  if (end !== "rejected" && progress.tries < step.maxAttempts) return retry(node, at);
  if (typeof step.onFailure !== "string") return sendBack(run, node, step.onFailure, end);
  return stopOrSkip(step.onFailure, byChild ? "child" : end === "rejected" ? "rejected" : "tries");
}

/** What will follow if the node's attempt ends so. A child's abort is its parent's failure, and so on upwards. */
export function predictAction(run: Run, node: StepNode, end: AttemptStatus, byChild?: true): FailureDecision {
  const { progress } = node;
  const tries = progress.tries + (progress.phase === "pending" || progress.phase === "granted" ? 1 : 0);
  const action = afterFailure(
    run,
    { ...node, progress: { ...progress, tries, last: { serial: 0, end, byChild } } },
    run.updatedAt,
  );
  const parent = parentOf(node);
  return action.action === "abort" && parent ? predictAction(run, parent, end, true) : action;
}
