// One attempt on this worker, from the offer to what is delivered. It outlives its activity, which a restart of the
// server or a new execution of the workflow may end at any time.

import { mayWrite } from "../../../core/access.ts";
import type { AttemptResult } from "../../../core/attempt-result.ts";
import type { AttemptFacts } from "../../../core/events.ts";
import type { Owner } from "../../../core/machine.ts";
import { needsCheck, nodeOfAttempt } from "../../../core/nodes.ts";
import type { StepNode } from "../../../core/run.ts";
import { type Usage, usageOf } from "../../../core/usage.ts";
import type { Language } from "../../../core/workflow.ts";
import { explain } from "../../../messages/error.ts";
import { type Localized, words } from "../../../messages/words.ts";
import { reap } from "../../../process/reap.ts";
import { mask, secretsIn } from "../../../secrets/mask.ts";
import type { Settings } from "../../../settings/settings.ts";
import { perform } from "../../../steps/perform.ts";
import { processTagOf } from "../../../steps/process-tag.ts";
import type { RunContext } from "../../../store/context.ts";
import type { TemporalConnection } from "../connection.ts";
import { type AgentFacts, type AttemptDelivery, backendOf, type Heartbeat } from "../protocol.ts";
import { filesOfResult } from "../run-files.ts";
import { type Checkout, withCheckout } from "./checkout.ts";
import { liveLog, recordsOf } from "./logs.ts";
import type { Replica } from "./replica.ts";
import { persist } from "./retry.ts";
import type { WorkerDir } from "./worker-dir.ts";

/** Before a step, little is lost by giving up on the remote. After it, paid work is. */
const FETCH_MS = 15_000;
const SEND_MS = 600_000;

/** What all of a worker's activities share. */
export interface WorkerContext {
  link: TemporalConnection;
  premises: WorkerDir;
  settings: Settings;
  owner: Owner;
  /** The task queue of this worker alone. */
  queue: string;
  /** The worker is stopping. */
  signal: AbortSignal;
  tell(message: Localized): void;
}

export function troubleText({ host }: Owner, error: unknown, language: Language): string {
  const text = explain(error, language);
  return mask(words(`On ${host}: ${text}`, `在 ${host} 上：${text}`)[language], secretsIn(process.env));
}

export class WorkerAttempt {
  readonly replica: Replica;
  readonly done: Promise<AttemptDelivery | null>;
  isDone = false;
  readonly #station: WorkerContext;
  readonly #stop = new AbortController();
  #serial: number | undefined;
  #hasArrived = false;
  /** Cost and tokens that the workflow has not been told of yet. */
  #usage: Usage = {};
  #agent: AgentFacts = {};
  /** Resolves once every `note` signal so far has been sent. */
  #notesSent = Promise.resolve();
  #trouble: string | undefined;

  constructor(station: WorkerContext, replica: Replica, offer: string) {
    this.replica = replica;
    this.#station = station;
    const { signal } = station;
    if (signal.aborted) this.abort();
    signal.addEventListener("abort", this.abort);
    this.done = this.#fly(offer)
      .catch((error: unknown) => this.#giveUp(error))
      .finally(() => {
        this.isDone = true;
        signal.removeEventListener("abort", this.abort);
      });
  }

  readonly abort = (): void => this.#stop.abort();

  /** Whether its attempt is known to be closed. */
  get isOver(): boolean {
    if (this.#serial === undefined) return this.isDone;
    return this.#hasArrived && !nodeOfAttempt(this.replica.store.run, this.#serial);
  }

  get pulse(): Heartbeat {
    const log = this.#hasArrived ? liveLog(this.replica.store.path, this.#serial ?? 0) : undefined;
    return { log, trouble: this.#trouble };
  }

  get #language(): Language {
    return this.#hasArrived ? this.replica.store.run.language : "en";
  }

  async #persist<T>(work: () => Promise<T>, ms?: number): Promise<T> {
    const signal = ms === undefined ? this.#stop.signal : AbortSignal.any([this.#stop.signal, AbortSignal.timeout(ms)]);
    const result = await persist(work, signal, (error) => {
      this.#trouble = troubleText(this.#station.owner, error, this.#language);
    });
    this.#trouble = undefined;
    return result;
  }

  async #fly(offer: string): Promise<AttemptDelivery | null> {
    const { replica } = this;
    const { link, owner, queue } = this.#station;
    if (this.#stop.signal.aborted) return null;
    const taker = { offer, owner, queue, cursor: replica.cursor };
    const begun = await this.#persist(() => link.update(replica.locator.workflowId, "begin", taker, offer));
    if (!begun) return null;
    const { serial } = begun;
    this.#serial = serial;
    await this.#persist(() => replica.catchUp(begun), SEND_MS);
    this.#hasArrived = true;
    const { run } = replica.store;
    const node = nodeOfAttempt(run, serial);
    if (!node) return null;
    this.#station.tell(words(`${run.id}: ${node.id} started`, `${run.id}：${node.id} 已开始`));
    const { last } = node.progress;
    // Rule 11, as far as this machine goes. Elsewhere they cannot touch this attempt's files.
    if (last?.end === "interrupted") await reap({ mark: processTagOf(run, last.serial) });
    const [{ tree }, remote] = [backendOf(run), link.remoteOf(replica.locator)];
    if (tree && remote) await this.#persist(() => remote.fetchTips([tree.tip]), FETCH_MS);
    return withCheckout(this.#station, replica, (context, checkout) =>
      this.#station.premises.marked(processTagOf(run, serial), () =>
        this.#work(offer, node, serial, context, checkout),
      ),
    );
  }

