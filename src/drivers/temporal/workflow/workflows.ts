// The entry of the workflow bundle. Running histories replay against this code, so a change to the order or kind of its
// commands needs `patched()`; test/temporal/offline.test.ts notices one that lacks it.
import { CancellationScope, defineQuery, defineSignal, defineUpdate, setHandler } from "@temporalio/workflow";
import { nodeOfAttempt } from "../../../core/nodes.ts";
import type { LogPage, WorkflowInput, WorkflowMessages } from "../protocol.ts";
import { TemporalDriver } from "./driver.ts";

type HandlerArguments<Name extends keyof WorkflowMessages> = Parameters<WorkflowMessages[Name]>;
type HandlerResult<Name extends keyof WorkflowMessages> = ReturnType<WorkflowMessages[Name]>;

const update = <Name extends keyof WorkflowMessages>(name: Name) =>
  defineUpdate<HandlerResult<Name>, HandlerArguments<Name>, string>(name);

const FROM_PEOPLE = ["answer", "resume", "cancel", "configure"];

/** Refused before it enters the history, where a request that the core cannot read would halt the workflow. */
function validator({ requests }: HandlerArguments<"request">[0]): void {
  if (!requests.every(({ type }) => FROM_PEOPLE.includes(type)))
    throw new Error(`Only ${FROM_PEOPLE} can be requested.`);
}

function listen({ ledger, flights }: TemporalDriver): void {
  const { feed, run } = ledger;
  const request: WorkflowMessages["request"] = ({ requests, files }) => {
    const before = run.seq;
    if (files) feed.add({ files });
    for (const wanted of requests) {
      const refusal = ledger.submit(wanted);
      if (refusal) return { refusal, changed: run.seq !== before };
    }
    return { changed: run.seq !== before };
  };
  setHandler(update("request"), request, { validator });
  setHandler(update("begin"), ({ cursor, ...taker }) => {
    const serial = flights.begin(taker);
    return serial === undefined ? null : { ...feed.page(cursor, false), serial };
  });
  setHandler(defineSignal<HandlerArguments<"note">>("note"), ({ serial, provider, model }) => {
    const step = nodeOfAttempt(run, serial)?.id;
    if (step !== undefined) ledger.submit({ type: "note", step, serial, provider, model });
  });
  setHandler(defineSignal<HandlerArguments<"claim">>("claim"), ({ offer, ...delivery }) =>
    flights.claim(offer, delivery),
  );
  setHandler(defineQuery<LogPage, HandlerArguments<"feed">>("feed"), ({ cursor, withRecords }) =>
    feed.page(cursor, withRecords),
  );
}

/** One run. Cancelling the workflow in Temporal cancels the run, which still waits for its steps to stop. */
export function wfeRun(start: WorkflowInput): Promise<LogPage> {
  const { cancelRequested } = CancellationScope.current();
  return CancellationScope.nonCancellable(() => {
    const driver = new TemporalDriver(start);
    listen(driver);
    cancelRequested.catch(() => driver.ledger.submit({ type: "cancel", reason: "Temporal" }));
    return driver.drive();
  });
}

/** Does nothing: its input is a piece of a large file, for a run that has no remote to hold it. */
export async function wfeParcel(): Promise<void> {}
