import { Context } from "@temporalio/activity";
import { needsEvaluation } from "../../../core/nodes.ts";
import type { RunRequest } from "../../../core/requests.ts";
import type { StepNode } from "../../../core/run.ts";
import { evaluateStep } from "../../../steps/evaluate.ts";
import type { RunContext } from "../../../store/context.ts";
import { notify } from "../../common/notify.ts";
import type { Activities, AttemptDelivery, LogOffset } from "../protocol.ts";
import { troubleText, type WorkerAttempt, type WorkerContext } from "./attempt.ts";
import { placeOf, withCheckout } from "./checkout.ts";
import { merge } from "./merge.ts";
import type { Replica } from "./replica.ts";
import type { Workload } from "./workload.ts";

export const HEARTBEAT_MS = 1000;
/** How often an attempt whose activity is gone asks whether it is still wanted. */
const ASK_MS = 5000;

async function repeating<T>(ms: number, tick: () => unknown, work: Promise<T>): Promise<T> {
  const timer = setInterval(tick, ms);
  return work.finally(() => clearInterval(timer));
}

/** Stays with the attempt to its end, and so holds its job, even if the server has given the activity up. */
function accompany(workload: Workload, attempt: WorkerAttempt): Promise<AttemptDelivery | null> {
  const context = Context.current();
  const { cancellationSignal: lost } = context;
  lost.addEventListener("abort", () => context.cancellationDetails?.cancelRequested && attempt.abort());
  const beat = (): unknown =>
    lost.aborted && !context.cancellationDetails?.cancelRequested ? undefined : context.heartbeat(attempt.pulse);
  const ask = async (): Promise<unknown> => lost.aborted && (await workload.isUnwanted(attempt)) && attempt.abort();
  return repeating(ASK_MS, ask, repeating(HEARTBEAT_MS, beat, attempt.done));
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

async function open(station: WorkerContext, replica: Replica, steps: string[]): Promise<RunRequest[]> {
  const { seq, nodes: all } = replica.store.run;
  const nodes = steps.flatMap((id) => all.get(id) ?? []).filter(needsEvaluation);
  const openAll = async (context: RunContext): Promise<RunRequest[]> => {
    const requests: RunRequest[] = [];
    for (const node of nodes)
      requests.push({ type: "open", step: node.id, seq, opening: await evaluateStep(context, node) });
    return requests;
  };
  return nodes.some(mayReadTree) ? withCheckout(station, replica, openAll) : openAll(placeOf(replica));
}

export function activitiesOf(station: WorkerContext, workload: Workload): Activities {
  const { link, owner } = station;
  /** Its failure is shown to whoever follows the run, and enters the history. */
  function chore<T>(work: Promise<T>): Promise<T> {
    const context = Context.current();
    return repeating(HEARTBEAT_MS, () => context.heartbeat(), work).catch((error: unknown) => {
      throw new Error(troubleText(owner, error, "en"));
    });
  }
  const caughtUp = <T>(bookmark: LogOffset, work: (replica: Replica) => Promise<T>): Promise<T> =>
    workload.withReplica(bookmark, async (replica) => {
      if (replica.cursor.position < bookmark.position) await replica.catchUp();
      return work(replica);
    });
  return {
    attempt: (offer) => workload.withReplica(offer, (replica) => accompany(workload, workload.launch(replica, offer))),
    async rejoin(offer) {
      const attempt = workload.find(offer);
      return attempt ? accompany(workload, attempt) : null;
    },
    open: ({ steps, ...bookmark }) =>
      chore(
        caughtUp(bookmark, async (replica) => ({
          locator: bookmark.locator,
          requests: await open(station, replica, steps),
        })),
      ),
    merge(wanted) {
      const remote = link.remoteOf(wanted.locator);
      if (!remote) throw new Error("a run with a working tree has a remote");
      return chore(merge(remote, wanted));
    },
    archive: (wanted) =>
      chore(
        link
          .depotOf(wanted.locator)
          .put([Buffer.from(JSON.stringify(wanted))])
          .then(([ref = ""]) => ref),
      ),
    async notify({ occasion, ...bookmark }) {
      if (station.settings.notify) await caughtUp(bookmark, (replica) => notify(placeOf(replica), occasion));
    },
  };
}
