// A run's baseline is the state of the git working tree when the run began. Later changes are measured against it.
import type { GitBaseline } from "../core/owner-and-baseline-types.ts";
import { findRepository, pathBelow } from "./find-repository.ts";
import type { RunStoragePaths } from "./snapshot.ts";

/** What is needed to compare a run's working tree with its baseline. */
export interface BaselineContext extends RunStoragePaths {
  baseline: GitBaseline;
  /** Set if the run works in another clone of the repository, and not in `baseline.root`: that clone's root. */
  clone?: string;
}

/** Records the working tree that holds `cwd`. Undefined outside git, and where git is not installed. */
export async function takeBaseline(cwd: string, folders: RunStoragePaths): Promise<GitBaseline | undefined> {
  const repository = findRepository(cwd);
  if (!repository) return undefined;
  const { root } = repository;
  const { listDirty, readStatus } = await import("./git-status.ts");
  const status = await readStatus(repository, pathBelow(root, folders.runsFolder));
  if (!status) return undefined;
  const { head, entries } = status;
  if (head && entries.length === 0) return { root, head, tree: head, dirty: [] };

  const { openWorkspace, packSnapshot, snapshot, snapshotStaged } = await import("./snapshot.ts");
  const workspace = openWorkspace(repository, folders);
  const [tree, staged] = await Promise.all([snapshot(workspace, status), snapshotStaged(workspace, status)]);
  await packSnapshot(workspace, staged ? [tree, staged] : [tree], head);
  return { root, head, tree, dirty: await listDirty(repository, status), ...(staged && { staged }) };
}
