// Runs that a script drives one step at a time, with `wfe next`, `wfe update` and `wfe failure`.

import { workingDirectoryOf } from "../core/step-tree-queries.ts";
import { applyFailure, updateStep } from "../drivers/session/legacy-step-updates.ts";
import { readySteps, readyStepView } from "../drivers/session/list-ready-steps.ts";
import { outsideNotice } from "../drivers/session/subagent-eligibility.ts";
import { idleWords } from "../messages/stop-reasons.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { runReference } from "../store/paths.ts";
import type { RunStore } from "../store/store.ts";
import { asOperation, beginOperation } from "./open.ts";

export { questionReason } from "../drivers/session/legacy-step-updates.ts";

/** Does the engine's own work, and lists the steps that the caller can start. It claims none of them. */
export async function listReadySteps(store: RunStore): Promise<Record<string, string | null>[]> {
  beginOperation(store, "engine-work");
  const notice = store.run.serial === 0 && outsideNotice(store.run);
  if (notice) store.warn(notice);
  const ready = await readySteps(store);
  const inGit = ready.map(({ node }) => node).filter((node) => workingDirectoryOf(store.run, node).baseline);
  if (inGit.length > 0) {
    const { pauseOnOtherBranch } = await import("../drivers/session/pause-on-other-branch.ts");
    if (await pauseOnOtherBranch(store, inGit)) return [];
  }
  return ready.map((step) => readyStepView(store, step));
}

/** Throws if the step was to start and the run has paused instead, so that the caller does not start its agent. */
export const setStepStatus = asOperation(
  "report",
  async (...[store, step, status, text]: Parameters<typeof updateStep>) => {
    await updateStep(store, step, status, text);
    if (status === "running" && store.run.unavailable?.step === step)
      throw new WfeError("paused", idleWords(store.run, runReference(store.path)));
  },
);

/** Applies a failed step's `retry` or `on_failure`, and returns the action that was taken. */
export const applyFailurePolicy = asOperation("apply-failure", applyFailure);
