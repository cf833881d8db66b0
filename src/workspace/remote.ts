// A git remote as the store that a run's machines share. Each writer extends refs of its own under refs/wfe/<run>/, so
// writers never race, and a run adds only a few refs however many steps it has.
import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../files/write.ts";
import { askGit, type GitContext, git, gitFailed } from "./git.ts";
import { Mutex } from "./mutex.ts";
import type { Workspace } from "./snapshot.ts";
import { commitTree, type TreeState } from "./tree-state.ts";

/** Nobody is there to type a password, and a transfer that stalls must end. */
const UNATTENDED = { GIT_TERMINAL_PROMPT: "0", GIT_HTTP_LOW_SPEED_LIMIT: "1", GIT_HTTP_LOW_SPEED_TIME: "120" };

/** Files have refs apart from trees, so that reading a log does not fetch the project. */
type RefKind = "files" | "trees";

/** A repository from which a remote is reached. */
export interface Cache {
  workspace: Workspace;
  lane: Mutex;
}

/** A bare repository in `root`, made if it is not there. */
export function openCache(root: string): Cache {
  const objects = join(root, "objects");
  const repository = { root, objects, index: join(root, "index") };
  const workspace = { root, objects, repository, hidden: undefined, env: { ...UNATTENDED, GIT_DIR: root } };
  const lane = new Mutex();
  const init = async (): Promise<void> => {
    makePrivateFolder(root);
    await git({ root }, ["init", "--quiet", "--bare", "--template="]);
    // A fetch that is killed then leaves a whole pack or nothing, and no collector runs behind our back.
    await git(workspace, ["config", "fetch.unpackLimit", "1"]);
    await git(workspace, ["config", "gc.autoDetach", "false"]);
  };
  // If this fails, so does the next command, and says why.
  if (!existsSync(objects)) lane.take(init).catch(() => {});
  return { workspace, lane };
}

async function hasAll(context: GitContext, ids: string[]): Promise<boolean> {
  return !(await git(context, ["cat-file", "--batch-check"], { input: `${ids.join("\n")}\n` })).includes("missing");
}

export class Remote {
  readonly url: string;
  readonly cache: Cache;
  readonly #refs: string;
  readonly #writer = randomUUID();
  readonly #pushed = new Map<RefKind, string>();
  #hasFetchedTrees = false;

  constructor(url: string, run: string, cache: Cache) {
    this.url = url;
    this.cache = cache;
    this.#refs = `refs/wfe/${run}`;
  }

  /** Gives their ids, once the remote has them. */
  sendFiles(files: Buffer[]): Promise<string[]> {
    const { workspace, lane } = this.cache;
    return lane.take(async () => {
      const ids: string[] = [];
      for (const input of files) ids.push(await git(workspace, ["hash-object", "-w", "--stdin"], { input }));
      const input = [...new Set(ids)].map((id) => `100644 blob ${id}\t${id}\n`).join("");
      await this.#extend("files", await git(workspace, ["mktree"], { input }), []);
      return ids;
    });
  }

  fetchFile(id: string): Promise<Buffer> {
    const { workspace, lane } = this.cache;
    return lane.take(async () => {
      let answer = await askGit(workspace, ["cat-file", "blob", id]);
      if (answer.status !== 0) {
        await this.#fetch("files");
        answer = await askGit(workspace, ["cat-file", "blob", id]);
      }
      if (answer.status !== 0) throw gitFailed(workspace, "cat-file", answer);
      return answer.stdout;
    });
  }

  /** `others` are further trees for the remote to hold. */
  sendTip({ head, index, tree }: TreeState, others: string[] = []): Promise<void> {
    const { workspace, lane } = this.cache;
    return lane.take(async () => {
      const parents: string[] = [];
      for (const each of new Set([index, ...others])) parents.push(await commitTree(workspace, each, [head]));
      await this.#extend("trees", tree, parents);
    });
  }

  fetchTips(tips: TreeState[]): Promise<void> {
    const { workspace, lane } = this.cache;
    const ids = tips.flatMap(({ head, index, tree }) => [head, index, tree]);
    return lane.take(async () => {
      if (!this.#hasFetchedTrees || !(await hasAll(workspace, ids))) await this.#fetch("trees");
      this.#hasFetchedTrees = true;
    });
  }

  /** Moves a branch from where it was `before` (empty: nowhere). False if someone else has moved it. */
  moveBranch(branch: string, before: string, commit: string): Promise<boolean> {
    const { workspace, lane } = this.cache;
    const ref = `refs/heads/${branch}`;
    return lane.take(async () => {
      const lease = `--force-with-lease=${ref}:${before}`;
      const answer = await askGit(workspace, ["push", "--porcelain", lease, "--", this.url, `${commit}:${ref}`]);
      if (answer.status !== 0 && !answer.stdout.includes("(stale info)")) throw gitFailed(workspace, "push", answer);
      return answer.status === 0;
    });
  }

  async #extend(kind: RefKind, tree: string, parents: string[]): Promise<void> {
    const { workspace } = this.cache;
    const last = this.#pushed.get(kind);
    const commit = await commitTree(workspace, tree, [...(last ? [last] : []), ...parents]);
    // Forced, for an earlier push may have arrived although it seemed to fail.
    await git(workspace, ["push", "--quiet", "--", this.url, `+${commit}:${this.#refs}/${kind}/${this.#writer}`]);
    this.#pushed.set(kind, commit);
  }

  async #fetch(kind: RefKind): Promise<void> {
    const refs = `${this.#refs}/${kind}/*`;
    await git(this.cache.workspace, ["fetch", "--quiet", "--no-tags", "--", this.url, `+${refs}:${refs}`]);
  }
}
