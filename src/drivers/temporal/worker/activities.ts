// The activities that a worker runs for the workflow.
import { Context } from "@temporalio/activity";
import { needsEvaluation } from "../../../core/nodes.ts";
import type { RunRequest } from "../../../core/requests.ts";
import type { StepNode } from "../../../core/run.ts";
import { evaluateStep } from "../../../steps/evaluate.ts";
import type { RunContext } from "../../../store/context.ts";
import { notify } from "../../common/notify.ts";
import type { Activities, AttemptDelivery, LogOffset } from "../protocol.ts";
import { type WorkerAttempt, type WorkerContext, workerErrorText } from "./attempt.ts";
import { runContextOf, withCheckout } from "./checkout.ts";
import { merge } from "./merge.ts";
import type { RunReplica } from "./replica.ts";
import type { WorkerRegistry } from "./workload.ts";

export const HEARTBEAT_MS = 1000;
/** How often an attempt that has lost its activity asks whether the workflow still wants it. */
const STILL_WANTED_MS = 5000;

async function repeating<T>(ms: number, tick: () => unknown, work: Promise<T>): Promise<T> {
  const timer = setInterval(tick, ms);
  return work.finally(() => clearInterval(timer));
}

/**
 * Sends heartbeats until the attempt ends. It keeps the worker's job slot even if the server has timed the activity
 * out.
 */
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
  /**
   * Sends heartbeats during a short activity. An error is masked, since it enters the history and is shown to users.
   */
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
    open: ({ steps, ...offset }) =>
      withHeartbeat(
        withSyncedReplica(offset, async (replica) => ({
          locator: offset.locator,
          requests: await evaluateSteps(worker, replica, steps),
        })),
      ),
    merge(request) {
      const remote = connection.remoteOf(request.locator);
      if (!remote) throw new Error("a run with a working tree has a remote");
      return withHeartbeat(merge(remote, request));
    },
    archive: (request) =>
      withHeartbeat(
        connection
          .blobStoreOf(request.locator)
          .put([Buffer.from(JSON.stringify(request))])
          .then(([ref = ""]) => ref),
      ),
    async notify({ occasion, ...offset }) {
      if (worker.settings.notify) await withSyncedReplica(offset, (replica) => notify(runContextOf(replica), occasion));
    },
  };
}
