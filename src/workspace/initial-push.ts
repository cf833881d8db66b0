import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import type { BaselineContext } from "./baseline.ts";
import { openRepository } from "./changes.ts";
import { askGit, git, hasObject } from "./git.ts";
import { Mutex } from "./mutex.ts";
import { Remote } from "./remote.ts";
import { findRepository } from "./repository.ts";
import { snapshot } from "./snapshot.ts";
import type { TreeState } from "./tree-state.ts";

function noSuchRemote(name: string, folder: string): WfeError {
  return new WfeError(
    "no-remote",
    words(
      `The work travels to the workers through a git remote, and ${folder} has none named "${name}".`,
      `工作成果需经 git 远程仓库传给各 worker，但 ${folder} 没有名为「${name}」的远程仓库。`,
    ),
    words(
      "Name one that every worker can push to: --remote <name or URL>",
      "请指定一个所有 worker 都能推送的远程仓库：--remote <名称或 URL>",
    ),
  );
}

const credentialsInUrl = (): WfeError =>
  new WfeError(
    "no-remote",
    words(
      "The remote's URL holds a login, which would be stored on the server.",
      "远程仓库的 URL 中含有登录信息，它会被保存到服务器上。",
    ),
    words(
      "Give --remote the URL without it, and let git's credential helper or SSH log in on each machine.",
      "请给 --remote 不含登录信息的 URL，并在每台机器上用 git 凭据助手或 SSH 登录。",
    ),
  );

/** The URL that `--remote` stands for. Outside git there is none unless one is given. */
export async function remoteUrl(cwd: string, given: string | undefined): Promise<string | undefined> {
  const root = findRepository(cwd)?.root;
  if (!root && given === undefined) return undefined;
  const name = given ?? "origin";
  const result = root ? await askGit({ root }, ["remote", "get-url", "--push", "--", name]) : undefined;
  const isNamed = result?.status === 0;
  const url = isNamed ? result.stdout.toString().trim() : name;
  if (/^https?:\/\/[^/]*@|^\w+:\/\/[^/]*:[^/]*@/.test(url)) throw credentialsInUrl();
  if (/^[^/]+:/.test(url)) return url;
  const path = isNamed ? resolve(root ?? cwd, url) : resolve(url);
  if (!isNamed && (given === undefined || !existsSync(path))) throw noSuchRemote(name, root ?? cwd);
  return path;
}

/** Pushes the working tree and its baseline, or only HEAD, and creates the branch. The user's `.git` is untouched. */
export async function sendWorkingTree(
  context: BaselineContext,
  { url, run, branch, committedOnly }: { url: string; run: string; branch: string; committedOnly: boolean },
): Promise<TreeState> {
  const { workspace, status } = await openRepository(context);
  const { head } = status;
  if (head === null) {
    throw new WfeError(
      "no-commit",
      words(
        `${workspace.root} has no commit for the workers to start from.`,
        `${workspace.root} 还没有可供 worker 起步的提交。`,
      ),
      words("Make a first commit there.", "请先在那里提交一次。"),
    );
  }
  const treeOf = (id: string): Promise<string> => git(workspace, ["rev-parse", `${id}^{tree}`]);
  const index = await treeOf(head);
  const state = { head, index, tree: committedOnly ? index : await treeOf(await snapshot(workspace, status)) };
  const others: string[] = [];
  for (const id of committedOnly ? [] : [context.baseline.tree, context.baseline.staged])
    if (id && (await hasObject(workspace, id))) others.push(await treeOf(id));
  const remote = new Remote(url, run, { workspace, lane: new Mutex() });
  await remote.sendTip(state, others);
  await remote.moveBranch(branch, "", head);
  return state;
}
