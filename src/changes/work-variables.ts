// The values of `run.changed` and `run.diff`, and of a step's `changed` and `diff`.
import { type AuthoredChange, changesBy, isRunsWork, netChanges, pathsOf } from "../core/authorship.ts";
import { isStepOrChild } from "../core/step-ids.ts";
import { patchNotice, SNAPSHOT_LOST, shortPatchOf } from "../workspace/patch.ts";
import type { RunAndPath } from "./open-spans.ts";
import type { RunWork } from "./run-work.ts";

const UNKNOWN_AUTHOR =
  "these files changed after an attempt was killed, so the user may have changed them and not the run";
const CORRECTED =
  "someone else, probably the user, edited these files after the run did, and this diff includes those edits";

export const changedByRun = ({ changes }: RunWork): string[] => pathsOf(changes.filter(isRunsWork));

/** The diff for a judge. It also shows the user's corrections and what a killed attempt may have changed, and says so. */
export async function diffForBrief({ workspace, changes, lostFiles }: RunWork): Promise<string> {
  const pathsBy = (who: AuthoredChange["author"]): string[] => pathsOf(changes.filter(({ author }) => author === who));
  const shown = changes.filter(({ author }) => author !== "outside");
  const notices = [
    patchNotice(SNAPSHOT_LOST, lostFiles),
    patchNotice(UNKNOWN_AUTHOR, pathsBy("unknown")),
    patchNotice(CORRECTED, pathsBy("correction")),
  ];
  return notices.join("") + (await shortPatchOf(workspace, shown));
}

const changesOfStep = ({ changes }: RunWork, step: string): AuthoredChange[] =>
  changesBy(changes, (span) => isStepOrChild(span.step, step));

export const changedByStep = (work: RunWork, step: string): string[] => pathsOf(changesOfStep(work, step));

/** For each open run, the last diff of each step. Every one of 300 instances may read all 300 of another step's diffs. */
const stepDiffs = new WeakMap<RunAndPath, Map<string, { changes: string; diff: string }>>();

export async function diffOfStep(context: RunAndPath, work: RunWork, step: string): Promise<string> {
  const known = stepDiffs.get(context) ?? new Map();
  stepDiffs.set(context, known);
  const net = netChanges(changesOfStep(work, step));
  const [key, changes] = [`${step}\0${work.baseline.root}`, JSON.stringify(net)];
  const last = known.get(key);
  if (last?.changes === changes) return last.diff;
  const diff = await shortPatchOf(work.workspace, net);
  known.set(key, { changes, diff });
  return diff;
}
