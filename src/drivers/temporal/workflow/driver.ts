// The driver for many machines. It keeps no rule of a run: it submits requests to the core, as the local one does.
import { allHandlersFinished, condition, continueAsNew, sleep, workflowInfo } from "@temporalio/workflow";
import { endOfWait } from "../../../core/outage.ts";
import { isDue, unevaluatedNodes } from "../../../core/ready.ts";
import { toState } from "../../../core/state.ts";
import { isFinished, reasonOf, statusOf } from "../../../core/status.ts";
import { backendOf, type LogPage, type WorkflowInput } from "../protocol.ts";
import { ActiveAttempts } from "./active-attempts.ts";
import { recordCompletions } from "./completions.ts";
import { housekeeping, notify } from "./housekeeping.ts";
import { WorkflowState } from "./state.ts";

const NEVER = Number.POSITIVE_INFINITY;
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
  /** Waits in a row, and the steps that were unfinished at the last. */
  #waited = { rounds: 0, unfinished: 0 };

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
    this.#wakeAt(Math.min(this.#sitOut(), this.#open(), flights.offer()));
    flights.recall();
    this.#tell();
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

  /** Has a worker work out the values that steps wait for. Gives the time at which a further one's delay ends. */
  #open(): number {
    const { ledger } = this;
    const steps: string[] = [];
    let next = NEVER;
    for (const node of this.#chores.has("open") ? [] : unevaluatedNodes(ledger.run)) {
      if (steps.length >= MAX_OPENED_AT_ONCE) break;
      if (isDue(node, ledger.now)) steps.push(node.id);
      else next = Math.min(next, node.progress.notBefore ?? next);
    }
    const open = async (): Promise<void> => {
      for (const request of (await housekeeping.open({ ...ledger.bookmark, steps })).requests) ledger.submit(request);
    };
    if (steps.length > 0) this.#do("open", open);
    return next;
  }

  /** `--wait`: resumes once the provider should be back, and gives that time until then. */
  #sitOut(): number {
    const { run, now } = this.ledger;
    const reason = backendOf(run).wait && this.flights.size === 0 ? reasonOf(run) : undefined;
    if (reason?.kind !== "unavailable" || reason.blocked) return NEVER;
    const { unfinished } = run.top;
    const rounds = unfinished === this.#waited.unfinished ? this.#waited.rounds : 0;
    const until = endOfWait(reason.resetAt, run.updatedAt, rounds);
    if (now < until) return until;
    this.#waited = { rounds: rounds + 1, unfinished };
    this.ledger.submit({ type: "resume" });
    return NEVER;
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
