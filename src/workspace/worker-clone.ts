// A Temporal worker's working tree: restored before a step, and captured after it. It borrows the cache's objects.
import { appendFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Checkpoint } from "../core/checkpoints.ts";
import { makePrivateFolder } from "../files/write.ts";
import { repositoryGone } from "./changes-since-baseline.ts";
import { repositoryAt } from "./find-repository.ts";
import { git } from "./git.ts";
import { LFS_CONFIG, pushLfsFiles } from "./lfs-transfer.ts";
import type { GitRemote } from "./remote.ts";
import { openWorkspace, type RunGitContext, type RunStoragePaths } from "./run-objects.ts";
import { checkpointOf, readTreeStatus } from "./snapshot.ts";
import { commitOfStates, isSameTreeState, type TreeState, treeStateOf } from "./tree-state.ts";

/** The entries of `.git` that survive a checkout. The rest was left by an earlier step: branches, locks, a rebase. */
const KEPT = ["index", "objects", "lfs"];

/** A clone's checkpoint holds even the largest file, because the next step may run on another machine. */
export async function checkpointOfClone(workspace: RunGitContext): Promise<Checkpoint> {
  const status = await readTreeStatus(workspace);
  if (!status) throw repositoryGone(workspace.root);
  return checkpointOf(workspace, status, Infinity);
}

export class WorkerClone {
  readonly root: string;
  /** The state that the files are known to be in. Unset while a step may be changing them. */
  #known: { state: TreeState; branch: string } | undefined;
  #branch = "";

  constructor(root: string) {
    this.root = root;
  }

  /**
   * Checks out a state that the cache holds. Files that git ignores stay, so that installed dependencies serve the next
   * step too. `hooksPath` is a folder of the working tree.
   */
  async restore(remote: GitRemote, state: TreeState, branch: string, hooksPath?: string): Promise<void> {
    const known = this.#known;
    [this.#known, this.#branch] = [undefined, branch];
    if (known?.branch === branch && isSameTreeState(known.state, state)) return;
    const folder = join(this.root, ".git");
    makePrivateFolder(folder);
    for (const name of readdirSync(folder)) if (!KEPT.includes(name)) rmSync(join(folder, name), { recursive: true });
    await git(this, ["init", "--quiet", "--template=", `--initial-branch=${branch}`]);
    writeFileSync(join(folder, "objects", "info", "alternates"), `${remote.cache.workspace.objects}\n`);
    appendFileSync(join(folder, "config"), LFS_CONFIG);
    if (hooksPath !== undefined) await git(this, ["config", "--", "core.hooksPath", hooksPath]);
    await git(this, ["remote", "add", "--", "origin", remote.url]);
    await git(this, ["update-ref", "HEAD", state.head]);
    await git(this, ["read-tree", "--reset", "-u", state.tree]);
    await git(this, ["clean", "-ffdq"]);
    if (state.index !== state.tree) await git(this, ["read-tree", "--reset", state.index]);
  }

  /** Pushes the present state of the files and returns it. Undefined if nothing has changed since `from`. */
  async capture(remote: GitRemote, from: TreeState, folders: RunStoragePaths): Promise<TreeState | undefined> {
    const repository = repositoryAt(this.root);
    if (!repository) throw repositoryGone(this.root);
    const workspace = openWorkspace(repository, folders);
    const checkpoint = await checkpointOfClone(workspace);
    const state = await treeStateOf(workspace, { ...checkpoint, head: checkpoint.head ?? from.head });
    if (isSameTreeState(state, from)) return undefined;
    const { cache, url } = remote;
    await pushLfsFiles(workspace, url, state, from);
    const commit = await commitOfStates(workspace, [state]);
    const target = `+${commit}:refs/clones/${basename(this.root)}`;
    await cache.mutex.runExclusive(() => git(workspace, ["push", "--quiet", "--", cache.workspace.root, target]));
    await remote.pushTreeStates([state]);
    return state;
  }

  /** Records that the files are still as `capture` found them, so that the next step can skip its checkout. */
  markUnchanged(state: TreeState): void {
    this.#known = { state, branch: this.#branch };
  }
}
