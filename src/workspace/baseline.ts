// A run's baseline is the state of the git working tree when the run began. Later changes are measured against it.
import type { GitBaseline } from "../core/owner-and-baseline-types.ts";
import type { WfeError } from "../messages/wfe-error.ts";
import { findRepository } from "./find-repository.ts";
import type { RunStoragePaths } from "./run-objects.ts";

/** What is needed to compare a run's working tree with its baseline. */
export interface BaselineContext extends RunStoragePaths {
  baseline: GitBaseline;
}

/** Records the working tree that holds `cwd`. Undefined outside git, and where git is unusable: `onUnusable` hears why. */
export async function takeBaseline(
  cwd: string,
  folders: RunStoragePaths,
  onUnusable?: (cause: WfeError) => void,
): Promise<GitBaseline | undefined> {
  const repository = findRepository(cwd);
  if (!repository) return undefined;
  const { openWorkspace } = await import("./run-objects.ts");
  const { isGitUnusable, listDirty } = await import("./git-status.ts");
  const { checkpointOf, readTreeStatus, rememberUntracked } = await import("./snapshot.ts");
  const { rememberStart } = await import("./tree-start.ts");
  const workspace = openWorkspace(repository, folders);
  const status = await readTreeStatus(workspace, true).catch((error: unknown) => {
    if (!isGitUnusable(error)) throw error;
    onUnusable?.(error);
  });
  if (!status) return undefined;
  rememberUntracked(workspace, status);
  rememberStart(workspace);
  const checkpoint = await checkpointOf(workspace, status);
  const isRestaged = status.entries.some(({ state }) => state === "restaged");
  const dirty = await listDirty(repository, status);
  return { root: repository.root, ...checkpoint, dirty, ...(isRestaged && { staged: checkpoint.index }) };
}
