// What a step may do to files, given its own `access` and the run's `--access`.

import type { Run, StepNode } from "./run.ts";
import { doesWork } from "./step-tree-queries.ts";
import type { AccessLevel, AgentStep } from "./workflow.ts";

export const ACCESS_LEVELS: readonly AccessLevel[] = ["read", "edit", "full"];

const rank = (access: AccessLevel = "full"): number => ACCESS_LEVELS.indexOf(access);

/** Whether the run's `--access` is lower than the step's. Such a step also loses its `allow` list. */
export const isCapped = (run: Run, step: AgentStep): boolean => rank(run.options.access) < rank(step.access);

export const accessOf = (run: Run, step: AgentStep): AccessLevel =>
  (isCapped(run, step) ? run.options.access : step.access) ?? "full";

export const mayWrite = (run: Run, node: StepNode): boolean =>
  doesWork(node) && (node.step.kind !== "agent" || accessOf(run, node.step) !== "read");

/** Whether a step that may change files is running, or has ended after the time `at`. */
export function writerRanSince(run: Run, at: number): boolean {
  return (
    (run.writerEndedAt ?? 0) > at || [...run.tally.busy].some((node) => node.progress.attempt && mayWrite(run, node))
  );
}

/** A `read` step's retry is compared with the tree from before its earlier try, so that try's edits cannot go unnoticed. */
export function inheritedTree(run: Run, { progress: { last } }: StepNode): string | undefined {
  return last?.action?.action === "retry" && last.found && !writerRanSince(run, last.found.at)
    ? last.found.tree
    : undefined;
}
