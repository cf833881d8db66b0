import { transition } from "../../../core/decide.ts";
import type { Now, Refusal, RunRequest } from "../../../core/requests.ts";
import type { Run } from "../../../core/run.ts";
import { fromState } from "../../../core/state.ts";
import type { NotifyEvent } from "../../../core/status.ts";
import type { LogOffset, RunLocator, WorkflowInput } from "../protocol.ts";
import { ReplicationLog } from "./replication-log.ts";

// Every attempt on record has a flight, and its end is submitted as soon as its worker is found to be lost.
export const liveness: Now["liveness"] = () => "alive";

/** The run inside the workflow: what a `RunStore` is to the local driver. Temporal makes its changes durable. */
export class WorkflowState {
  readonly run: Run;
  readonly feed: ReplicationLog;
  readonly locator: RunLocator;
  /** Something has happened that the driver has not looked at. */
  isStirred = false;
  /** What `notify` has not been told yet. */
  readonly occasions: NotifyEvent[] = [];

  constructor(start: WorkflowInput) {
    this.feed = new ReplicationLog(start);
    this.run = fromState(start.state);
    this.locator = start.locator;
  }

  get bookmark(): LogOffset {
    return { locator: this.locator, ...this.feed.cursor };
  }

  /** The workflow's clock is that of its history. */
  get now(): number {
    return Math.max(Date.now(), this.run.updatedAt);
  }

  submit(request: RunRequest): Refusal | undefined {
    const { run, now: at } = this;
    const outcome = transition(run, request, { at, liveness });
    if ("refusal" in outcome) return outcome.refusal;
    const { events, notify } = outcome;
    if (events.length === 0) return undefined;
    this.feed.add({ entry: { seq: run.seq, at, events } });
    this.isStirred = true;
    if (notify) this.occasions.push(notify);
    return undefined;
  }
}
