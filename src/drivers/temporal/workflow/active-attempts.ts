// Tracks the attempts that workers run. The workflow only schedules offers, and a step starts when a worker takes one.
// So a step that waits for a worker is still pending, and does not start if the run pauses meanwhile.
// A step whose conversation a worker keeps, or the one that it `continues`, is first offered to that worker alone.
import {
  ActivityFailure,
  type ActivityOptions,
  CancellationScope,
  proxyActivities,
  sleep,
  TimeoutFailure,
  workflowInfo,
} from "@temporalio/workflow";
import { continuedNode, conversationToContinue } from "../../../core/conversations.ts";
import { nodesLackingTree } from "../../../core/isolated-trees.ts";
import { outerPlaceOf } from "../../../core/merges.ts";
import type { StepNode } from "../../../core/run.ts";
import { type DriverSchedulingInput, type NextActions, nextActions } from "../../../core/schedule.ts";
import { nodeOfAttempt, serialOf } from "../../../core/step-tree-queries.ts";
import { latestOf } from "../checkpoints.ts";
import {
  type ActiveAttempt,
  type AttemptResultPayload,
  backendOf,
  type PendingCompletion,
  stepsQueue,
  type WorkerActivityFunctions,
  type WorkflowInput,
} from "../protocol.ts";
import { liveness, type WorkflowState } from "./state.ts";

/** Together these two limits stay well below Temporal's limit of 2,000 pending activities. */
const MAX_OFFERS = 32;
const MAX_ACTIVE_ATTEMPTS = 500;

/** Temporal must not retry or time out an attempt: `wfe` itself counts tries and enforces the step's timeout. */
const NO_RETRY = {
  retry: { maximumAttempts: 1 },
  startToCloseTimeout: "365 days",
  heartbeatTimeout: "10s",
  cancellationType: "WAIT_CANCELLATION_COMPLETED",
} as const;

/** A worker that has missed its heartbeats is lost if it does not answer within this time either. */
const REJOIN_TIMEOUT = "20s";
/** If the worker that keeps a step's conversation does not take its offer within this time, any worker may. */
const KEEPER_TIMEOUT = "10s";

const wasNotTaken = (error: unknown): boolean =>
  error instanceof ActivityFailure &&
  error.cause instanceof TimeoutFailure &&
  error.cause.timeoutType === "SCHEDULE_TO_START";

export class ActiveAttemptManager {
  /** The deliveries that are not yet recorded, oldest first. */
  readonly completions: PendingCompletion[];
  /** By step: the task queue of the worker that keeps its conversation. */
  readonly keepers: Map<string, string>;
  readonly state: WorkflowState;
  /** By step: the calls of `wfe merge` that wait for its held work to be merged. */
  readonly heldMerges = new Map<string, ((conflicts: string[] | null) => void)[]>();
  /** Set while a `merge` activity is under way. */
  isMerging = false;
  /** An attempt stays here until its end is recorded. */
  readonly #byOffer: Map<string, ActiveAttempt>;
  /** The offers that any worker may take, for any step. */
  readonly #offers = new Set<string>();
  /** The offers to the keeper of a conversation, each with its step. */
  readonly #keeperOffers = new Map<string, string>();
  readonly #scopes = new Map<string, CancellationScope>();
  #offered = 0;

  constructor(state: WorkflowState, { flights: attempts, landings: completions, keepers }: WorkflowInput) {
    this.keepers = new Map(keepers);
    this.state = state;
    this.completions = completions;
    this.#byOffer = new Map(attempts.map((attempt) => [attempt.offer, attempt]));
    // A continue-as-new ends the activities but not the workers' attempts, which are rejoined here.
    const delivered = new Set(completions.filter(({ isClaim }) => !isClaim).map(({ flight }) => flight.offer));
    for (const attempt of attempts)
      if (!delivered.has(attempt.offer)) void this.#awaitDelivery(attempt.offer, () => this.#rejoin(attempt));
  }

