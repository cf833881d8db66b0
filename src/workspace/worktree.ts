// The git branch and worktree that `--worktree` gives a run.
import { existsSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Run } from "../core/run.ts";
import { dataFolder } from "../files/paths.ts";
import { makePrivateFolder } from "../files/write.ts";
import { shellWord } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { systemCode, WfeError } from "../messages/wfe-error.ts";
import { findRepository, pathBelow, repositoryAt } from "./find-repository.ts";
import { git, gitFailed, hasObject, tryGit } from "./git.ts";
import { readStatus } from "./git-status.ts";

/** `cwd` is the same subfolder of `root` as the one that the run was started in; `repository` is the user's own tree. */
type RunWorktree = NonNullable<Run["worktree"]>;

/** Worktrees lie outside the project and `<home>`, where a notes app, test runner or sync would see files twice. */
function worktreesFolder(): string {
  const folder = join(dataFolder(), "worktrees");
  makePrivateFolder(folder);
  // Some people keep their whole home folder in git.
  if (!existsSync(join(folder, ".gitignore"))) writeFileSync(join(folder, ".gitignore"), "*\n");
  return realpathSync(folder);
}

/** Makes a name valid for a branch and a folder. It keeps the end, because a run's name ends in its timestamp. */
export const safeName = (name: string): string =>
  [...name.replace(/[^\p{L}\p{N}_]+/gu, "-")].slice(-48).join("").replace(/^-|-$/g, "") || "run";

const numbered = (name: string, number: number): string => (number === 1 ? name : `${name}-${number}`);

async function claimBranch(root: string, name: string, head: string): Promise<string> {
  for (let number = 1; ; number++) {
    const branch = `wfe/${numbered(name, number)}`;
    // The empty old value makes git refuse a branch that exists.
    const result = await tryGit({ root }, ["update-ref", `refs/heads/${branch}`, head, ""]);
    if (result.status === 0) return branch;
    if (!(await hasObject({ root }, `refs/heads/${branch}`))) throw gitFailed({ root }, "branch", result);
  }
}

function claimFolder(name: string): string {
  const parent = worktreesFolder();
  for (let number = 1; ; number++) {
    const folder = join(parent, numbered(name, number));
    try {
      mkdirSync(folder);
      return folder;
    } catch (error) {
      if (systemCode(error) !== "EEXIST") throw error;
    }
  }
}

/** Runs `git worktree`, and retries if it fails on a record that a parallel git process is writing or removing. */
async function gitWorktree(repository: string, args: string[]): ReturnType<typeof tryGit> {
  for (let tries = 1; ; tries++) {
    const result = await tryGit({ root: repository }, ["worktree", ...args]);
    if (result.status === 0 || tries === 6 || !/\.git\/worktrees|commondir/.test(result.stderr)) return result;
    await sleep(tries * 50);
  }
}

async function checkOut({ repository, root, branch }: RunWorktree): Promise<void> {
  const result = await gitWorktree(repository, ["add", "--quiet", root, branch]);
  if (result.status !== 0) throw gitFailed({ root: repository }, "worktree add", result);
}

/** Makes the branch `wfe/<run>` at HEAD, and a tree for it. The user's uncommitted work is not in it. */
export async function addWorktree(cwd: string, runName: string): Promise<RunWorktree> {
  const repository = findRepository(cwd)?.root;
  const head = repository && (await readStatus({ root: repository }))?.head;
  if (!repository || !head) {
    throw new WfeError(
      "no-commit",
      words(
        `--worktree needs a git repository with a commit, and ${cwd} is in none.`,
        `--worktree 需要一个已有提交的 git 仓库，而 ${cwd} 不在这样的仓库中。`,
      ),
      words("Make a first commit there, or run without --worktree.", "请先在那里提交一次，或去掉 --worktree。"),
    );
  }
  const name = safeName(runName);
  const branch = await claimBranch(repository, name, head);
  try {
    const root = claimFolder(`${safeName(basename(repository)).slice(0, 24)}-${name}`);
    const worktree = { cwd: join(root, pathBelow(repository, cwd) ?? ""), root, branch, repository };
    await checkOut(worktree);
    // Git does not create the run's subfolder if no tracked file is in it.
    mkdirSync(worktree.cwd, { recursive: true });
    return worktree;
  } catch (error) {
    await tryGit({ root: repository }, ["update-ref", "-d", `refs/heads/${branch}`, head]);
    throw error;
  }
}

/** Checks the run's branch out again if its worktree was deleted. */
export async function restoreWorktree(worktree: RunWorktree): Promise<void> {
  const { repository, root, branch } = worktree;
  if (!repositoryAt(root)) {
    if (!(await hasObject({ root: repository }, `refs/heads/${branch}`))) {
      const command = `git -C ${shellWord(repository)} branch ${shellWord(branch)} <commit>`;
      throw new WfeError(
        "worktree-gone",
        words(
          `The run's tree ${root} is gone, and ${repository} has no branch ${branch} to make it from.`,
          `此运行的工作树 ${root} 已不存在，${repository} 中也没有可用来重建它的分支 ${branch}。`,
        ),
        words(
          `Make the branch again (${command}), or start a new run.`,
          `请重建该分支（${command}），或重新开始一次运行。`,
        ),
      );
    }
    // Git still lists a worktree that was deleted by hand. `worktree prune` would drop the user's missing ones too.
    if (!existsSync(root)) await gitWorktree(repository, ["remove", root]);
    await checkOut(worktree);
  }
  mkdirSync(worktree.cwd, { recursive: true });
}

/** Removes the worktree unless it holds work that no branch has, and returns whether it is gone. The branch stays. */
export async function removeWorktree({ repository, root }: RunWorktree): Promise<boolean> {
  if (repositoryAt(root)) {
    const branches = await git({ root }, ["for-each-ref", "--count=1", "--contains=HEAD", "refs/heads"]);
    if (branches === "") return false;
  }
  // Without --force, git refuses a tree with changed or untracked files.
  await gitWorktree(repository, ["remove", root]);
  return !existsSync(root);
}
