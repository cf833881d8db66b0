// Facts about a run that are worked out differently for a local run and for a run on Temporal.
import { existsSync } from "node:fs";
import { MAX_DIFF_BYTES } from "../core/limits.ts";
import type { Run } from "../core/run.ts";
import { baselineContextOf } from "../store/run-context.ts";
import { branchOf } from "../views/run-status-queries.ts";

/** `branchDiff` cuts by characters, and a character takes up to four bytes. */
const MAX_FETCHED_BYTES = 4 * MAX_DIFF_BYTES;
const DAY_MS = 86_400_000;

/** `diff` is null outside git. `branch` is set if the diff is that of a branch, and not of a working tree. */
interface RunDiff {
  diff: string | null;
  branch?: string;
}

function branchDiff(run: Run, whole: string | null): RunDiff {
  const notice = `\n[wfe: this diff is cut to ${MAX_DIFF_BYTES / 1000} KB. The branch has the rest.]`;
  const diff = whole && whole.length > MAX_DIFF_BYTES ? whole.slice(0, MAX_DIFF_BYTES) + notice : whole;
  return { diff, branch: branchOf(run)?.branch };
}

/** What the run has changed: in its working tree, or on its branch if it has no working tree on this machine. */
export async function diffOfRun(path: string, run: Run): Promise<RunDiff> {
  if (run.authority) {
    const { diffOnRemote } = await import("../drivers/temporal/remote-run-diff.ts");
    return branchDiff(run, await diffOnRemote(path, run, MAX_FETCHED_BYTES));
  }
  const [context, { worktree }] = [baselineContextOf(path, run), run];
  if (!context) return { diff: null };
  if (!worktree || existsSync(worktree.root))
    return { diff: await (await import("../workspace/changes-since-baseline.ts")).diffSince(context) };
  const { git, treeDiffArgs } = await import("../workspace/git.ts");
  const args = treeDiffArgs(context.baseline.tree, `refs/heads/${worktree.branch}`);
  return branchDiff(run, await git({ root: worktree.repository }, args, { maxBytes: MAX_FETCHED_BYTES }));
}

/** The earliest time at which the step can have begun. A script may record the start only after the work is done. */
export function earliestStartOf(run: Run, step: string): number {
  const dependencyEnds = run.nodes.get(step)?.dependencies.flatMap(({ progress }) => progress.endedAt ?? []) ?? [];
  // `createdAt` has no time zone, and a Temporal worker may be in another zone than the user.
  return Math.max(Date.parse(run.createdAt) - (run.authority ? DAY_MS : 0), ...dependencyEnds);
}