  /** A claim is on record before its checks begin, so that a worker lost during them does not cost the agent's work. */
  async #work(
    offer: string,
    node: StepNode,
    serial: number,
    context: RunContext,
    checkout?: Checkout,
  ): Promise<AttemptDelivery> {
    const { link, settings } = this.#station;
    const attempt = { ...node.progress.attempt, serial };
    // The agent's conversation and processes mean nothing on another machine, and are not recorded.
    const note = ({ tree, provider, model }: AttemptFacts): void => {
      attempt.tree ??= tree;
      if (provider ?? model) this.#sendNote(serial, { provider: provider ?? this.#agent.provider, model });
    };
    const assignment = { context, serial, settings, signal: this.#stop.signal, note, hasOwnTree: true };
    const own = { ...node, progress: { ...node.progress, attempt, conversation: undefined } };
    let ending = await perform({ ...assignment, node: own });
    this.#usage = usageOf(ending);
    await this.#notesSent;
    // Whatever a `read` step's agent changed stays in this clone, until the next checkout resets it.
    const agentsTree = mayWrite(context.run, own) ? checkout : undefined;
    if (ending.end === "completed" && !ending.checked && needsCheck(own)) {
      const claim = { ...(await this.#pack(`${serial}-claim`, ending, agentsTree)), fingerprint: attempt.tree, offer };
      await this.#persist(() => link.signal(this.replica.locator.workflowId, "claim", claim));
      this.#usage = {};
      own.progress.claim = ending.result;
      ending = await perform({ ...assignment, node: own });
    }
    // `verify` is a command, and may write even for a `read` step.
    const kept = own.progress.claim ? checkout : agentsTree;
    const delivery = await this.#pack(String(serial), ending, kept);
    kept?.clone.leave(kept.tip);
    return delivery;
  }

  /** Sends the notes in order, while the agent works. If a note cannot be sent, only the display lacks it. */
  #sendNote(serial: number, agent: AgentFacts): void {
    this.#agent = agent;
    const send = () => this.#station.link.signal(this.replica.locator.workflowId, "note", { serial, ...agent });
    this.#notesSent = this.#notesSent.then(() => this.#persist(send)).catch(() => {});
  }

  /** Puts the files and the working tree where others can get them. */
  async #pack(name: string, ending: AttemptResult, checkout: Checkout | undefined): Promise<AttemptDelivery> {
    const { locator, depot, store } = this.replica;
    // A name that holds a pid and a time could come from two machines.
    const [{ result }, file] = [ending, `result-${this.replica.cursor.chain.slice(0, 8)}-${name}.txt`];
    const delivery = await this.#persist(async (): Promise<AttemptDelivery> => {
      const to = await checkout?.clone.checkIn(checkout.remote, checkout.tip);
      const results = result && (await depot.putNamed(filesOfResult(store.path, result, file)));
      const files = { ...results, ...(await this.replica.sendScratch()) };
      return {
        locator,
        ending: result?.file === undefined ? ending : { ...ending, result: { ...result, file } },
        change: checkout && to && { from: checkout.tip, to },
        files: Object.keys(files).length > 0 ? files : undefined,
        records: await depot.putNamed(recordsOf(store.path, this.#serial ?? 0)),
      };
    }, SEND_MS);
    if (checkout && delivery.change) checkout.tip = delivery.change.to;
    return delivery;
  }

  /** What fails here is the worker's disk, or its way to the remote: no try of the step's. */
  #giveUp(error: unknown): AttemptDelivery | null {
    if (this.#serial === undefined) return null;
    const [{ locator }, usage] = [this.replica, this.#usage];
    if (this.#stop.signal.aborted) return { locator, ending: { end: "interrupted", ...usage } };
    const text = troubleText(this.#station.owner, error, this.#language);
    this.#station.tell(words(text, text));
    return { locator, ending: { end: "unavailable", blocked: true, result: { text }, ...usage } };
  }
}
