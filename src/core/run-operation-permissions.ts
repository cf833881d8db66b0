// Who may do what to a run. Anyone may read a run. A step may not steer its own run, or it could pass its own checks.
// This stops an agent's short cuts. It is no sandbox: a process can change its own environment.

/**
 * The operations that can change a run. `drive` starts or resumes it, `dispatch` claims steps for the caller's agents, and
 * `engine-work` runs the commands and checks that are due, whose results the caller cannot choose.
 */
export type RunOperationKind =
  "answer" | "tell" | "pause" | "drive" | "dispatch" | "report" | "apply-failure" | "engine-work" | "cancel" | "undo";

/** The error code of a refused operation. */
export type PermissionDenialCode = "own-approval" | "own-run";

const ALLOWED_TO_OWN_STEPS: RunOperationKind[] = ["engine-work", "cancel"];

/** Returns undefined if the operation is allowed. `callersRun` names the run whose step is calling, if a step is. */
export function checkPermission(
  operation: RunOperationKind,
  targetRun: string,
  callersRun: string | undefined,
): PermissionDenialCode | undefined {
  if (callersRun !== targetRun || ALLOWED_TO_OWN_STEPS.includes(operation)) return undefined;
  return operation === "answer" ? "own-approval" : "own-run";
}
