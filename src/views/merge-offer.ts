// Where a completed run's work is, and how to take it.
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { mergeStateOf } from "../changes/merge-branch-record.ts";
import { historyOf } from "../core/checkpoints.ts";
import { lastStateOf, runResolvedBy } from "../core/merge-run.ts";
import type { Run } from "../core/run.ts";
import { type Localized, words } from "../messages/localization.ts";
import { runArgument } from "../store/paths.ts";
import { branchOf } from "./run-status-queries.ts";

/** False too for a run that kept no checkpoints, of which nothing is known. */
function isAsItBegan(run: Run): boolean {
  const [last, { baseline }] = [historyOf(run, undefined)?.checkpoints.at(-1), run];
  return last !== undefined && last.head === baseline?.head && [last.head, baseline.tree].includes(last.tree);
}

/** Empty for a run that has no branch of its own. */
export function mergeOfferWords(path: string, run: Run): Localized[] {
  const [work, merge, resolved] = [branchOf(run), mergeStateOf(path, run), runResolvedBy(run)];
  if (resolved) {
    const other = join(dirname(path), `${resolved}.json`);
    const command = `wfe merge ${runArgument(other)}`;
    return [words(`The conflicts are resolved for: ${command}`, `冲突已解决，供此命令使用：${command}`)];
  }
  if (!work) return [];
  if (merge?.state === "merged") {
    const id = merge.commit.slice(0, 7);
    return [words(`The work is merged into ${merge.into} (${id})`, `成果已合并到 ${merge.into}（${id}）`)];
  }
  const { branch, remote } = work;
  const where = remote ? words(` of ${remote}`, ` ${remote} 的`) : words("", "");
  const command = `wfe merge ${runArgument(path)}`;
  const [root, last] = [remote ? undefined : run.worktree?.root, lastStateOf(run)];
  if (root && isAsItBegan(run)) {
    return [
      words(
        `The run left no change, so its branch ${branch} has nothing to merge`,
        `此运行没有留下任何改动，其分支 ${branch} 上没有可合并的内容`,
      ),
    ];
  }
  const uncommitted = words(
    `What is not committed is in ${root}. Commit it there before you merge.`,
    `未提交的改动在 ${root} 中，请在合并前先在那里提交。`,
  );
  return [
    words(`The work is on the branch ${branch}${where.en}`, `成果在${where.zh}分支 ${branch} 上`),
    ...(root && last?.tree !== last?.head && existsSync(root) ? [uncommitted] : []),
    words(`Merge it: ${command}`, `合并：${command}`),
  ];
}
