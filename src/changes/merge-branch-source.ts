// The branch that holds a run's work, in the user's repository or on a Temporal run's remote: reading and removing it.
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { git, gitFailed, hasObject, tryGit } from "../workspace/git.ts";
import { Mutex } from "../workspace/mutex.ts";
import { GitRemote } from "../workspace/remote.ts";
import { type RunGitContext, SYNC_OBJECTS } from "../workspace/run-objects.ts";

export interface RunBranch {
  branch: string;
  /** The URL of the remote that has it. */
  remote?: string;
}

/** The dashboard and MCP have no terminal on which git could ask for a password. */
const withoutPrompts = (workspace: RunGitContext): RunGitContext => ({
  ...workspace,
  env: { ...workspace.env, GIT_TERMINAL_PROMPT: "0" },
});

async function localRef(root: string, branch: string): Promise<{ tip?: string; checkedOutIn?: string }> {
  const args = ["for-each-ref", "--format=%(objectname) %(worktreepath)", `refs/heads/${branch}`];
  const [, tip, checkedOutIn] = /^(\w+) (.*)/.exec(await git({ root }, args)) ?? [];
  return { tip, checkedOutIn };
}

/** The branch's commit, or undefined if it is gone. A remote one is fetched into the run's objects, and gets no ref. */
export async function tipOf(workspace: RunGitContext, { branch, remote }: RunBranch): Promise<string | undefined> {
  if (remote === undefined) return (await localRef(workspace.root, branch)).tip;
  const [context, ref] = [withoutPrompts(workspace), `refs/heads/${branch}`];
  const [tip] = /^\w+/.exec(await git(context, ["ls-remote", "--", remote, ref])) ?? [];
  const flags = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--no-auto-gc"];
  // With one pack, a killed fetch leaves all objects or none.
  const settings = [...SYNC_OBJECTS, "fetch.unpackLimit=1"];
  if (tip && !(await hasObject(workspace, tip)))
    await git(context, ["fetch", ...flags, "--", remote, ref], { settings });
  return tip;
}

async function deleteRef(root: string, ref: string, tip: string): Promise<void> {
  const result = await tryGit({ root }, ["update-ref", "-d", ref, tip]);
  if (result.status !== 0) throw gitFailed({ root }, "update-ref", result);
}

/** Deletes the branch if it is still at `tip`, and else throws. */
export async function deleteBranch(
  workspace: RunGitContext,
  { branch, remote }: RunBranch,
  tip: string,
): Promise<void> {
  const { root } = workspace;
  if (remote === undefined) {
    const { checkedOutIn } = await localRef(root, branch);
    if (!checkedOutIn) return deleteRef(root, `refs/heads/${branch}`, tip);
    throw new WfeError(
      "branch-in-use",
      words(`it is checked out in ${checkedOutIn}.`, `它正被检出在 ${checkedOutIn}。`),
    );
  }
  const args = ["for-each-ref", `--points-at=${tip}`, "--format=%(refname)", `refs/remotes/*/${branch}`];
  for (const ref of (await git(workspace, args)).split("\n").filter(Boolean)) await deleteRef(root, ref, tip);
  const cache = { workspace: withoutPrompts(workspace), mutex: new Mutex(), present: new Set<string>() };
  if (await new GitRemote(remote, branch, cache).moveBranch(branch, tip, "")) return;
  throw new WfeError("branch-moved", words("someone has pushed to it since.", "此后有人向它推送过。"));
}
