// A working tree that is set to a tip for one step, and read back afterwards. It borrows the objects of a cache.
import { copyFileSync, readdirSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { makePrivateFolder } from "../files/write.ts";
import { askGit, git, gitFailed } from "./git.ts";
import type { Remote } from "./remote.ts";
import { commitTree, isSameTreeState, type TreeState } from "./tree-state.ts";

/** All else in `.git` is what an earlier step left: branches, settings, locks, a rebase under way. */
const KEPT = ["index", "objects"];

export class Clone {
  readonly root: string;
  /** What the files were found to be when they were last read, unless a step has been at them since. */
  #holds: { tip: TreeState; branch: string } | undefined;
  #branch = "";

  constructor(root: string) {
    this.root = root;
  }

  /** Files that git ignores stay, so that installed dependencies serve the next step too. */
  async checkOut(remote: Remote, tip: TreeState, branch: string): Promise<void> {
    const held = this.#holds;
    [this.#holds, this.#branch] = [undefined, branch];
    if (held?.branch === branch && isSameTreeState(held.tip, tip)) return;
    await remote.fetchTips([tip]);
    const folder = join(this.root, ".git");
    makePrivateFolder(folder);
    for (const name of readdirSync(folder)) if (!KEPT.includes(name)) rmSync(join(folder, name), { recursive: true });
    await git(this, ["init", "--quiet", "--template=", `--initial-branch=${branch}`]);
    writeFileSync(join(folder, "objects", "info", "alternates"), `${remote.cache.workspace.objects}\n`);
    await git(this, ["remote", "add", "--", "origin", remote.url]);
    await git(this, ["update-ref", "HEAD", tip.head]);
    await git(this, ["read-tree", "--reset", "-u", tip.tree]);
    await git(this, ["clean", "-ffdq"]);
    if (tip.index !== tip.tree) await git(this, ["read-tree", "--reset", tip.index]);
  }

  /** Gives the tip that the files are now, once the remote has it; undefined if that is still `from`. */
  async checkIn(remote: Remote, from: TreeState): Promise<TreeState | undefined> {
    const tip = await this.#read(from);
    if (isSameTreeState(tip, from)) return undefined;
    const { workspace, lane } = remote.cache;
    const commit = await commitTree(this, tip.tree, [await commitTree(this, tip.index, [tip.head])]);
    const target = `+${commit}:refs/clones/${basename(this.root)}`;
    await lane.take(() => git(this, ["push", "--quiet", "--", workspace.root, target]));
    await remote.sendTip(tip);
    return tip;
  }

  /** Says that the files are still as `checkIn` found them, which spares the next step a checkout. */
  leave(tip: TreeState): void {
    this.#holds = { tip, branch: this.#branch };
  }

  async #read(from: TreeState): Promise<TreeState> {
    const [index, copy] = [join(this.root, ".git", "index"), join(this.root, ".git", "wfe-index")];
    const { atime, mtimeMs } = statSync(index);
    copyFileSync(index, copy);
    // Git trusts the recorded times only of files older than the index, so the copy must not look newer.
    utimesSync(copy, atime, Math.max(1, Math.floor(mtimeMs / 1000)));
    const place = { root: this.root, env: { GIT_DIR: join(this.root, ".git"), GIT_INDEX_FILE: copy } };
    const head = await git(place, ["rev-parse", "--verify", "HEAD"]);
    // An index with unresolved conflicts is no tree.
    const staged = await askGit(place, ["write-tree"]);
    const added = await askGit(place, ["add", "--all", "--ignore-errors"]);
    // Status 1: it passed over what git cannot hold, such as a nested repository without a commit.
    if (added.status > 1) throw gitFailed(this, "add", added);
    const tree = await git(place, ["write-tree"]);
    return { head, index: staged.status === 0 ? staged.stdout.toString().trim() : from.index, tree };
  }
}
