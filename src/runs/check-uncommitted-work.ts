// A worktree is made from a commit, so the user's uncommitted work is not in it. They hear of that before a step is paid for.

import { dirname } from "node:path";
import type { Run } from "../core/run.ts";
import { expressionsIn } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import type { RunContext } from "../store/run-context.ts";
import { findRepository, pathBelow } from "../workspace/find-repository.ts";
import { readStatus } from "../workspace/git-status.ts";

/** The empty input in whose place the template takes the uncommitted work, as in `scope | default: run.dirty`. */
const inputThatDefaultsToWork = ({ workflow, inputs }: Run): string | undefined =>
  expressionsIn(workflow)
    .flatMap(({ source }) => /^\s*(?:inputs\.)?([^\s|]+)\s*\|\s*default:\s*run\.dirty\b/.exec(source)?.[1] ?? [])
    .find((name) => workflow.inputs.some((input) => input.name === name) && !inputs[name]);

/** Warns that the work stays behind. Throws if it is what the run is about. */
export async function checkUncommittedWork({ path, run, warn }: RunContext, cwd: string): Promise<void> {
  const root = findRepository(cwd)?.root;
  const status = root ? await readStatus({ root }, pathBelow(root, dirname(path))) : undefined;
  if (!status?.head || status.entries.length === 0) return;
  const { entries } = status;
  const names = entries.slice(0, 3).map((entry) => oneLine(entry.path, 60));
  const list = [...names, ...(entries.length > names.length ? ["…"] : [])].join(", ");
  const input = inputThatDefaultsToWork(run);
  if (input !== undefined) {
    throw new WfeError(
      "uncommitted-work",
      words(
        `Without ${input}=…, ${run.template} works on your uncommitted changes (${list}), and a tree of its own would not have them.`,
        `未给出 ${input}=… 时，${run.template} 处理的是你未提交的改动（${list}），而独立的工作树中不会有它们。`,
      ),
      words(
        `Commit them, give ${input}=…, or run it in your own tree, without --worktree.`,
        `请先提交它们、给出 ${input}=…，或去掉 --worktree，直接在你的工作区中运行。`,
      ),
    );
  }
  warn(
    words(
      `The run's tree is made from your last commit, without your uncommitted changes (${list}).`,
      `此运行的工作树基于你最近的提交，不含你未提交的改动（${list}）。`,
    ),
  );
}
