// Git LFS keeps only a pointer in git, and uploads the file itself from a hook. The engine's pushes run no hooks.
import { type GitContext, git, tryGit } from "./git.ts";
import { importLfsContent } from "./lfs-content.ts";
import type { RunGitContext } from "./run-objects.ts";
import { commitOfState, type TreeState } from "./tree-state.ts";

/** What `git lfs install` sets. Without it, a checkout would give pointers, and a commit would hold the large file. */
export const LFS_CONFIG = `[filter "lfs"]
\tclean = git-lfs clean -- %f
\tsmudge = git-lfs smudge -- %f
\tprocess = git-lfs filter-process
\trequired = true
`;

/** With these settings, git fails rather than store a pointer to a file that nobody has uploaded. */
export const REFUSE_LFS_FILES = ["filter.lfs.process=", "filter.lfs.clean=false"];

const usesLfs = async (context: GitContext, tree: string): Promise<boolean> =>
  (await tryGit(context, ["grep", "-qF", "filter=lfs", tree, "--", ":(glob)**/.gitattributes"])).status === 0;

/** Uploads the LFS files of a state and its history, apart from those of `from`, which the remote already has. */
export async function pushLfsFiles(
  workspace: RunGitContext,
  url: string,
  state: TreeState,
  from?: TreeState,
): Promise<void> {
  if (!(await usesLfs(workspace, state.tree))) return;
  const commit = await commitOfState(workspace, state);
  const sent = from && (await commitOfState(workspace, from));
  await importLfsContent(workspace, [commit, `^${state.head}`]);
  // A user's clone need not have downloaded the old versions of its files.
  const settings = [`remote.wfe.url=${url}`, "lfs.locksverify=false", `lfs.allowIncompletePush=${sent === undefined}`];
  const input = `${commit} ${commit} refs/wfe/lfs ${sent ?? "0".repeat(commit.length)}\n`;
  await git(workspace, ["lfs", "pre-push", "wfe", url], { input, settings });
}
