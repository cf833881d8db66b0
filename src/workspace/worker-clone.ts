// A Temporal worker's working tree: checked out before a step, and read back after it. It borrows the cache's objects.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { makePrivateFolder } from "../files/write.ts";
import { git, gitFailed, tryGit } from "./git.ts";
import type { GitRemote } from "./remote.ts";
import { copyIndex } from "./run-objects.ts";
import { commitTree, isSameTreeState, type TreeState } from "./tree-state.ts";

/** The entries of `.git` that survive a checkout. The rest was left by an earlier step: branches, locks, a rebase. */
const KEPT = ["index", "objects"];

export class WorkerClone {
  readonly root: string;
  /** The state that the files are known to be in. Unset while a step may be changing them. */
  #known: { state: TreeState; branch: string } | undefined;
  #branch = "";

  constructor(root: string) {
    this.root = root;
  }

  /** Files that git ignores stay, so that installed dependencies serve the next step too. */
  async checkOut(remote: GitRemote, state: TreeState, branch: string): Promise<void> {
    const known = this.#known;
    [this.#known, this.#branch] = [undefined, branch];
    if (known?.branch === branch && isSameTreeState(known.state, state)) return;
    await remote.fetchTreeStates([state]);
    const folder = join(this.root, ".git");
    makePrivateFolder(folder);
    for (const name of readdirSync(folder)) if (!KEPT.includes(name)) rmSync(join(folder, name), { recursive: true });
    await git(this, ["init", "--quiet", "--template=", `--initial-branch=${branch}`]);
    writeFileSync(join(folder, "objects", "info", "alternates"), `${remote.cache.workspace.objects}\n`);
    await git(this, ["remote", "add", "--", "origin", remote.url]);
    await git(this, ["update-ref", "HEAD", state.head]);
    await git(this, ["read-tree", "--reset", "-u", state.tree]);
    await git(this, ["clean", "-ffdq"]);
    if (state.index !== state.tree) await git(this, ["read-tree", "--reset", state.index]);
  }

  /** Pushes the present state of the files and returns it. Undefined if nothing has changed since `from`. */
  async checkIn(remote: GitRemote, from: TreeState): Promise<TreeState | undefined> {
    const state = await this.#read(from);
    if (isSameTreeState(state, from)) return undefined;
    const { cache } = remote;
    const commit = await commitTree(this, state.tree, [await commitTree(this, state.index, [state.head])]);
    const target = `+${commit}:refs/clones/${basename(this.root)}`;
    await cache.mutex.runExclusive(() => git(this, ["push", "--quiet", "--", cache.workspace.root, target]));
    await remote.pushTreeState(state);
    return state;
  }

  /** Records that the files are still as `checkIn` found them, so that the next step can skip its checkout. */
  markUnchanged(state: TreeState): void {
    this.#known = { state, branch: this.#branch };
  }

  async #read(from: TreeState): Promise<TreeState> {
    const copy = join(this.root, ".git", "wfe-index");
    copyIndex(join(this.root, ".git", "index"), copy);
    const context = { root: this.root, env: { GIT_DIR: join(this.root, ".git"), GIT_INDEX_FILE: copy } };
    const head = await git(context, ["rev-parse", "--verify", "HEAD"]);
    // `write-tree` fails on an index with unresolved conflicts. The earlier index is kept in that case.
    const staged = await tryGit(context, ["write-tree"]);
    const added = await tryGit(context, ["add", "--all", "--ignore-errors"]);
    // Status 1 means that git skipped what it cannot store, such as a nested repository without a commit.
    if (added.status > 1) throw gitFailed(context, "add", added);
    const tree = await git(context, ["write-tree"]);
    return { head, index: staged.status === 0 ? staged.stdout.toString().trim() : from.index, tree };
  }
}
