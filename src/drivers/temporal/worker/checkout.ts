// A run as it is on this worker: the same steps, in other folders.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { wfeHome } from "../../../files/places.ts";
import { makePrivateFolder } from "../../../files/write.ts";
import { cwdOf, type RunContext } from "../../../store/context.ts";
import { runFolder } from "../../../store/paths.ts";
import type { Clone } from "../../../workspace/clone.ts";
import type { Remote } from "../../../workspace/remote.ts";
import type { TreeState } from "../../../workspace/tree-state.ts";
import type { TemporalConnection } from "../connection.ts";
import { backendOf } from "../protocol.ts";
import { PERSONAS } from "../run-files.ts";
import type { Replica } from "./replica.ts";
import type { WorkerDir } from "./worker-dir.ts";

/** A clone that has been set to `tip`. */
export interface Checkout {
  clone: Clone;
  remote: Remote;
  tip: TreeState;
}

/** Without a clone, the run's own folder serves if this machine has it too; else an empty one does. */
export function placeOf({ store, folder }: Replica, root?: string): RunContext {
  const { path, run, warn } = store;
  const { cwd, startedIn, home } = backendOf(run).tree?.folders ?? {};
  const inClone = (below: string | undefined): string | undefined =>
    root === undefined || below === undefined ? undefined : join(root, below);
  const here = inClone(cwd) ?? (existsSync(cwdOf(run)) ? cwdOf(run) : join(folder, "work"));
  const folders = { cwd: here, startedIn: inClone(startedIn) ?? here, home: inClone(home) ?? wfeHome() };
  // They may hold no tracked file.
  for (const each of Object.values(folders)) makePrivateFolder(each);
  const baseline = root === undefined ? undefined : run.baseline && { ...run.baseline, root };
  return { path, run: { ...run, ...folders, baseline }, warn, personaHome: join(runFolder(path), PERSONAS) };
}

/** Gives `work` a clone of its own with the run's tree as it is now, if the run has one. */
export function withCheckout<T>(
  { link, premises }: { link: TemporalConnection; premises: WorkerDir },
  replica: Replica,
  work: (context: RunContext, checkout?: Checkout) => Promise<T>,
): Promise<T> {
  const [{ tree }, remote] = [backendOf(replica.store.run), link.remoteOf(replica.locator)];
  if (!tree || !remote) return work(placeOf(replica));
  return premises.withClone(remote.url, async (clone) => {
    await clone.checkOut(remote, tree.tip, tree.branch);
    return work(placeOf(replica, clone.root), { clone, remote, tip: tree.tip });
  });
}
