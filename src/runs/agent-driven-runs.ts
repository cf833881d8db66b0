// Runs that an agent drives, through `wfe session`, MCP or Claude Code's hooks. The agent is given dispatches, launches
// a subagent for each, and reports their results by ticket.
import { defaultsInConversation } from "../core/agent-choice.ts";
import { resultOfText } from "../core/attempt-result.ts";
import type { OwnerProcess } from "../core/owner-and-baseline-types.ts";
import type { Run, StepNode } from "../core/run.ts";
import { userMessagesOf } from "../core/user-messages.ts";
import { engineOwner, sessionOwner } from "../drivers/common/attempt-owner.ts";
import { refusalErrorOf } from "../drivers/common/record-request.ts";
import type { ResumeOptions } from "../drivers/common/resume-answer-cancel.ts";
import { runEngineWork } from "../drivers/session/background-step-runner.ts";
import {
  awaitingReport,
  recordAgentEnd,
  recordReport,
  sessionNext,
  sessionReport,
} from "../drivers/session/session-driver.ts";
import { subagentFallbacks, takeOverNotice } from "../drivers/session/subagent-eligibility.ts";
import { liveness } from "../process/pid-liveness.ts";
import { loadSettings } from "../settings/load-settings.ts";
import type { RunStore } from "../store/store.ts";
import { asOperation, beginOperation } from "./open.ts";

export { defaultWaitMs } from "../drivers/session/background-step-runner.ts";
export { sessionMessage } from "../drivers/session/next-action-message.ts";
export {
  awaitingReport,
  type Dispatch,
  dispatchOf,
  type LaunchOptions,
  type SessionDriverResponse as SessionView,
  type SessionQuestion,
  sessionQuestions,
} from "../drivers/session/session-driver.ts";
export { outsideNotice } from "../drivers/session/subagent-eligibility.ts";
export { readTicket } from "../drivers/session/ticket-id-format.ts";

/** Whether the run's steps can be dispatched to the caller. On Temporal, only workers perform steps. */
export const canDispatch = (run: Run): boolean => !run.authority;

/** This process as the owner of dispatched attempts, for a server that lives as long as the agent that calls it. */
export const serverOwner = (): OwnerProcess => ({ ...engineOwner(), kind: "session" });

/** The first half of `dispatchSteps`: starts the commands and checks that are due, and waits for them at most `maxWaitMs`. */
export async function awaitEngineWork(store: RunStore, maxWaitMs: number): Promise<void> {
  beginOperation(store, "dispatch");
  if (canDispatch(store.run)) await runEngineWork(store, { maxWaitMs });
}

/** Does the engine's own work, claims the ready steps for the caller, and says what the caller should do now. */
export const dispatchSteps = asOperation("dispatch", sessionNext);

/** Records an agent's report. The next `dispatchSteps` runs the step's checks. */
export const reportAttempt = asOperation("report", recordReport);

/** `reportAttempt` and then `dispatchSteps`, with one sync to disk for both. */
export const reportAndDispatch = asOperation("report", sessionReport);

/** Records that a dispatched agent ended with no usable report. */
export function endWithoutVerdict(
  store: RunStore,
  serial: number,
  end: "crashed" | "unavailable",
  text: string,
): Promise<void> {
  beginOperation(store, "report");
  return recordAgentEnd(store, serial, resultOfText(end, text));
}

/** Records that an API error has stopped a subagent. Its step goes on with a fallback, and without one the run pauses. */
export async function endInOutage(store: RunStore, serial: number, error: string, resetAt?: number): Promise<void> {
  beginOperation(store, "report");
  const settings = await loadSettings(store.run.home);
  const node = awaitingReport(store.run, serial);
  const hasFallback = node?.step.kind === "agent" && subagentFallbacks(store.run, node.step, settings).length > 0;
  const outage = hasFallback && { providers: defaultsInConversation(settings), resetAt };
  await recordAgentEnd(store, serial, { ...resultOfText("unavailable", error), ...outage });
  // This reaches the user without the conversation's model, which may be unavailable too.
  const notice = node && takeOverNotice(store.run, node);
  if (notice) store.warn(notice);
}

/** Resumes a local run for the calling agent to drive. It starts nothing, and makes all earlier tickets invalid, except those in `keep`. */
export async function resumeSession(store: RunStore, options?: ResumeOptions): Promise<void> {
  beginOperation(store, "drive");
  await (await import("../drivers/common/resume-answer-cancel.ts")).resumeRun(store, options);
}

/** The step for which an agent may be launched with this attempt's ticket, or the error that says why none may. */
export function stepToLaunch(store: RunStore, serial: number): StepNode | Error {
  const node = awaitingReport(store.run, serial);
  if (!node && store.run.cancelled !== undefined) return refusalErrorOf(store, { code: "cancelled" });
  const owner = node?.progress.attempt?.owner;
  const isOrphaned = owner && liveness(owner) === "dead";
  return node && !isOrphaned ? node : refusalErrorOf(store, { code: "stale-ticket", serial });
}

/** Records that an attempt's agent is given all that the user has said. If that is news, returns how much it had before. */
export function recordHeard(store: RunStore, step: string, serial: number): number | undefined {
  const heardSoFar = (): number | undefined => {
    const heard = awaitingReport(store.run, serial)?.progress.attempt?.heard ?? 0;
    return heard < userMessagesOf(store.run).length ? heard : undefined;
  };
  if (heardSoFar() === undefined) return undefined;
  beginOperation(store, "dispatch");
  // It is read again under the lock, because the hooks of parallel tool calls run side by side.
  return store.change((submit) => {
    const [before, heard] = [heardSoFar(), userMessagesOf(store.run).length];
    return before === undefined || submit({ type: "note", step, serial, heard }) ? undefined : before;
  });
}

/** Records the calling Claude Code as the owner of a dispatched attempt. */
export function adoptAttempt(store: RunStore, step: string, serial: number): void {
  beginOperation(store, "dispatch");
  store.change((submit) => submit({ type: "note", step, serial, owner: sessionOwner() }));
}
