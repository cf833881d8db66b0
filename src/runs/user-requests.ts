// What a person can say to a run, whoever drives it. Afterwards `store.run` shows the effect. A refusal is thrown.
// None of these starts a driver, except for a clean-up. One that is alive goes on by itself.
import type { StepResult } from "../core/attempt-result.ts";
import type { UserRequest } from "../core/requests.ts";
import type { TemporalRunClient } from "../drivers/temporal/run-client.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { keepResult } from "../store/large-result-files.ts";
import type { RunStore } from "../store/store.ts";
import { type CleanUpOptions, runCleanUp } from "./clean-up.ts";
import { beginOperation } from "./open.ts";

export const temporalControl = async (store: RunStore): Promise<TemporalRunClient> =>
  (await import("../drivers/temporal/refresh-mirror.ts")).clientFor(store);

const localControl = () => import("../drivers/common/resume-answer-cancel.ts");

async function record(store: RunStore, request: UserRequest): Promise<void> {
  if (store.run.authority) return (await temporalControl(store)).record(request);
  return (await localControl()).recordUserRequest(store, request);
}

function keepText({ path }: RunStore, text: string): StepResult {
  if (text.trim()) return keepResult(path, { text });
  throw new WfeError(
    "empty-text",
    words("The text is empty, so nothing was recorded.", "内容为空，未做任何记录。"),
    words("Write what the run should know.", "请写下要告诉该运行的内容。"),
  );
}

/** `serial` names the approval that the user has read. Without it, the open one is answered. */
export const approvalRequest = (
  { path }: RunStore,
  step: string,
  approved: boolean,
  comment = "",
  serial?: number,
): UserRequest => ({ type: "answer", step, approved, result: keepResult(path, { text: comment }), serial });

/** `serial` names the question that the user has read. Without it, the open one is answered. */
export const answerRequest = (store: RunStore, step: string, text: string, serial?: number): UserRequest => ({
  type: "reply",
  step,
  result: keepText(store, text),
  serial,
});

export async function answerApproval(...args: Parameters<typeof approvalRequest>): Promise<void> {
  beginOperation(args[0], "answer");
  await record(args[0], approvalRequest(...args));
}

/** Answers an agent's question, or an approval that has choices. */
export async function answerQuestion(...args: Parameters<typeof answerRequest>): Promise<void> {
  beginOperation(args[0], "answer");
  await record(args[0], answerRequest(...args));
}

/** Adds a note. With `from`, that step and all behind it become pending. */
export async function tellRun(store: RunStore, text: string, from?: string): Promise<void> {
  beginOperation(store, "tell");
  const request: UserRequest = { type: "tell", note: keepText(store, text), from };
  const notices = from ? (await import("../drivers/common/plan-resume.ts")).cleanUpNoticesFor(store, request) : [];
  await record(store, request);
  for (const notice of notices) store.warn(notice);
}

/** Starts nothing more until a resume. Attempts at work end as usual. */
export async function pauseRun(store: RunStore): Promise<void> {
  beginOperation(store, "pause");
  await record(store, { type: "pause" });
}

/** The first half of `cancelRun`: ends the run and its processes. Returns false if the run had already stopped for good. */
export async function recordCancel(store: RunStore): Promise<boolean> {
  beginOperation(store, "cancel");
  if (store.run.authority) return (await temporalControl(store)).cancel();
  return (await localControl()).cancelRun(store);
}

/** Ends the run and its processes, and sets its clean-up going, also one that a kill has left unfinished. */
export async function cancelRun(store: RunStore, options?: CleanUpOptions): Promise<boolean> {
  const cancelled = await recordCancel(store);
  await runCleanUp(store, options);
  return cancelled;
}
