import { Context } from "@temporalio/activity";
import { WorkflowNotFoundError } from "@temporalio/client";
import { needsEvaluation } from "../../../core/nodes.ts";
import type { RunRequest } from "../../../core/requests.ts";
import type { StepNode } from "../../../core/run.ts";
import { withoutRepeats } from "../../../messages/words.ts";
import { evaluateStep } from "../../../steps/evaluate.ts";
import type { RunContext } from "../../../store/context.ts";
import { notify } from "../../common/notify.ts";
import type { Activities, AttemptDelivery, AttemptOffer, LogOffset, RunLocator } from "../protocol.ts";
import { WorkerAttempt, type WorkerContext, workerErrorText } from "./attempt.ts";
import { runContextOf, withCheckout } from "./checkout.ts";
import { merge } from "./merge.ts";
import { RunReplica } from "./replica.ts";

/** The copy of a run that has been unused this long is deleted. It is fetched again if it is needed. */
const IDLE_MS = 600_000;
const QUERY_MS = 15_000;

/** A worker's copies of runs, and its attempts. An attempt is kept until the workflow has recorded its end. */
export class WorkerRegistry {
  readonly #worker: WorkerContext;
  readonly #replicas = new Map<string, { replica: RunReplica; usedAt: number; users: number }>();
  readonly #attempts = new Map<string, WorkerAttempt>();

  constructor(worker: WorkerContext) {
    this.#worker = worker;
  }

