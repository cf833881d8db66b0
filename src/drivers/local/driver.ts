// The long-lived driver: it starts each step the moment that it is ready, and records each end.
import type { Owner } from "../../core/machine.ts";
import { nodeOfAttempt } from "../../core/nodes.ts";
import { isDue, readyNodes, unevaluatedNodes } from "../../core/ready.ts";
import type { RunRequest } from "../../core/requests.ts";
import { isLiveEngine, runningNodes } from "../../core/resume.ts";
import type { StepNode } from "../../core/run.ts";
import { liveness } from "../../process/identity.ts";
import type { Settings } from "../../settings/settings.ts";
import { perform } from "../../steps/perform.ts";
import type { RunStore, Submit } from "../../store/store.ts";
import { dueToOpen, evaluateSteps } from "../common/evaluate.ts";
import { reapEarlierAttempt, recover } from "../common/recover.ts";
import { Snapshots } from "./snapshots.ts";

/** How often the journal is looked at for others' requests, and delays for their end. */
const TICK_MS = 100;

export interface LocalDriverOptions {
  settings: Settings;
  /** From `asOwner`. */
  owner: Owner;
  /** Stops the agents and keeps the run. */
  signal?: AbortSignal;
  /** Takes only these steps, and leaves the rest of the run to whoever drives it. */
  only?: (node: StepNode) => boolean;
}

class LocalDriver {
  readonly #store: RunStore;
  readonly #options: LocalDriverOptions;
  readonly #owner: Owner;
  /** By serial, the attempts whose processes are ours and may be alive. */
  readonly #flights = new Map<number, AbortController>();
  /** Ends not yet recorded. They go to disk with the starts that follow from them, in one sync. */
  #endings: Extract<RunRequest, { type: "end" }>[] = [];
  #faults: unknown[] = [];
  #wake: (() => void) | undefined;

  constructor(store: RunStore, options: LocalDriverOptions) {
    this.#store = store;
    this.#options = options;
    this.#owner = options.owner;
  }

