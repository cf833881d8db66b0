// What the run's page shows of a run's changes. All of it needs git, so the page asks only when the run has changed.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { evidenceOf } from "../core/evidence.ts";
import type { Run } from "../core/run.ts";
import { diffOfRun, summaryOfRun } from "../runs/run-changes.ts";
import { readRun } from "../store/load-run.ts";
import { hasObject } from "../workspace/git.ts";
import type { RunDiffView, RunSummaryResponse } from "./api-types.ts";

const isBranchGone = async ({ worktree }: Run): Promise<boolean> =>
  worktree !== undefined && !(await hasObject({ root: worktree.repository }, `refs/heads/${worktree.branch}`));

/** A run's worktree is removed just after it completes, which is when the page asks. The second try reads the user's repository. */
async function despiteRemoval<T>({ worktree }: Run, read: () => Promise<T>): Promise<T> {
  const hasTree = (): boolean => worktree !== undefined && existsSync(join(worktree.root, ".git"));
  const hadTree = hasTree();
  try {
    return await read();
  } catch (error) {
    if (!hadTree || hasTree()) throw error;
    return read();
  }
}

export async function summaryView(path: string): Promise<RunSummaryResponse> {
  const run = readRun(path);
  const summary = await despiteRemoval(run, () => summaryOfRun(path, run));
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
  const run = readRun(path);
  return despiteRemoval(run, () => diffOfRun(path, run, { serial, paths }));
}
