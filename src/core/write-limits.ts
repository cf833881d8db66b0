// `writes`: the only paths that a step may change. A workflow step's list holds for all the steps in it.
import type { StepNode } from "./run.ts";
import { kindOf, lineage } from "./step-tree-queries.ts";
import { asWritten, hasVariable } from "./workflow.ts";

/** Lists of patterns in gitignore syntax. A path may be changed if every list matches it. */
export type WriteLimits = string[][];

/** Tests a path from the repository's root against one list. The core has no library to do that. */
export type PatternTest = (patterns: string[], path: string) => boolean;

/** Patterns with variables are evaluated before the step starts, so that its own work cannot widen them. */
function ownPatterns(node: StepNode): string[] | undefined {
  const { writes } = node.step;
  if (!writes || kindOf(node) === "each") return undefined;
  return writes.some(hasVariable) ? (node.progress.writes ?? []) : writes.map(asWritten);
}

/** Undefined if no `writes` applies to the step. */
export function writeLimitsOf(node: StepNode): WriteLimits | undefined {
  const lists = lineage(node)
    .map(ownPatterns)
    .filter((each) => each !== undefined);
  return lists.length > 0 ? lists : undefined;
}

export const isWithinLimits = (limits: WriteLimits | undefined, path: string, matches: PatternTest): boolean =>
  limits?.every((patterns) => matches(patterns, path)) ?? true;
