// Maps a run's folders to this worker's, and checks the run's tree out into a clone.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { wfeHome } from "../../../files/paths.ts";
import { makePrivateFolder } from "../../../files/write.ts";
import { cwdOf, type RunContext } from "../../../store/context.ts";
import { runFolder } from "../../../store/paths.ts";
import type { GitRemote } from "../../../workspace/remote.ts";
import type { TreeState } from "../../../workspace/tree-state.ts";
import type { WorkerClone } from "../../../workspace/worker-clone.ts";
import type { TemporalConnection } from "../connection.ts";
import { backendOf } from "../protocol.ts";
import { PERSONAS } from "../run-files.ts";
import type { RunReplica } from "./replica.ts";
import type { WorkerDir } from "./worker-dir.ts";

/** A clone in which the tree state `tip` is checked out. */
export interface Checkout {
  clone: WorkerClone;
  remote: GitRemote;
  tip: TreeState;
}

/** The run with its folders in the clone at `root`; else in its `cwd` if that exists here, or in an empty folder. */
export function runContextOf({ store, folder }: RunReplica, root?: string): RunContext {
  const { path, run, warn } = store;
  const { cwd, startedIn, home } = backendOf(run).tree?.folders ?? {};
  const inClone = (below: string | undefined): string | undefined =>
    root === undefined || below === undefined ? undefined : join(root, below);
  const here = inClone(cwd) ?? (existsSync(cwdOf(run)) ? cwdOf(run) : join(folder, "work"));
  const folders = { cwd: here, startedIn: inClone(startedIn) ?? here, home: inClone(home) ?? wfeHome() };
  // Git does not check out a folder that holds no tracked file.
  for (const each of Object.values(folders)) makePrivateFolder(each);
  const baseline = root === undefined ? undefined : run.baseline && { ...run.baseline, root };
  return { path, run: { ...run, ...folders, baseline }, warn, personaHome: join(runFolder(path), PERSONAS) };
}

/** Gives `work` a clone of its own with the run's tree as it is now, if the run has one. */
export function withCheckout<T>(
  { connection, dir }: { connection: TemporalConnection; dir: WorkerDir },
  replica: RunReplica,
  work: (context: RunContext, checkout?: Checkout) => Promise<T>,
): Promise<T> {
  const [{ tree }, remote] = [backendOf(replica.store.run), connection.remoteOf(replica.locator)];
  if (!tree || !remote) return work(runContextOf(replica));
  return dir.withClone(remote.url, async (clone) => {
    await clone.checkOut(remote, tree.tip, tree.branch);
    return work(runContextOf(replica, clone.root), { clone, remote, tip: tree.tip });
  });
}
