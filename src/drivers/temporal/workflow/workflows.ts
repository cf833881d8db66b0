// The entry of the workflow bundle. Running histories replay against this code, so a change to the order or kind of its
// commands needs `patched()`; test/temporal/offline.test.ts notices one that lacks it.
import { CancellationScope, defineQuery, defineSignal, defineUpdate, setHandler } from "@temporalio/workflow";
import type { RunRequest } from "../../../core/requests.ts";
import type { Run } from "../../../core/run.ts";
import { nodeOfAttempt } from "../../../core/step-tree-queries.ts";
import {
  backendOf,
  type MessageArgument,
  type MessageReply,
  type ReplicationLogPage,
  type UserRequestBatch,
  type WorkflowInput,
  type WorkflowMessageHandlers,
} from "../protocol.ts";
import { TemporalDriver } from "./driver.ts";

const update = <Name extends keyof WorkflowMessageHandlers>(name: Name) =>
  defineUpdate<MessageReply<Name>, [MessageArgument<Name>], string>(name);

const USER_REQUESTS = ["answer", "reply", "tell", "pause", "resume", "cancel", "configure"];

const isFromUser = ({ requests }: UserRequestBatch): boolean =>
  requests.every(({ type }) => USER_REQUESTS.includes(type));

/** Rejects other requests before they enter the history, where an unreadable one would halt the workflow. */
function validator(batch: UserRequestBatch): void {
  if (!isFromUser(batch)) throw new Error(`Only ${USER_REQUESTS} can be requested.`);
}

/** A client sets `--wait` in its own copy of the backend's record, and a step's work may have been merged since. */
function withCurrentTree(run: Run, request: RunRequest): RunRequest {
  if (request.type !== "configure" || !request.setting.authority) return request;
  const authority = { ...backendOf(run), wait: backendOf(request.setting).wait === true };
  return { ...request, setting: { ...request.setting, authority } };
}

function setHandlers({ state, attempts }: TemporalDriver): void {
  const { log, run } = state;
  const received = new Set<string>();
  const onRequest: WorkflowMessageHandlers["request"] = ({ requests, files, id }) => {
    if (id !== undefined && received.has(id)) return { changed: false };
    if (id !== undefined) received.add(id);
    const before = run.seq;
    if (files) log.add({ files });
    for (const request of requests) {
      const refusal = state.submit(withCurrentTree(run, request));
      if (refusal) return { refusal, changed: run.seq !== before };
    }
    return { changed: run.seq !== before };
  };
  setHandler(update("request"), onRequest, { validator });
  setHandler(defineSignal<[MessageArgument<"post">]>("post"), (batch) => {
    if (isFromUser(batch)) onRequest(batch);
  });
  setHandler(update("mergeHeld"), async ({ step }) => {
    const conflicts = await attempts.mergeHeld(step);
    // The driver may be waiting for this handler to finish.
    state.hasChanged = true;
    return conflicts;
  });
  setHandler(update("begin"), ({ cursor, ...attempt }) => {
    const serial = attempts.begin(attempt);
    return serial === undefined ? null : { ...log.page(cursor, false), serial };
  });
  setHandler(defineSignal<[MessageArgument<"note">]>("note"), ({ serial, provider, model, heard }) => {
    const step = nodeOfAttempt(run, serial)?.id;
    if (step !== undefined) state.submit({ type: "note", step, serial, provider, model, heard });
  });
  setHandler(defineSignal<[MessageArgument<"claim">]>("claim"), ({ offer, ...delivery }) =>
    attempts.claim(offer, delivery),
  );
  setHandler(defineQuery<ReplicationLogPage, [MessageArgument<"feed">]>("feed"), ({ cursor, withRecords }) =>
    log.page(cursor, withRecords),
  );
}

/** The workflow of one run. Cancelling it in Temporal cancels the run, which still waits for its steps to stop. */
export function wfeRun(start: WorkflowInput): Promise<ReplicationLogPage> {
  const { cancelRequested } = CancellationScope.current();
  return CancellationScope.nonCancellable(() => {
    const driver = new TemporalDriver(start);
    setHandlers(driver);
    cancelRequested.catch(() => driver.state.submit({ type: "cancel", reason: "Temporal" }));
    return driver.drive();
  });
}

/** Does nothing: its input is a piece of a large file, for a run that has no remote to hold it. */
export async function wfeParcel(): Promise<void> {}