  get all(): ActiveAttempt[] {
    return [...this.#byOffer.values()];
  }

  get size(): number {
    return this.#byOffer.size;
  }

  /** Asks the scheduler what to do now, with these attempts under way. */
  nextActions(
    limits: Pick<DriverSchedulingInput, "maxStarts" | "maxEvaluations" | "outageRetries" | "canRun">,
  ): NextActions {
    const { run, now: at } = this.state;
    const maxStarts = Math.min(limits.maxStarts ?? MAX_OFFERS, MAX_ACTIVE_ATTEMPTS - this.size);
    const executing = this.all.map(({ serial }) => serial);
    // A step that is done again after a conflict must start from the result of that merge, or it could lose twice.
    const awaitsMerge = (node: StepNode): boolean =>
      this.isMerging && nodesLackingTree(node).some(({ progress }) => progress.conflicted);
    const canRun = (node: StepNode): boolean => !awaitsMerge(node) && (limits.canRun?.(node) ?? true);
    return nextActions(run, {
      ...limits,
      at,
      liveness,
      executing,
      defaultJobs: MAX_ACTIVE_ATTEMPTS,
      maxStarts,
      canRun,
    });
  }

  /** Has the step's held work merged, in turn with all other merges. */
  mergeHeld(step: string): Promise<string[] | null> {
    this.state.hasChanged = true;
    return new Promise((resolve) => this.heldMerges.set(step, [...(this.heldMerges.get(step) ?? []), resolve]));
  }

  settleHeldMerge(step: string, conflicts: string[] | null): void {
    for (const resolve of this.heldMerges.get(step) ?? []) resolve(conflicts);
    this.heldMerges.delete(step);
  }

  /** Schedules activities until one is waiting for a worker for each of these steps. */
  offer(ready: StepNode[]): void {
    let count = 0;
    for (const node of ready) {
      const taskQueue = this.#keeperOf(node);
      if (taskQueue === undefined) count += 1;
      else if (![...this.#keeperOffers.values()].includes(node.id))
        this.#keeperOffers.set(this.#schedule({ taskQueue, scheduleToStartTimeout: KEEPER_TIMEOUT }), node.id);
    }
    while (this.#offers.size < count)
      this.#offers.add(this.#schedule({ taskQueue: stepsQueue(workflowInfo().taskQueue) }));
  }

  /** Starts a ready step, if there is one, for the worker that took an offer. Returns the attempt's serial. */
  begin(attempt: Omit<ActiveAttempt, "serial">): number | undefined {
    const [state, { offer }] = [this.state, attempt];
    const step = this.#keeperOffers.get(offer);
    if (!this.#offers.delete(offer) && !this.#keeperOffers.delete(offer)) return this.#byOffer.get(offer)?.serial;
    state.hasChanged = true;
    const canRun = (node: StepNode): boolean => (step === undefined ? !this.#keeperOf(node) : node.id === step);
    const [node] = this.nextActions({ maxStarts: 1, maxEvaluations: 0, canRun }).start;
    if (!node || state.submit({ type: "start", step: node.id, owner: attempt.owner })) return undefined;
    this.#isolate(node);
    this.keepers.delete(node.id);
    this.#byOffer.set(attempt.offer, { ...attempt, serial: state.run.serial });
    return state.run.serial;
  }

  claim(offer: string, delivery: AttemptResultPayload): void {
    const attempt = this.#byOffer.get(offer);
    const isKnown = this.completions.some((completion) => completion.flight.offer === offer);
    if (!attempt || isKnown || nodeOfAttempt(this.state.run, attempt.serial)?.progress.claim) return;
    this.completions.push({ flight: attempt, delivery, isClaim: true });
    this.state.hasChanged = true;
  }

  remove({ offer }: ActiveAttempt): void {
    this.#byOffer.delete(offer);
  }

  stop(serials: number[]): void {
    for (const { offer, serial } of this.#byOffer.values())
      if (serials.includes(serial)) this.#scopes.get(offer)?.cancel();
  }

  /** An isolated tree is only a history of states. Whichever worker has an attempt in it checks out the latest. */
  #isolate(node: StepNode): void {
    const { run } = this.state;
    const { tree } = backendOf(run);
    if (!tree) return;
    for (const owner of nodesLackingTree(node)) {
      const { state, position } = latestOf(run, tree, outerPlaceOf(run, owner).baseline?.isolated);
      const from = { branch: tree.branch, ...state };
      this.state.submit({ type: "isolate", step: owner.id, serial: serialOf(owner), from, position });
    }
  }

  /** The step whose conversation the next attempt goes on with. A step that has been reset has none of its own any more. */
  #sourceOf(node: StepNode | undefined): string | undefined {
    if (!node || node.progress.conversation) return node?.id;
    const from = continuedNode(this.state.run, node);
    return from && typeof conversationToContinue(node, from) === "object" ? from.id : undefined;
  }

  #keeperOf(node: StepNode): string | undefined {
    const source = this.#sourceOf(node);
    return source === undefined ? undefined : this.keepers.get(source);
  }

  /** Schedules an `attempt` activity, and returns the offer's id. */
  #schedule(options: Pick<ActivityOptions, "taskQueue" | "scheduleToStartTimeout">): string {
    const { locator, log } = this.state;
    const { attempt } = proxyActivities<WorkerActivityFunctions>({ ...NO_RETRY, ...options });
    const offer = `${workflowInfo().runId}-${++this.#offered}`;
    void this.#awaitDelivery(offer, () => attempt({ locator, chain: log.cursor.chain, offer }));
    return offer;
  }

  #rejoin({ offer, queue }: ActiveAttempt): Promise<AttemptResultPayload | null> {
    const options = { ...NO_RETRY, taskQueue: queue, scheduleToStartTimeout: REJOIN_TIMEOUT } as const;
    return proxyActivities<WorkerActivityFunctions>(options).rejoin(offer);
  }

  /** Missed heartbeats may be the server's fault, so the worker is asked before its attempt is given up. */
  async #deliveryOf(
    offer: string,
    first: () => Promise<AttemptResultPayload | null>,
  ): Promise<AttemptResultPayload | null> {
    for (let ask = first; ; ) {
      const scope = new CancellationScope();
      this.#scopes.set(offer, scope);
      try {
        return await scope.run(ask);
      } catch (error) {
        // An activity that keeps failing at once must not fill the history.
        if (!(error instanceof ActivityFailure && error.cause instanceof TimeoutFailure)) await sleep("2s");
        const attempt = this.#byOffer.get(offer);
        if (!attempt || wasNotTaken(error) || !nodeOfAttempt(this.state.run, attempt.serial)) return null;
        ask = () => this.#rejoin(attempt);
      }
    }
  }

  async #awaitDelivery(offer: string, first: () => Promise<AttemptResultPayload | null>): Promise<void> {
    const { locator } = this.state;
    const delivery = (await this.#deliveryOf(offer, first)) ?? { locator, ending: { end: "interrupted" } };
    this.#scopes.delete(offer);
    this.#offers.delete(offer);
    const declined = this.#keeperOffers.get(offer);
    if (declined !== undefined) this.keepers.delete(this.#sourceOf(this.state.run.nodes.get(declined)) ?? declined);
    this.#keeperOffers.delete(offer);
    const attempt = this.#byOffer.get(offer);
    if (attempt) this.completions.push({ flight: attempt, delivery });
    this.state.hasChanged = true;
  }
}
