// The driver for many machines. It keeps no rule of a run: it submits requests to the core, as the local one does.
import { allHandlersFinished, condition, continueAsNew, sleep, workflowInfo } from "@temporalio/workflow";
import { NEVER, type NextActions, type OutageRetries } from "../../../core/schedule.ts";
import { toState } from "../../../core/state.ts";
import { isFinished, statusOf } from "../../../core/status.ts";
import { backendOf, type LogPage, type WorkflowInput } from "../protocol.ts";
import { ActiveAttempts } from "./active-attempts.ts";
import { recordCompletions } from "./completions.ts";
import { housekeeping, notify } from "./housekeeping.ts";
import { WorkflowState } from "./state.ts";

const MAX_OPENED_AT_ONCE = 500;

type BackgroundTask = "land" | "open" | "notify" | "archive";

export class TemporalDriver {
  readonly ledger: WorkflowState;
  readonly flights: ActiveAttempts;
  /** One of each kind at a time. */
  readonly #chores = new Set<BackgroundTask>();
  readonly #firstPosition: number;
  #isArchived = false;
  #alarm = NEVER;
  #outageRetries: OutageRetries = { count: 0, unfinished: 0 };

  constructor(start: WorkflowInput) {
    this.ledger = new WorkflowState(start);
    this.flights = new ActiveAttempts(this.ledger, start);
    this.#firstPosition = this.ledger.feed.cursor.position;
  }

  /** Goes on through pauses, until the run has completed or failed. Gives the whole feed, which then needs no worker. */
  async drive(): Promise<LogPage> {
    const { ledger, flights } = this;
    for (;;) {
      const isLong = workflowInfo().continueAsNewSuggested && ledger.feed.cursor.position > this.#firstPosition;
      if (isLong && !this.#isArchived) this.#do("archive", () => this.#archive());
      if (this.#isArchived) this.#tell();
      else this.#turn();
      ledger.isStirred = false;
      if (this.#chores.size === 0 && allHandlersFinished()) {
        if (flights.size === 0 && isFinished(statusOf(ledger.run))) return ledger.feed.whole();
        if (this.#isArchived) return this.#continueAsNew();
      }
      await condition(() => ledger.isStirred);
    }
  }

  #turn(): void {
    const { ledger, flights } = this;
    this.#do("land", () => recordCompletions(ledger, flights));
    const actions = this.#nextActions();
    if (actions.evaluate.length > 0) this.#do("open", () => this.#evaluate(actions.evaluate.map(({ id }) => id)));
    flights.offer(actions.start.length);
    this.#wakeAt(actions.wakeAt);
    flights.stop(actions.stop);
    this.#tell();
  }

  /** Resumes the run first, if the wait for a provider is over. */
  #nextActions(): NextActions {
    const actions = this.flights.nextActions({
      maxEvaluations: this.#chores.has("open") ? 0 : MAX_OPENED_AT_ONCE,
      outageRetries: backendOf(this.ledger.run).wait ? this.#outageRetries : undefined,
    });
    if (!actions.resume) return actions;
    this.#outageRetries = actions.resume;
    this.ledger.submit({ type: "resume" });
    return this.#nextActions();
  }

  /** A chore that fails comes round again, if it is still due. */
  #do(chore: BackgroundTask, work: () => Promise<unknown> | undefined): void {
    const working = this.#chores.has(chore) ? undefined : work();
    if (!working) return;
    this.#chores.add(chore);
    const done = (): void => {
      this.#chores.delete(chore);
      this.ledger.isStirred = true;
    };
    working.then(done, (error: unknown) => {
      if ((error as Error).name !== "ActivityFailure") throw error;
      done();
    });
  }

  #tell(): void {
    const { ledger } = this;
    this.#do("notify", () => {
      const occasion = ledger.occasions.shift();
      return occasion && notify({ ...ledger.bookmark, occasion });
    });
  }

  /** Expressions may read files and git, so an activity evaluates them. */
  async #evaluate(steps: string[]): Promise<void> {
    const { requests } = await housekeeping.open({ ...this.ledger.bookmark, steps });
    for (const request of requests) this.ledger.submit(request);
  }

  #wakeAt(time: number): void {
    if (time >= this.#alarm) return;
    this.#alarm = time;
    void sleep(Math.max(1, time - this.ledger.now)).then(() => {
      this.#alarm = NEVER;
      this.ledger.isStirred = true;
    });
  }

  async #archive(): Promise<void> {
    const { feed, locator } = this.ledger;
    const { items, end } = feed.whole();
    feed.archived({ end, ref: await housekeeping.archive({ locator, items }) });
    this.#isArchived = true;
  }

  /** Steps that are under way are not waited for: the next execution rejoins them. */
  #continueAsNew(): Promise<never> {
    const { ledger, flights } = this;
    const { locator, chain, archives, items } = ledger.feed.whole();
    const [state, { landings }] = [toState(ledger.run), flights];
    return continueAsNew({
      locator,
      chain,
      state,
      archives,
      items,
      flights: flights.all,
      landings,
    } satisfies WorkflowInput);
  }
}
