// Opens the repository of a run's baseline, and tells whether its tree has changed since an earlier look.
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import type { BaselineContext } from "./baseline.ts";
import { repositoryAt } from "./find-repository.ts";
import { hasObject } from "./git.ts";
import type { GitStatus } from "./git-status.ts";
import { emptyTree, openWorkspace, type RunGitContext } from "./run-objects.ts";
import { readTreeStatus, snapshot } from "./snapshot.ts";
import { diffTrees } from "./tree-diff.ts";

/** Opens the repository that the run works in, and reads its status. Throws if the repository is gone. */
export async function openRepository(
  context: BaselineContext,
): Promise<{ workspace: RunGitContext; status: GitStatus }> {
  const { root } = context.baseline;
  const repository = repositoryAt(root);
  const workspace = repository && openWorkspace(repository, context);
  const status = workspace && (await readTreeStatus(workspace));
  if (workspace && status) return { workspace, status };
  throw repositoryGone(root);
}

export function repositoryGone(root: string): WfeError {
  return new WfeError(
    "repository-gone",
    words(
      `The run works in ${root}, where git finds no repository now.`,
      `此运行的工作目录 ${root} 已不是可用的 git 仓库。`,
    ),
    words(
      "If it has moved: wfe resume <run> --cwd <new folder>. Otherwise put it back, or start a new run.",
      "如果它已移动：wfe resume <运行> --cwd <新目录>；否则请把它放回原处，或重新开始一次运行。",
    ),
  );
}

/** The commit at which the run began, or the empty tree. Throws if the repository lacks that commit. */
export async function baseOf(workspace: RunGitContext, head: string | null): Promise<string> {
  if (head === null) return emptyTree(workspace);
  if (await hasObject(workspace, head)) return head;
  throw new WfeError(
    "base-gone",
    words(
      `The run began at commit ${head}, which ${workspace.root} does not have.`,
      `此运行始于提交 ${head}，但 ${workspace.root} 中没有这个提交。`,
    ),
    words("Fetch that commit, or start a new run.", "请取回（fetch）该提交，或重新开始一次运行。"),
  );
}

/** Identifies HEAD and the working files as they are now, for `changedSince`. Parallel steps may call it at once. */
export async function fingerprint(context: BaselineContext): Promise<string> {
  const { workspace, status } = await openRepository(context);
  return `${status.head} ${await snapshot(workspace, status)}`;
}

/** The files that differ from a fingerprint; `HEAD` comes first if that has moved. */
export async function changedSince(context: BaselineContext, earlier: string): Promise<string[]> {
  const [earlierHead, earlierTree = ""] = earlier.split(" ");
  const { workspace, status } = await openRepository(context);
  const files = await diffTrees(workspace, earlierTree, await snapshot(workspace, status));
  return [...(earlierHead === String(status.head) ? [] : ["HEAD"]), ...files.keys()];
}
