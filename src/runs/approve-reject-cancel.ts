// Answering an approval and cancelling a run. Afterwards `store.run` shows the effect. A refusal is thrown.
import type { TemporalRunClient } from "../drivers/temporal/run-client.ts";
import type { RunStore } from "../store/store.ts";
import { beginOperation } from "./open.ts";

export const temporalControl = async (store: RunStore): Promise<TemporalRunClient> =>
  (await import("../drivers/temporal/refresh-mirror.ts")).clientFor(store);

export async function answerApproval(store: RunStore, step: string, approved: boolean, comment = ""): Promise<void> {
  beginOperation(store, "answer");
  if (store.run.authority) return (await temporalControl(store)).answer(step, approved, comment);
  return (await import("../drivers/common/resume-answer-cancel.ts")).answerApproval(store, step, approved, comment);
}

/** Ends the run and its processes. Returns false if the run had already ended. */
export async function cancelRun(store: RunStore): Promise<boolean> {
  beginOperation(store, "cancel");
  if (store.run.authority) return (await temporalControl(store)).cancel();
  return (await import("../drivers/common/resume-answer-cancel.ts")).cancelRun(store);
}
