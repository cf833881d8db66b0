// Runs that a script drives one step at a time, with `wfe next`, `wfe update` and `wfe failure`.

import { applyFailure, updateStep } from "../drivers/session/legacy-step-updates.ts";
import { readySteps, readyStepView } from "../drivers/session/list-ready-steps.ts";
import { outsideNotice } from "../drivers/session/subagent-eligibility.ts";
import type { RunStore } from "../store/store.ts";
import { asOperation, beginOperation } from "./open.ts";

/** Does the engine's own work, and lists the steps that the caller can start. It claims none of them. */
export async function listReadySteps(store: RunStore): Promise<Record<string, string | null>[]> {
  beginOperation(store, "engine-work");
  const notice = store.run.serial === 0 && outsideNotice(store.run);
  if (notice) store.warn(notice);
  return (await readySteps(store)).map((step) => readyStepView(store, step));
}

export const setStepStatus = asOperation("report", updateStep);

/** Applies a failed step's `retry` or `on_failure`, and returns the action that was taken. */
export const applyFailurePolicy = asOperation("apply-failure", applyFailure);
