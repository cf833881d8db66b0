// A run's status, which is always computed from its steps and never stored.
import { stopsRun } from "./goto.ts";
import { describeOutages, outagesOf } from "./outages.ts";
import type { OwnerProcess } from "./owner-and-baseline-types.ts";
import { budgetOf, isOverBudget, nodeLackingProvider, readyNodes, unevaluatedNodes } from "./ready-steps.ts";
import type { TimeAndLivenessCheck } from "./requests.ts";
import type { Outage, Run, StepNode, StepPhase } from "./run.ts";
import { awaitsOutputs, inFileOrder, isCancelled, isDone, nodeOf } from "./step-tree-queries.ts";

export type RunStatus = "running" | "paused" | "completed" | "failed";

export type StepStatus = "pending" | "running" | "completed" | "failed" | "skipped";

/** Why a run is paused or failed. */
export type StopReason =
  | { kind: "cancelled"; text: string }
  | { kind: "stopped"; node: StepNode }
  /** `outages` has one entry for each of the step's providers. It is missing where `run.unavailable` is the reason. */
  | {
      kind: "unavailable";
      step: string;
      error: string;
      resetAt?: number;
      blocked?: true;
      needsReload?: true;
      outages?: Outage[];
    }
  | { kind: "budget"; costUsd: number; maxCostUsd: number }
  /** `wfe pause`. */
  | { kind: "paused" }
  /** Only the user's answers can move the run. With `question`, approvals may be open too. */
  | { kind: "approval" | "question"; nodes: StepNode[] };

const isAtStandstill = (run: Run): boolean =>
  run.tally.busy.size === 0 && !readyNodes(run).next().value && !unevaluatedNodes(run).next().value;

export function reasonOf(run: Run): StopReason | undefined {
  if (run.cancelled !== undefined) return { kind: "cancelled", text: run.cancelled };
  const stopped = inFileOrder([...run.tally.stopped].filter(stopsRun));
  const node = stopped.find(({ progress }) => progress.stop?.action === "abort") ?? stopped[0];
  if (node) return { kind: "stopped", node };
  if (run.top.unfinished === 0)
    return awaitsOutputs(run) && run.unavailable ? { kind: "unavailable", ...run.unavailable } : undefined;
  if (run.paused) return { kind: "paused" };
  if (run.unavailable) return { kind: "unavailable", ...run.unavailable };
  if (isOverBudget(run)) return { kind: "budget", costUsd: run.costUsd, maxCostUsd: budgetOf(run) ?? 0 };
  const { asking, questions } = run.tally;
  const lacking = nodeLackingProvider(run);
  if ((!lacking && asking.size + questions.size === 0) || !isAtStandstill(run)) return undefined;
  if (lacking) {
    const outage = describeOutages(run, lacking);
    return { kind: "unavailable", ...outage, outages: outagesOf(run, nodeOf(run, outage.step)) };
  }
  return questions.size > 0
    ? { kind: "question", nodes: inFileOrder(questions) }
    : { kind: "approval", nodes: inFileOrder(asking) };
}

/** Whether the run is paused only because a question or an approval is open. */
export function waitsForAnswer(run: Run): boolean {
  const kind = reasonOf(run)?.kind;
  return kind === "approval" || kind === "question";
}

export function statusOf(run: Run): RunStatus {
  const reason = reasonOf(run);
  if (!reason) return run.top.unfinished === 0 && !awaitsOutputs(run) ? "completed" : "running";
  const aborted = reason.kind === "stopped" && reason.node.progress.stop?.action === "abort";
  return aborted || reason.kind === "cancelled" ? "failed" : "paused";
}

export const isFinished = (status: RunStatus): boolean => status === "completed" || status === "failed";

/** Whether the run has failed or is cancelled, and an `always` step has yet to end. */
export const awaitsCleanUp = (run: Run): boolean => run.tally.cleanUps.size > 0 && statusOf(run) === "failed";

/** Whether the run has completed or failed, and no clean-up is left. */
export const hasEnded = (run: Run): boolean => run.tally.cleanUps.size === 0 && isFinished(statusOf(run));

const SHOWN: Record<StepPhase, StepStatus> = {
  pending: "pending",
  granted: "pending",
  asking: "pending",
  question: "pending",
  running: "running",
  expanded: "running",
  merging: "running",
  evaluating: "running",
  undecided: "failed",
  failed: "failed",
  completed: "completed",
  skipped: "skipped",
};

export function stepStatusOf(run: Run, node: StepNode): StepStatus {
  const { phase, stop } = node.progress;
  // A round is no failure: the step only waits for more of them.
  if (stop?.cause === "rounds") return "pending";
  return phase === "expanded" && isCancelled(run, node) ? "failed" : SHOWN[phase];
}

/** Counts the leaf steps, and those of them that are done. A parent with no children yet counts as one. */
export function progressOf(run: Run): { completed: number; total: number; current: StepNode | undefined } {
  let [completed, total] = [0, 0];
  let current: StepNode | undefined;
  const count = (node: StepNode, passedOver: boolean): void => {
    const done = passedOver || isDone(node);
    if (node.children?.nodes.length) {
      for (const child of node.children.nodes) count(child, done);
      return;
    }
    total += 1;
    if (done) completed += 1;
    else current ??= node;
  };
  for (const node of run.top.nodes) count(node, false);
  return { completed, total, current };
}

/** The driver, and the owners of the attempts that are under way. */
export function ownersOf(run: Run): OwnerProcess[] {
  return [run.driver, ...[...run.tally.busy].map((node) => node.progress.attempt?.owner)].flatMap(
    (owner) => owner ?? [],
  );
}

/** A run is active while a live process drives it or one of its attempts. A run on Temporal is active while it is running or cleaning up. */
export const isActive = (run: Run, liveness: TimeAndLivenessCheck["liveness"]): boolean =>
  (run.authority !== undefined && (statusOf(run) === "running" || awaitsCleanUp(run))) ||
  ownersOf(run).some((owner) => liveness(owner) === "alive");

/** The events for which the user's `notify` program is called. */
export type NotifyEventName = "completed" | "failed" | "paused" | "approval" | "question";

/** The event to notify, if the run has stopped. Approvals are notified when they open, and the user's own pause never. */
export function notifyEventOf(run: Run): NotifyEventName | undefined {
  const [status, kind] = [statusOf(run), reasonOf(run)?.kind];
  return status === "running" || kind === "approval" || kind === "paused" ? undefined : status;
}
