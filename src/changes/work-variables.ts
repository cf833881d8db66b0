// The values of `run.changed` and `run.diff`.
import { isRunsWork, pathsOf } from "../core/authorship.ts";
import { patchNotice, SNAPSHOT_LOST, shortPatchOf } from "../workspace/patch.ts";
import type { RunWork } from "./run-work.ts";

const UNKNOWN_AUTHOR =
  "these files changed after an attempt was killed, so the user may have changed them and not the run";

export const changedByRun = ({ changes }: RunWork): string[] => pathsOf(changes.filter(isRunsWork));

/** The diff for a judge. It also shows what a killed attempt may have changed, and says so. */
export async function diffForBrief({ workspace, changes, lostFiles }: RunWork): Promise<string> {
  const unknown = pathsOf(changes.filter(({ author }) => author === "unknown"));
  const shown = changes.filter(({ author }) => author !== "outside");
  const notices = patchNotice(SNAPSHOT_LOST, lostFiles) + patchNotice(UNKNOWN_AUTHOR, unknown);
  return notices + (await shortPatchOf(workspace, shown));
}
