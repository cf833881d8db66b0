// A git remote as the storage that a run's machines share. Each process pushes only to its own refs under
// refs/wfe/<run>/, so pushes never race, and a run adds only a few refs however many steps it has.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../files/write.ts";
import { askGit, type GitContext, git, gitFailed, hasObject } from "./git.ts";
import { Mutex } from "./mutex.ts";
import type { GitWorkspace } from "./snapshot.ts";
import { commitTree, type TreeState } from "./tree-state.ts";

/** Git must not prompt for a password, and must give up on a transfer that stalls. */
const NON_INTERACTIVE_ENV = { GIT_TERMINAL_PROMPT: "0", GIT_HTTP_LOW_SPEED_LIMIT: "1", GIT_HTTP_LOW_SPEED_TIME: "120" };

/** Logs and other single files have refs apart from working trees, so reading one does not fetch the project. */
type RemoteRefKind = "files" | "trees";

/** A local bare repository through which a machine pushes and fetches. The mutex serialises its git commands. */
export interface Cache {
  workspace: GitWorkspace;
  lane: Mutex;
}

/** Opens the bare repository in `root`, and creates it if it is missing. */
export function openCache(root: string): Cache {
  const objects = join(root, "objects");
  const repository = { root, objects, index: join(root, "index") };
  const workspace = { root, objects, repository, runsPath: undefined, env: { ...NON_INTERACTIVE_ENV, GIT_DIR: root } };
  const mutex = new Mutex();
  const init = async (): Promise<void> => {
    makePrivateFolder(root);
    await git({ root }, ["init", "--quiet", "--bare", "--template="]);
    // With these, a killed fetch leaves a whole pack or nothing, and `git gc` never runs in the background.
    await git(workspace, ["config", "fetch.unpackLimit", "1"]);
    await git(workspace, ["config", "gc.autoDetach", "false"]);
  };
  // A failure can be ignored here: the next git command fails too, and reports the cause.
  if (!existsSync(objects)) mutex.take(init).catch(() => {});
  return { workspace, lane: mutex };
}

async function hasAll(context: GitContext, ids: string[]): Promise<boolean> {
  return !(await git(context, ["cat-file", "--batch-check"], { input: `${ids.join("\n")}\n` })).includes("missing");
}

export class Remote {
  readonly url: string;
  readonly cache: Cache;
  readonly #refs: string;
  readonly #writer = randomUUID();
  readonly #pushed = new Map<RemoteRefKind, string>();
  #hasFetchedTrees = false;

  constructor(url: string, run: string, cache: Cache) {
    this.url = url;
    this.cache = cache;
    this.#refs = `refs/wfe/${run}`;
  }

  /** Pushes the files as blobs, and returns their object ids. */
  sendFiles(files: Buffer[]): Promise<string[]> {
    return this.#exclusive(async (workspace) => {
      const ids: string[] = [];
      for (const input of files) ids.push(await git(workspace, ["hash-object", "-w", "--stdin"], { input }));
      const input = [...new Set(ids)].map((id) => `100644 blob ${id}\t${id}\n`).join("");
      await this.#pushOnTop("files", await git(workspace, ["mktree"], { input }), []);
      return ids;
    });
  }

  fetchFile(id: string): Promise<Buffer> {
    return this.#exclusive(async (workspace) => {
      if (!(await hasObject(workspace, id))) await this.#fetch("files");
      const result = await askGit(workspace, ["cat-file", "blob", id]);
      if (result.status !== 0) throw gitFailed(workspace, "cat-file", result);
      return result.stdout;
    });
  }

  /** Pushes a working tree's state. `others` are further trees that the remote must hold. */
  sendTip({ head, index, tree }: TreeState, others: string[] = []): Promise<void> {
    return this.#exclusive(async (workspace) => {
      const parents: string[] = [];
      for (const each of new Set([index, ...others])) parents.push(await commitTree(workspace, each, [head]));
      await this.#pushOnTop("trees", tree, parents);
    });
  }

  fetchTips(states: TreeState[]): Promise<void> {
    const ids = states.flatMap(({ head, index, tree }) => [head, index, tree]);
    return this.#exclusive(async (workspace) => {
      if (!this.#hasFetchedTrees || !(await hasAll(workspace, ids))) await this.#fetch("trees");
      this.#hasFetchedTrees = true;
    });
  }

  /** Moves a remote branch from `before` (empty for a new branch) to `commit`. False if someone else moved it. */
  moveBranch(branch: string, before: string, commit: string): Promise<boolean> {
    const ref = `refs/heads/${branch}`;
    return this.#exclusive(async (workspace) => {
      const lease = `--force-with-lease=${ref}:${before}`;
      const result = await askGit(workspace, ["push", "--porcelain", lease, "--", this.url, `${commit}:${ref}`]);
      if (result.status !== 0 && !result.stdout.includes("(stale info)")) throw gitFailed(workspace, "push", result);
      return result.status === 0;
    });
  }

  #exclusive<T>(work: (workspace: GitWorkspace) => Promise<T>): Promise<T> {
    return this.cache.lane.take(() => work(this.cache.workspace));
  }

  /** Pushes a commit of `tree` on top of this writer's last one, which keeps all earlier objects reachable. */
  async #pushOnTop(kind: RemoteRefKind, tree: string, parents: string[]): Promise<void> {
    const { workspace } = this.cache;
    const last = this.#pushed.get(kind);
    const commit = await commitTree(workspace, tree, [...(last ? [last] : []), ...parents]);
    // The push is forced, because an earlier push may have arrived although it seemed to fail.
    await git(workspace, ["push", "--quiet", "--", this.url, `+${commit}:${this.#refs}/${kind}/${this.#writer}`]);
    this.#pushed.set(kind, commit);
  }

  async #fetch(kind: RemoteRefKind): Promise<void> {
    const refs = `${this.#refs}/${kind}/*`;
    await git(this.cache.workspace, ["fetch", "--quiet", "--no-tags", "--", this.url, `+${refs}:${refs}`]);
  }
}
