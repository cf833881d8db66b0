import { existsSync } from "node:fs";
import { MAX_DIFF_BYTES } from "../core/limits.ts";
import type { Baseline } from "../core/machine.ts";
import type { Run } from "../core/run.ts";
import { baselineContextOf } from "../store/context.ts";
import { readRun } from "../store/read.ts";
import { branchOf } from "../views/run.ts";
import type { RunDiffView } from "./shapes.ts";

/** `MAX_DIFF_BYTES` is applied to characters, which take up to four bytes each. */
const MAX_BYTES = 4 * MAX_DIFF_BYTES;

async function diffOfBranch({ repository, branch }: NonNullable<Run["worktree"]>, start: Baseline): Promise<string> {
  const { git, treeDiffArgs } = await import("../workspace/git.ts");
  return git({ root: repository }, treeDiffArgs(start.tree, `refs/heads/${branch}`), { most: MAX_BYTES });
}

function onBranch(run: Run, diff: string | null): RunDiffView {
  const cut = `\n[wfe: this diff is cut to ${MAX_DIFF_BYTES / 1000} KB. The branch has the rest.]`;
  return {
    diff: diff && diff.length > MAX_DIFF_BYTES ? diff.slice(0, MAX_DIFF_BYTES) + cut : diff,
    branch: branchOf(run)?.branch,
  };
}

/** `run.diff`; or, where the run has no working tree on this machine, what its branch holds. */
export async function changesOf(path: string): Promise<RunDiffView> {
  const run = readRun(path);
  if (run.authority)
    return onBranch(run, await (await import("../drivers/temporal/changes.ts")).diffOnRemote(path, run, MAX_BYTES));
  const site = baselineContextOf(path, run);
  if (!site) return { diff: null };
  if (run.worktree && !existsSync(run.worktree.root))
    return onBranch(run, await diffOfBranch(run.worktree, site.baseline));
  return { diff: await (await import("../workspace/changes.ts")).diffSince(site) };
}
