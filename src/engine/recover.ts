// Rule 11: before a new attempt starts, the old one's processes are gone.
import { orphans } from "../core/resume.ts";
import type { Node } from "../core/run.ts";
import { liveness } from "../process/identity.ts";
import { attemptMark } from "../steps/mark.ts";
import type { RunStore } from "../store/store.ts";

/** The way to end the processes of these attempts, also once the attempts are off the record. */
export function reaperOf(store: RunStore, nodes: Node[]): () => Promise<void> {
  const trees = nodes.flatMap(({ progress: { attempt } }) =>
    attempt?.owner?.kind === "wfe" ? { mark: attemptMark(store.run, attempt.serial), process: attempt.process } : [],
  );
  return async () => {
    if (trees.length > 0) await Promise.all(trees.map((await import("../process/reap.ts")).reap));
  };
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
