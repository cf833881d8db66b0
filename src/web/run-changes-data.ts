// What the run's page shows of a run's changes. All of it needs git, so the page asks only when the run has changed.
import { evidenceOf } from "../core/evidence.ts";
import type { Run } from "../core/run.ts";
import { diffOfRun, summaryOfRun } from "../runs/run-changes.ts";
import { readRun } from "../store/load-run.ts";
import { hasObject } from "../workspace/git.ts";
import type { RunDiffView, RunSummaryResponse } from "./api-types.ts";

const isBranchGone = async ({ worktree }: Run): Promise<boolean> =>
  worktree !== undefined && !(await hasObject({ root: worktree.repository }, `refs/heads/${worktree.branch}`));

export async function summaryView(path: string): Promise<RunSummaryResponse> {
  const run = readRun(path);
  const summary = await summaryOfRun(path, run);
  return {
    revision: run.seq,
    summary: summary ?? null,
    evidence: evidenceOf(run, summary),
    isBranchGone: (await isBranchGone(run)) || undefined,
  };
}

/** The diff of the run or of one attempt. `file` narrows it to one file, and a renamed one needs its old name too. */
export function diffView(
  path: string,
  serial: number | undefined,
  { file, renamedFrom }: { file?: string; renamedFrom?: string },
): Promise<RunDiffView> {
  const paths = file === undefined ? undefined : [file, renamedFrom ?? file];
  return diffOfRun(path, readRun(path), { serial, paths });
}