  async withReplica<T>(
    { locator, chain }: { locator: RunLocator; chain: string },
    work: (replica: RunReplica) => Promise<T>,
  ): Promise<T> {
    const { connection, dir, tell } = this.#worker;
    const kept = this.#replicas.get(chain) ?? {
      replica: new RunReplica(connection, locator, chain, dir.runsFolderOf(chain), withoutRepeats(tell)),
      usedAt: 0,
      users: 0,
    };
    this.#replicas.set(chain, kept);
    kept.users += 1;
    return work(kept.replica).finally(() => {
      kept.users -= 1;
      kept.usedAt = Date.now();
    });
  }

  launch(replica: RunReplica, { offer }: AttemptOffer): WorkerAttempt {
    const attempt = new WorkerAttempt(this.#worker, replica, offer);
    this.#attempts.set(offer, attempt);
    return attempt;
  }

  find(offer: string): WorkerAttempt | undefined {
    return this.#attempts.get(offer);
  }

  /** Whether the workflow no longer needs the attempt. False while the server cannot be reached. */
  async isUnwanted(attempt: WorkerAttempt): Promise<boolean> {
    const { connection } = this.#worker;
    const { replica } = attempt;
    try {
      const handle = connection.client.workflow.getHandle(replica.locator.workflowId);
      const { status } = await connection.withDeadline(QUERY_MS, () => handle.describe());
      return (
        status.name !== "RUNNING" ||
        !(await connection.withDeadline(QUERY_MS, () => replica.catchUp())) ||
        attempt.isClosed
      );
    } catch (error) {
      return error instanceof WorkflowNotFoundError;
    }
  }

  async dropFinished(): Promise<void> {
    for (const [offer, attempt] of this.#attempts)
      if (attempt.isDone && (attempt.isClosed || (await this.isUnwanted(attempt)))) this.#attempts.delete(offer);
    const needed = new Set([...this.#attempts.values()].map(({ replica }) => replica));
    for (const [chain, { replica, usedAt, users }] of this.#replicas) {
      if (users > 0 || needed.has(replica) || Date.now() - usedAt < IDLE_MS) continue;
      this.#replicas.delete(chain);
      replica.remove();
    }
  }
}

export const HEARTBEAT_MS = 1000;
/** How often an attempt that has lost its activity asks whether the workflow still wants it. */
const STILL_WANTED_MS = 5000;

async function repeating<T>(ms: number, tick: () => unknown, work: Promise<T>): Promise<T> {
  const timer = setInterval(tick, ms);
  return work.finally(() => clearInterval(timer));
}

/** Sends heartbeats until the attempt ends, and holds its job slot even if the server times the activity out. */
function awaitAttempt(registry: WorkerRegistry, attempt: WorkerAttempt): Promise<AttemptDelivery | null> {
  const context = Context.current();
  const { cancellationSignal: lost } = context;
  lost.addEventListener("abort", () => context.cancellationDetails?.cancelRequested && attempt.abort());
  const beat = (): unknown =>
    lost.aborted && !context.cancellationDetails?.cancelRequested ? undefined : context.heartbeat(attempt.heartbeat);
  const ask = async (): Promise<unknown> => lost.aborted && (await registry.isUnwanted(attempt)) && attempt.abort();
  return repeating(STILL_WANTED_MS, ask, repeating(HEARTBEAT_MS, beat, attempt.done));
}

/** Only `run.changed` and `run.diff` need the tree, and checking one out takes far longer than the rest. */
const mayReadTree = ({ step }: StepNode): boolean =>
  /changed|diff/.test(
    JSON.stringify([
      step.when,
      step.forEach,
      step.env,
      "with" in step && step.with,
      "question" in step && step.question,
      step.kind === "workflow" && step.workflow.inputs,
    ]),
  );

async function evaluateSteps(worker: WorkerContext, replica: RunReplica, steps: string[]): Promise<RunRequest[]> {
  const { seq, nodes: all } = replica.store.run;
  const nodes = steps.flatMap((id) => all.get(id) ?? []).filter(needsEvaluation);
  const evaluateAll = async (context: RunContext): Promise<RunRequest[]> => {
    const requests: RunRequest[] = [];
    for (const node of nodes)
      requests.push({ type: "open", step: node.id, seq, opening: await evaluateStep(context, node) });
    return requests;
  };
  return nodes.some(mayReadTree) ? withCheckout(worker, replica, evaluateAll) : evaluateAll(runContextOf(replica));
}

export function activitiesOf(worker: WorkerContext, registry: WorkerRegistry): Activities {
  const { connection, owner } = worker;
  /** Sends heartbeats during a short activity. Its error is masked, since it enters the history. */
  function withHeartbeat<T>(work: Promise<T>): Promise<T> {
    const context = Context.current();
    return repeating(HEARTBEAT_MS, () => context.heartbeat(), work).catch((error: unknown) => {
      throw new Error(workerErrorText(owner, error, "en"));
    });
  }
  const withSyncedReplica = <T>(offset: LogOffset, work: (replica: RunReplica) => Promise<T>): Promise<T> =>
    registry.withReplica(offset, async (replica) => {
      if (replica.cursor.position < offset.position) await replica.catchUp();
      return work(replica);
    });
  return {
    attempt: (offer) =>
      registry.withReplica(offer, (replica) => awaitAttempt(registry, registry.launch(replica, offer))),
    async rejoin(offer) {
      const attempt = registry.find(offer);
      return attempt ? awaitAttempt(registry, attempt) : null;
    },
    async open({ steps, ...offset }) {
      const evaluating = withSyncedReplica(offset, (replica) => evaluateSteps(worker, replica, steps));
      return { locator: offset.locator, requests: await withHeartbeat(evaluating) };
    },
    merge(request) {
      const remote = connection.remoteOf(request.locator);
      if (!remote) throw new Error("a run with a working tree has a remote");
      return withHeartbeat(merge(remote, request));
    },
    async archive(request) {
      const blobs = connection.blobStoreOf(request.locator);
      const [ref = ""] = await withHeartbeat(blobs.put([Buffer.from(JSON.stringify(request))]));
      return ref;
    },
    async notify({ occasion, ...offset }) {
      if (worker.settings.notify) await withSyncedReplica(offset, (replica) => notify(runContextOf(replica), occasion));
    },
  };
}