  get #isStopping(): boolean {
    return this.#options.signal?.aborted === true || this.#faults.length > 0;
  }

  async drive(): Promise<void> {
    const snapshots = new Snapshots(this.#store);
    let [ticked, tickedAt] = [true, Date.now()];
    const wake = (): void => this.#wake?.();
    const timer = setInterval(() => {
      [ticked, tickedAt] = [true, Date.now()];
      wake();
    }, TICK_MS);
    this.#options.signal?.addEventListener("abort", wake);
    try {
      for (;;) {
        // Steps that end at once, as a program's own provider may, would never let a timer or a signal through.
        if (Date.now() - tickedAt > TICK_MS) await new Promise((resolve) => setImmediate(resolve));
        const looksAround = ticked;
        ticked = false;
        const wasStopping = this.#isStopping;
        try {
          await this.#turn(looksAround);
          if (looksAround) snapshots.writeIfDue();
          if (this.#endings.length > 0 || (!this.#isStopping && dueToOpen(this.#store.run).length > 0)) continue;
        } catch (fault) {
          this.#fail(fault);
          // What was paid for gets one more try at once, without the starts, and one whenever a process has ended.
          if (!wasStopping) continue;
        }
        if (this.#flights.size === 0 && (this.#isStopping || !this.#awaitsMore())) break;
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      }
    } finally {
      clearInterval(timer);
      this.#options.signal?.removeEventListener("abort", wake);
    }
    try {
      snapshots.finish();
    } catch (fault) {
      this.#faults.push(fault);
    }
    if (this.#faults.length > 0) throw this.#faults[0];
  }

  async #turn(looksAround: boolean): Promise<void> {
    const store = this.#store;
    if (looksAround && !this.#isStopping) {
      store.refresh();
      await recover(store);
    }
    if (!this.#isStopping) await evaluateSteps(store);
    const mine = store.change((submit) => {
      // An end that is refused is of an attempt that someone else has closed.
      for (const ending of this.#endings) submit(ending);
      if (this.#isStopping) return this.#giveUpClaims(submit);
      this.#takeClaims(submit);
      this.#startReady(submit);
      return this.#unflown();
    });
    this.#endings = [];
    this.#stopUnwanted();
    for (const node of mine) void this.#fly(node);
  }

  #fail(fault: unknown): void {
    this.#faults.push(fault);
    this.#stopUnwanted();
  }

  #isMine = ({ progress: { attempt } }: StepNode): boolean => attempt?.owner?.lock === this.#owner.lock;

  /** Our open attempts that nothing is at work on: those just started, and claims that await their checks. */
  #unflown(): StepNode[] {
    return runningNodes(this.#store.run).filter(
      (node) => this.#isMine(node) && !this.#flights.has(node.progress.attempt?.serial ?? 0),
    );
  }

  #giveUpClaims(submit: Submit): StepNode[] {
    for (const { progress } of this.#unflown())
      submit({ type: "end", serial: progress.attempt?.serial ?? 0, end: "interrupted" });
    return [];
  }

  /** A short command cannot stay for the checks of the report that it recorded. */
  #takeClaims(submit: Submit): void {
    for (const { id, progress } of runningNodes(this.#store.run)) {
      const { claim, attempt } = progress;
      if (claim && attempt && attempt.owner?.kind !== "wfe")
        submit({ type: "note", step: id, serial: attempt.serial, owner: this.#owner });
    }
  }

  #isUnwanted(serial: number): boolean {
    return this.#isStopping || !nodeOfAttempt(this.#store.run, serial);
  }

  #stopUnwanted(): void {
    for (const [serial, flight] of this.#flights) if (this.#isUnwanted(serial)) flight.abort();
  }

  #startReady(submit: Submit): void {
    const { run } = this.#store;
    // Nothing starts beside the dying processes of an attempt that was closed from outside.
    const running = runningNodes(run).filter((node) => node.progress.attempt?.owner?.kind === "wfe");
    const serials = new Set(running.map((node) => node.progress.attempt?.serial));
    if ([...this.#flights.keys()].some((serial) => !serials.has(serial))) return;
    const places = (run.options.jobs ?? this.#options.settings.jobs) - running.length;
    const chosen: StepNode[] = [];
    for (const node of readyNodes(run)) {
      if (chosen.length >= places) break;
      if (isDue(node, Date.now()) && (this.#options.only?.(node) ?? true)) chosen.push(node);
    }
    for (const node of chosen) submit({ type: "start", step: node.id, owner: this.#owner });
  }

  async #fly(node: StepNode): Promise<void> {
    const store = this.#store;
    const serial = node.progress.attempt?.serial ?? 0;
    const flight = new AbortController();
    this.#flights.set(serial, flight);
    try {
      await reapEarlierAttempt(store, node);
      const ending = await perform({
        context: store,
        node,
        serial,
        settings: this.#options.settings,
        signal: flight.signal,
        // Only what a resume needs is synced. A power cut takes the process with it, and the model is merely shown.
        note: (facts) =>
          store.change(
            (submit) => submit({ type: "note", step: node.id, serial, ...facts }),
            !facts.process && (facts.conversation ?? facts.tree) !== undefined,
          ),
      });
      this.#endings.push({ type: "end", serial, ...ending });
    } catch (fault) {
      this.#fail(fault);
    }
    this.#flights.delete(serial);
    this.#wake?.();
  }

  /** Whether there is a delay to sit out, or another `wfe` process whose step may make more of ours ready. */
  #awaitsMore(): boolean {
    const { run } = this.#store;
    const { only } = this.#options;
    if (only && isLiveEngine(run.driver, { liveness })) return false;
    if (unevaluatedNodes(run).next().value) return true;
    for (const node of readyNodes(run)) if (only?.(node) ?? true) return true;
    return !only && runningNodes(run).some(({ progress }) => progress.attempt?.owner?.kind === "wfe");
  }
}

/** Returns once nothing more can start and none of its processes is left. The run's status says why. */
export const drive = (store: RunStore, options: LocalDriverOptions): Promise<void> =>
  new LocalDriver(store, options).drive();
