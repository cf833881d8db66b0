import type { Run } from "../core/run.ts";

const DAY_MS = 86_400_000;

/** The earliest time at which the step can have begun. A script may record the start only after the work is done. */
export function earliestStartOf(run: Run, step: string): number {
  const dependencyEnds = run.nodes.get(step)?.dependencies.flatMap(({ progress }) => progress.endedAt ?? []) ?? [];
  // `createdAt` has no time zone, and a Temporal worker may be in another zone than the user.
  return Math.max(Date.parse(run.createdAt) - (run.authority ? DAY_MS : 0), ...dependencyEnds);
}
