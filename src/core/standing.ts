// What every list of runs says of one.
import type { Run } from "./run.ts";
import { isFinished, type RunStatus } from "./status.ts";

/** A run's status, told apart by what it asks of the user. `idle`: it could go on, but nothing drives it. */
export type Standing = RunStatus | "approval" | "idle";

export function standingOf(run: { status: RunStatus; approvals: string[]; active: boolean }): Standing {
  if (isFinished(run.status)) return run.status;
  if (run.approvals.length > 0) return "approval";
  return run.status === "running" && !run.active ? "idle" : run.status;
}

/** The sum of the costs that are known. Null where none is, so that it never passes for 0. */
export const knownCost = ({ costUsd, unpriced }: Pick<Run, "costUsd" | "unpriced">): number | null =>
  costUsd === 0 && unpriced > 0 ? null : costUsd;
