import type { Baseline } from "../core/machine.ts";
import { findRepository, pathBelow } from "./repository.ts";
import type { Folders } from "./snapshot.ts";

/** All that is needed to compare a run's working tree with its start. */
export interface BaselineContext extends Folders {
  baseline: Baseline;
  /** The top folder of another clone of the same history, where the run works there and not in `baseline.root`. */
  clone?: string;
}

/** Records the working tree that holds `cwd`. Undefined outside git, and where git is not installed. */
export async function takeBaseline(cwd: string, folders: Folders): Promise<Baseline | undefined> {
  const repository = findRepository(cwd);
  if (!repository) return undefined;
  const { root } = repository;
  const { listDirty, readStatus } = await import("./status.ts");
  const status = await readStatus(repository, pathBelow(root, folders.runsFolder));
  if (!status) return undefined;
  const { head, entries } = status;
  if (head && entries.length === 0) return { root, head, tree: head, dirty: [] };

  const { openWorkspace, preserve, snapshot, snapshotStaged } = await import("./snapshot.ts");
  const workspace = openWorkspace(repository, folders);
  const [tree, staged] = await Promise.all([snapshot(workspace, status), snapshotStaged(workspace, status)]);
  await preserve(workspace, staged ? [tree, staged] : [tree], head);
  return { root, head, tree, dirty: await listDirty(repository, status), ...(staged && { staged }) };
}
