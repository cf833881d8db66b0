import { transition } from "../../../core/decide.ts";
import type { Now, Refusal, RunRequest } from "../../../core/requests.ts";
import type { Run } from "../../../core/run.ts";
import { fromState } from "../../../core/state.ts";
import type { NotifyEvent } from "../../../core/status.ts";
import type { LogOffset, RunLocator, WorkflowInput } from "../protocol.ts";
import { ReplicationLog } from "./replication-log.ts";

// Every open attempt counts as alive: the workflow records an attempt's end as soon as it finds the worker lost.
export const liveness: Now["liveness"] = () => "alive";

/** The run inside the workflow: what a `RunStore` is to the local driver. Temporal makes its changes durable. */
export class WorkflowState {
  readonly run: Run;
  readonly log: ReplicationLog;
  readonly locator: RunLocator;
  /** Wakes the driver's loop, which resets it. */
  hasChanged = false;
  /** Events for which the `notify` program has yet to run. */
  readonly pendingNotifications: NotifyEvent[] = [];

  constructor(start: WorkflowInput) {
    this.log = new ReplicationLog(start);
    this.run = fromState(start.state);
    this.locator = start.locator;
  }

  get offset(): LogOffset {
    return { locator: this.locator, ...this.log.cursor };
  }

  /** Inside a workflow, `Date.now()` comes from the history, and so is the same on replay. */
  get now(): number {
    return Math.max(Date.now(), this.run.updatedAt);
  }

  submit(request: RunRequest): Refusal | undefined {
    const { run, now: at } = this;
    const outcome = transition(run, request, { at, liveness });
    if ("refusal" in outcome) return outcome.refusal;
    const { events, notify } = outcome;
    if (events.length === 0) return undefined;
    this.log.add({ entry: { seq: run.seq, at, events } });
    this.hasChanged = true;
    if (notify) this.pendingNotifications.push(notify);
    return undefined;
  }
}
