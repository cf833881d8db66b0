// Attempts on workers. The workflow only offers work; a step starts when a worker takes an offer. So a step that waits
// for a worker is still pending, and one that waits in a run which has paused meanwhile never starts.
import {
  ActivityFailure,
  CancellationScope,
  proxyActivities,
  sleep,
  TimeoutFailure,
  workflowInfo,
} from "@temporalio/workflow";
import { nodeOfAttempt } from "../../../core/nodes.ts";
import { type DriverState, type NextActions, nextActions } from "../../../core/schedule.ts";
import {
  type ActiveAttempt,
  type Activities,
  type AttemptDelivery,
  type PendingCompletion,
  stepsQueue,
  type WorkflowInput,
} from "../protocol.ts";
import type { WorkflowState } from "./state.ts";
import { liveness } from "./state.ts";

/** Together they stay well below Temporal's 2,000 pending activities. */
const MAX_OFFERS = 32;
const MAX_FLIGHTS = 500;

/** The core alone counts tries and minds a step's timeout. */
const ONCE = {
  retry: { maximumAttempts: 1 },
  startToCloseTimeout: "365 days",
  heartbeatTimeout: "10s",
  cancellationType: "WAIT_CANCELLATION_COMPLETED",
} as const;

/** A worker that has missed its heartbeats is lost if it does not answer within this time either. */
const REJOIN = "20s";

const wasNotTaken = (error: unknown): boolean =>
  error instanceof ActivityFailure &&
  error.cause instanceof TimeoutFailure &&
  error.cause.timeoutType === "SCHEDULE_TO_START";

export class ActiveAttempts {
  /** What has come back and is not yet on record, in order. */
  readonly landings: PendingCompletion[];
  readonly #ledger: WorkflowState;
  /** By offer, until its end is on record. */
  readonly #flights: Map<string, ActiveAttempt>;
  readonly #offers = new Set<string>();
  readonly #scopes = new Map<string, CancellationScope>();
  #offered = 0;

  constructor(ledger: WorkflowState, { flights, landings }: WorkflowInput) {
    this.#ledger = ledger;
    this.landings = landings;
    this.#flights = new Map(flights.map((flight) => [flight.offer, flight]));
    // Activities end with the execution that scheduled them, but the workers go on.
    const back = new Set(landings.filter(({ isClaim }) => !isClaim).map(({ flight }) => flight.offer));
    for (const flight of flights)
      if (!back.has(flight.offer)) void this.#follow(flight.offer, () => this.#rejoin(flight));
  }

  get all(): ActiveAttempt[] {
    return [...this.#flights.values()];
  }

  get size(): number {
    return this.#flights.size;
  }

  /** Asks the scheduler what to do now, with these attempts under way. */
  nextActions(limits: Pick<DriverState, "maxStarts" | "maxEvaluations" | "outageRetries">): NextActions {
    const { run, now: at } = this.#ledger;
    const maxStarts = Math.min(limits.maxStarts ?? MAX_OFFERS, MAX_FLIGHTS - this.size);
    const executing = this.all.map(({ serial }) => serial);
    return nextActions(run, { ...limits, at, liveness, executing, defaultJobs: MAX_FLIGHTS, maxStarts });
  }

  /** Schedules activities until `count` of them are waiting for a worker. */
  offer(count: number): void {
    const { locator, feed } = this.#ledger;
    const { attempt } = proxyActivities<Activities>({ ...ONCE, taskQueue: stepsQueue(workflowInfo().taskQueue) });
    while (this.#offers.size < count) {
      const offer = `${workflowInfo().runId}-${++this.#offered}`;
      this.#offers.add(offer);
      void this.#follow(offer, () => attempt({ locator, chain: feed.cursor.chain, offer }));
    }
  }

  /** A worker takes an offer. Gives the serial of its attempt, if there is still a step to start. */
  begin(taker: Omit<ActiveAttempt, "serial">): number | undefined {
    const ledger = this.#ledger;
    if (!this.#offers.delete(taker.offer)) return this.#flights.get(taker.offer)?.serial;
    ledger.isStirred = true;
    const [node] = this.nextActions({ maxStarts: 1, maxEvaluations: 0 }).start;
    if (!node || ledger.submit({ type: "start", step: node.id, owner: taker.owner })) return undefined;
    this.#flights.set(taker.offer, { ...taker, serial: ledger.run.serial });
    return ledger.run.serial;
  }

  claim(offer: string, delivery: AttemptDelivery): void {
    const flight = this.#flights.get(offer);
    const isKnown = this.landings.some((landing) => landing.flight.offer === offer);
    if (!flight || isKnown || nodeOfAttempt(this.#ledger.run, flight.serial)?.progress.claim) return;
    this.landings.push({ flight, delivery, isClaim: true });
    this.#ledger.isStirred = true;
  }

  landed({ offer }: ActiveAttempt): void {
    this.#flights.delete(offer);
  }

  stop(serials: number[]): void {
    for (const { offer, serial } of this.#flights.values())
      if (serials.includes(serial)) this.#scopes.get(offer)?.cancel();
  }

  #rejoin({ offer, queue }: ActiveAttempt): Promise<AttemptDelivery | null> {
    return proxyActivities<Activities>({ ...ONCE, taskQueue: queue, scheduleToStartTimeout: REJOIN }).rejoin(offer);
  }

  /** Missed heartbeats may be the server's fault, so the worker is asked before its attempt is given up. */
  async #deliveryOf(offer: string, first: () => Promise<AttemptDelivery | null>): Promise<AttemptDelivery | null> {
    for (let ask = first; ; ) {
      const scope = new CancellationScope();
      this.#scopes.set(offer, scope);
      try {
        return await scope.run(ask);
      } catch (error) {
        // An activity that keeps failing at once must not fill the history.
        if (!(error instanceof ActivityFailure && error.cause instanceof TimeoutFailure)) await sleep("2s");
        const flight = this.#flights.get(offer);
        if (!flight || wasNotTaken(error) || !nodeOfAttempt(this.#ledger.run, flight.serial)) return null;
        ask = () => this.#rejoin(flight);
      }
    }
  }

  async #follow(offer: string, first: () => Promise<AttemptDelivery | null>): Promise<void> {
    const { locator } = this.#ledger;
    const delivery = (await this.#deliveryOf(offer, first)) ?? { locator, ending: { end: "interrupted" } };
    this.#scopes.delete(offer);
    this.#offers.delete(offer);
    const flight = this.#flights.get(offer);
    if (flight) this.landings.push({ flight, delivery });
    this.#ledger.isStirred = true;
  }
}
