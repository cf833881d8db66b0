// Who may do what to a run. Anyone may read a run. A step may not steer its own run, or it could pass its own checks.
// This stops an agent's short cuts. It is no sandbox: a process can leave its parents, or write the run's files.

/**
 * The operations that can change a run. `drive` starts or resumes it, `dispatch` claims steps for the caller's agents, and
 * `engine-work` runs the commands and checks that are due, whose results the caller cannot choose. `merge` merges
 * the run's branch into the user's.
 */
export type RunOperationKind =
  | "answer"
  | "tell"
  | "pause"
  | "drive"
  | "dispatch"
  | "report"
  | "apply-failure"
  | "engine-work"
  | "cancel"
  | "undo"
  | "merge";

/** The error code of a refused operation. */
export type PermissionDenialCode = "own-approval" | "own-run";

const ALLOWED_TO_OWN_STEPS: RunOperationKind[] = ["engine-work", "cancel"];

/** Why a step may not do this to its own run. Undefined if it may. */
export function denialForOwnStep(operation: RunOperationKind): PermissionDenialCode | undefined {
  if (ALLOWED_TO_OWN_STEPS.includes(operation)) return undefined;
  return operation === "answer" ? "own-approval" : "own-run";
}
