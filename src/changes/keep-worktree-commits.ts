// Lets the diff and the summary of a `--worktree` run outlive the run's branch.
import { historyOf } from "../core/checkpoints.ts";
import { words } from "../messages/localization.ts";
import { asWfeError } from "../messages/wfe-error.ts";
import { type RunContext, runFoldersOf } from "../store/run-context.ts";
import { keepCommits } from "../workspace/commit-origin.ts";
import { repositoryAt } from "../workspace/find-repository.ts";
import { openWorkspace } from "../workspace/run-objects.ts";

/** Call this while the worktree still exists. A failure is only a warning, since the branch has the commits. */
export async function keepWorktreeCommits({ path, run, warn }: RunContext): Promise<void> {
  const [repository, base] = [run.worktree && repositoryAt(run.worktree.root), run.baseline?.head];
  const heads = historyOf(run, undefined)?.checkpoints.flatMap(({ head }) => (head && head !== base ? head : [])) ?? [];
  if (!repository || !base || heads.length === 0) return;
  try {
    await keepCommits(openWorkspace(repository, runFoldersOf(path)), base, heads);
  } catch (error) {
    const { what } = asWfeError(error);
    warn(
      words(
        `wfe diff will need this run's branch, as its commits could not be copied: ${what.en}`,
        `未能复制此运行的提交，因此 wfe diff 需要保留它的分支：${what.zh}`,
      ),
    );
  }
}
