// What every view says of a run as a whole.
import type { Run } from "./run.ts";
import { isFinished, type RunStatus } from "./status.ts";

/** A run's status, told apart by what it asks of the user. `idle`: it could go on, but nothing drives it. */
export type DisplayStatus = RunStatus | "approval" | "idle";

export function displayStatusOf(run: { status: RunStatus; approvals: string[]; active: boolean }): DisplayStatus {
  if (isFinished(run.status)) return run.status;
  if (run.approvals.length > 0) return "approval";
  return run.status === "running" && !run.active ? "idle" : run.status;
}

/** Those in which a run waits for the user, the most urgent first. */
export const NEEDING_USER: DisplayStatus[] = ["approval", "paused", "idle"];

/** What a run is about: its first input that is not blank, or else its template's description. */
export const subjectOf = (inputs: Record<string, string>, description: string): string =>
  Object.values(inputs).find((value) => value.trim()) ?? description;

/** The sum of the costs that are known. Null where none is, so that it never passes for 0. */
export const knownCost = ({ costUsd, unpriced }: Pick<Run, "costUsd" | "unpriced">): number | null =>
  costUsd === 0 && unpriced > 0 ? null : costUsd;
