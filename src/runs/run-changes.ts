// What a run has changed, read from this machine's checkpoints or from the remote of a run on Temporal.
import { existsSync } from "node:fs";
import { type RunWork, readRunWork } from "../changes/run-work.ts";
import { diffForBrief } from "../changes/work-variables.ts";
import { changesBy } from "../core/authorship.ts";
import type { Run } from "../core/run.ts";
import { stepFilter } from "../views/attempts-json.ts";
import { branchOf } from "../views/run-status-queries.ts";
import { localWorks, type RunWorkSummary, summaryOfWorks } from "../views/run-summary.ts";
import { shortPatchOf } from "../workspace/patch.ts";
import { diffOfRun as wholeDiff } from "./diff-and-earliest-start.ts";

/** Who changed what in the run's own repository. Undefined outside git. Throws if the repository is gone. */
export const workOfRun = (path: string, run: Run): Promise<RunWork | undefined> => readRunWork({ path, run });

const worksOfRun = (path: string, run: Run): Promise<RunWork[]> => localWorks({ path, run });

/** Undefined outside git. Throws if a repository is gone. */
export const summaryOfRun = async (path: string, run: Run): Promise<RunWorkSummary | undefined> =>
  summaryOfWorks(run, await worksOfRun(path, run));

/** `diff` is null outside git. `branch` is set if the work is on a branch that has no working tree on this machine. */
interface ShortDiff {
  diff: string | null;
  branch?: string;
}

/** The work of the run, of a step or of one attempt, as text for a page. A long diff is cut, and says so. */
export async function diffOfRun(
  path: string,
  run: Run,
  { step, serial }: { step?: string; serial?: number } = {},
): Promise<ShortDiff> {
  const [isChosen, isWhole] = [stepFilter(path, run, step), step === undefined && serial === undefined];
  if (run.authority && isWhole) return wholeDiff(path, run);
  const works = await worksOfRun(path, run);
  if (works.length === 0) return { diff: null };
  const diffs = works.map((work) => {
    const changes = changesBy(work.changes, (span) => isChosen(span.step) && (serial ?? span.serial) === span.serial);
    return isWhole ? diffForBrief(work) : shortPatchOf(work.workspace, changes);
  });
  const hasTree = run.worktree && existsSync(run.worktree.root);
  return { diff: (await Promise.all(diffs)).join(""), branch: hasTree ? undefined : branchOf(run)?.branch };
}
