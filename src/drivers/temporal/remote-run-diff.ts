// What a run on Temporal has changed. Its work is on the remote, and never in the user's own tree.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Run } from "../../core/run.ts";
import { ensureRunFolder } from "../../store/create-run-folders.ts";
import { repositoryAt } from "../../workspace/find-repository.ts";
import { git, treeDiffArgs } from "../../workspace/git.ts";
import { GitRemote, openBareRepository } from "../../workspace/remote.ts";
import { backendOf } from "./protocol.ts";

/** The diff from the run's start to its last known tree, cut after about `maxBytes`. Null for a run outside git. */
export async function diffOnRemote(path: string, run: Run, maxBytes: number): Promise<string | null> {
  const { tree, remote: url, workflowId } = backendOf(run);
  if (!tree || url === undefined || !run.baseline) return null;
  const cache = openBareRepository(join(ensureRunFolder(path), "trees.git"));
  // What the user's repository has need not be fetched again.
  const objects = repositoryAt(run.baseline.root)?.objects;
  const alternates = join(cache.workspace.objects, "info", "alternates");
  await cache.mutex.runExclusive(
    async () => objects && !existsSync(alternates) && writeFileSync(alternates, `${objects}\n`),
  );
  await new GitRemote(url, workflowId, cache).fetchTreeStates([tree.tip]);
  return git(cache.workspace, treeDiffArgs(run.baseline.tree, tree.tip.tree), { maxBytes });
}
