// Who changed what in a run on Temporal, read from the remote. The work is never in the user's tree.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { historyUpTo } from "../../changes/history-up-to-now.ts";
import { type RunWork, workOfHistory } from "../../changes/run-work.ts";
import type { Run } from "../../core/run.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { ensureRunFolder } from "../../store/create-run-folders.ts";
import { repositoryAt } from "../../workspace/find-repository.ts";
import { GitRemote, hasAllObjects, openBareRepository } from "../../workspace/remote.ts";
import { checkpointOfTree, statesOfRun } from "./checkpoints.ts";
import { backendOf } from "./protocol.ts";

const dataGone = (url: string, workflowId: string, branch: string): WfeError =>
  new WfeError(
    "run-data-gone",
    words(
      `${url} no longer holds the run's data under refs/wfe/${workflowId}/.`,
      `${url} 的 refs/wfe/${workflowId}/ 下已没有此运行的数据。`,
    ),
    words(`Its work is on the branch ${branch} there.`, `它的成果在那里的分支 ${branch} 上。`),
  );

/** The remote with a cache in the run's folder. What the user's repository has need not be fetched into it. */
async function remoteOfUser(path: string, run: Run, url: string, root: string): Promise<GitRemote> {
  const cache = openBareRepository(join(ensureRunFolder(path), "trees.git"));
  const objects = repositoryAt(run.worktree?.repository ?? root)?.objects;
  const alternates = join(cache.workspace.objects, "info", "alternates");
  await cache.mutex.runExclusive(
    async () => objects && !existsSync(alternates) && writeFileSync(alternates, `${objects}\n`),
  );
  return new GitRemote(url, backendOf(run).workflowId, cache);
}

/** The remote, once its cache holds the run's checkpoints. Undefined outside git. A worker gives its own `remote`. */
export async function fetchRunTrees(path: string, run: Run, remote?: GitRemote): Promise<GitRemote | undefined> {
  const { tree, remote: url, workflowId } = backendOf(run);
  if (!tree || url === undefined || !run.baseline) return undefined;
  remote ??= await remoteOfUser(path, run, url, run.baseline.root);
  const [{ workspace }, states] = [remote.cache, statesOfRun(run)];
  if (!(await hasAllObjects(workspace, states))) {
    await remote.fetchTreeStates(states);
    if (!(await hasAllObjects(workspace, [tree.tip]))) throw dataGone(url, workflowId, tree.branch);
  }
  return remote;
}

/** The work up to the last merge that this machine knows of. Undefined outside git. */
export async function remoteWork(path: string, run: Run, own?: GitRemote): Promise<RunWork | undefined> {
  const [remote, { tree }] = [await fetchRunTrees(path, run, own), backendOf(run)];
  if (!remote || !tree || !run.baseline) return undefined;
  return workOfHistory({ path, run }, remote.cache.workspace, run.baseline, historyUpTo(run, checkpointOfTree(tree)));
}
