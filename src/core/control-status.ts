// What front ends show of loops, clean-ups, early ends and outages, beside a step's state.
import type { AttemptStatus } from "./attempt-result.ts";
import { isCleaningUp } from "./clean-up-progress.ts";
import { lastRoundOf, roundOf, untilOf } from "./conclusions.ts";
import { describeOutages, lacksProvider } from "./outages.ts";
import { type OpenQuestion, openQuestions } from "./questions.ts";
import type { Outage, Run, StepNode } from "./run.ts";
import { awaitsCleanUp, isFinished, reasonOf, statusOf, waitsForAnswer } from "./run-status.ts";
import { allNodes, inFileOrder, isCancelled, isCleanUp, isCleanUpWork, lineage, nodeOf } from "./step-tree-queries.ts";
import type { ProviderChoice } from "./workflow.ts";

/** The round that an `until` step is in or has ended with, and the one after which it pauses. Undefined until it begins. */
export function roundsOf(node: StepNode): { round: number; max: number } | undefined {
  const [until, { rounds, startedAt, stop }] = [untilOf(node), node.progress];
  if (!until || (startedAt === undefined && !rounds)) return undefined;
  return { round: roundOf(node) - (stop?.cause === "rounds" ? 1 : 0), max: lastRoundOf(node, until) };
}

export const continuedNodes = (run: Run): StepNode[] => inFileOrder(run.tally.continued);

const WENT_WRONG: (AttemptStatus | undefined)[] = ["failed", "crashed", "rejected"];

/** `last` outlives a reset and `tries` does not, so a step that a later loop's `when` skips does not count. */
const isSkippedAfterFailure = ({ progress: { phase, tries, last } }: StepNode): boolean =>
  phase === "skipped" && tries > 0 && WENT_WRONG.includes(last?.end);

/** The steps that failed and were then skipped, by their `on_failure` or by the user. */
export const skippedAfterFailure = (run: Run): StepNode[] => allNodes(run).filter(isSkippedAfterFailure);

/** Whether the step failed, and the run went past it. */
export const isLost = (node: StepNode): boolean => node.progress.continued === true || isSkippedAfterFailure(node);

/** How many of the steps that `progressOf` counts as done were lost to a failure that the run went past. */
export function lostStepCount(run: Run): number {
  return allNodes(run).filter(
    (node) => !node.children?.nodes.length && node.progress.phase !== "completed" && lineage(node).some(isLost),
  ).length;
}

/** The steps that have stopped a clean-up. In a failed or cancelled run, the run's own reason does not tell of them. */
export const failedCleanUps = (run: Run): StepNode[] =>
  inFileOrder(
    [...run.tally.stopped].filter(
      (node) => lineage(node).some(isCleanUp) && !["child", "cancelled"].includes(node.progress.stop?.cause ?? ""),
    ),
  );

/** `failedCleanUps` without the one that is the run's own reason, and so is named already. */
export function otherFailedCleanUps(run: Run): StepNode[] {
  const reason = reasonOf(run);
  return failedCleanUps(run).filter((node) => reason?.kind !== "stopped" || reason.node !== node);
}

/** The steps that early ends have skipped, by the id of the step whose `finish_when` held. */
export function earlyEnds(run: Run): Map<string, StepNode[]> {
  const skipped = new Map<string, StepNode[]>();
  for (const node of allNodes(run)) {
    const by = node.progress.finishedBy;
    if (by !== undefined) skipped.get(by)?.push(node) ?? skipped.set(by, [node]);
  }
  return skipped;
}

/** Why the step's provider is unavailable, and until when, if that is what the step waits for. */
export function awaitedOutage(run: Run, node: StepNode): Pick<Outage, "error" | "resetAt"> | undefined {
  const { phase, cleanUp } = node.progress;
  const hasTurn = isCleanUp(node) ? cleanUp === "due" : node.blockers === 0;
  if (phase !== "pending" || !hasTurn || isCancelled(run, node) || !lacksProvider(run, node)) return undefined;
  const { error, resetAt } = describeOutages(run, node);
  return { error, resetAt };
}

export interface StepControlStatus {
  rounds?: { round: number; max: number };
  /** Set on every `always` step. `owed`: its work has begun, and it has yet to run. */
  cleanUp?: "owed" | true;
  continued?: true;
  finishedBy?: string;
  /** The provider of the open attempt, if that is not the step's own. */
  fallback?: ProviderChoice;
  outage?: Pick<Outage, "error" | "resetAt">;
}

export function controlStatusOf(run: Run, node: StepNode): StepControlStatus {
  const { phase, cleanUp, continued, finishedBy, attempt } = node.progress;
  const isOwed = cleanUp !== undefined && phase === "pending";
  return {
    rounds: roundsOf(node),
    cleanUp: isOwed ? "owed" : isCleanUp(node) || undefined,
    continued,
    finishedBy,
    fallback: attempt?.fallback,
    outage: awaitedOutage(run, node),
  };
}

/** The open questions and approvals whose answers would move the run: in one that has failed, only its clean-ups'. */
export function questionsToAsk(run: Run): OpenQuestion[] {
  const open = openQuestions(run);
  return open.length > 0 && isFinished(statusOf(run))
    ? open.filter(({ step }) => isCleanUpWork(nodeOf(run, step)))
    : open;
}

/** Whether only the user's answers can move the run, or the clean-up of one that has failed. */
export const needsOnlyAnswers = (run: Run): boolean =>
  waitsForAnswer(run) || (awaitsCleanUp(run) && !isCleaningUp(run) && questionsToAsk(run).length > 0);
