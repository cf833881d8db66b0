// Rule 11: before a new attempt starts, the old one's processes are gone.
import { abandoned, orphans } from "../../core/resume.ts";
import type { StepNode } from "../../core/run.ts";
import { liveness } from "../../process/identity.ts";
import type { reap } from "../../process/reap.ts";
import { processTagOf } from "../../steps/process-tag.ts";
import type { RunStore } from "../../store/store.ts";

async function reapAll(trees: Parameters<typeof reap>[0][]): Promise<void> {
  if (trees.length > 0) await Promise.all(trees.map((await import("../../process/reap.ts")).reap));
}

/** The way to end the processes of these attempts, also once the attempts are off the record. */
export function reaperOf(store: RunStore, nodes: StepNode[]): () => Promise<void> {
  const trees = nodes.flatMap(({ progress: { attempt } }) =>
    attempt?.owner?.kind === "wfe" ? { mark: processTagOf(store.run, attempt.serial), process: attempt.process } : [],
  );
  return () => reapAll(trees);
}

/** An attempt that was closed from outside is off the record, and whoever was to end its processes may have died. */
function closedAttempt({ run }: RunStore, { progress: { last } }: StepNode): { mark: string }[] {
  return last?.end === "interrupted" || last?.end === "withdrawn" ? [{ mark: processTagOf(run, last.serial) }] : [];
}

export const reapEarlierAttempt = (store: RunStore, node: StepNode): Promise<void> =>
  reapAll(closedAttempt(store, node));

/** Ends all that no live `wfe` here looks after. An owner on "another host" may be this laptop under its old name. */
export async function reapAbandoned(store: RunStore): Promise<void> {
  const closed = [...store.run.nodes.values()].flatMap((node) => closedAttempt(store, node));
  await Promise.all([reaperOf(store, abandoned(store.run, { liveness }))(), reapAll(closed)]);
}

/** Ends what dead drivers left running. It comes before the interruption is recorded, so a crash cannot skip it. */
export const reapOrphans = (store: RunStore): Promise<void> => reaperOf(store, orphans(store.run, { liveness }))();

/** Offers again the steps whose owners are dead. */
export async function recover(store: RunStore): Promise<void> {
  const dead = orphans(store.run, { liveness });
  if (dead.length === 0) return;
  const serials = dead.map((node) => node.progress.attempt?.serial ?? 0);
  await reaperOf(store, dead)();
  store.change((submit) => {
    for (const serial of serials) submit({ type: "end", serial, end: "interrupted" });
  });
}
