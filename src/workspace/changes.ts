// What has changed in a run's working tree. All paths are from the repository's root.
import { MAX_DIFF_BYTES } from "../core/limits.ts";
import type { BaselineContext } from "./baseline.ts";
import { type BaselineComparison, compareToBaseline, enter } from "./compare-to-baseline.ts";
import { git, treeDiffArgs } from "./git.ts";
import { excluding, snapshot } from "./snapshot.ts";
import { compare } from "./trees.ts";

const MAX_FILE_BYTES = 50_000;
/** How far a long diff is read in search of files that still fit. */
const MAX_READ_BYTES = 16_000_000;
const MAX_LISTED = 300;
/** As many as a command line holds, and more than a diff has room for. */
const MAX_PATHS = 2500;

/** `run.changed`: the files that differ from the baseline, committed or not. */
export const changedFiles = async (context: BaselineContext): Promise<string[]> =>
  (await compareToBaseline(context)).changed;

function startOf(text: string, bytes: number): string {
  const start = Buffer.from(text.slice(0, bytes)).subarray(0, bytes).toString();
  return start.slice(0, start.lastIndexOf("\n") + 1);
}

/** Each file gets a share, so that one generated file does not crowd out the rest. */
function shorten(diff: string, changed: string[]): string {
  let room = MAX_DIFF_BYTES;
  const parts: string[] = [];
  const files = diff.split(/^(?=diff --git )/m);
  for (const file of files) {
    if (room < 1000) break;
    const part = startOf(file, Math.min(room, Math.max(MAX_FILE_BYTES, MAX_DIFF_BYTES / files.length)));
    parts.push(part.length < file.length ? `${part}[wfe: the rest of this file's diff is cut]\n` : part);
    room -= Buffer.byteLength(part);
  }
  const more = changed.length > MAX_LISTED ? [`… and ${changed.length - MAX_LISTED} more`] : [];
  return [
    parts.join(""),
    `[wfe: this diff is cut to ${MAX_DIFF_BYTES / 1000} KB. Read what is missing in the files. Changed (${changed.length}):]`,
    ...changed.slice(0, MAX_LISTED),
    ...more,
  ].join("\n");
}

function patchOf({ workspace, start, tree, changed, foreign }: BaselineComparison): Promise<string> {
  const all = [".", ...(workspace.hidden ? [excluding(workspace.hidden)] : [])];
  const paths = foreign.length === 0 ? all : changed.slice(0, MAX_PATHS).map((path) => `:(literal)${path}`);
  const args = treeDiffArgs(start, tree);
  return git(workspace, [...args, "--", ...paths], { most: MAX_READ_BYTES });
}

/** `run.diff`: the diff of `changedFiles`. A long one is cut, says so, and lists the files. */
export async function diffSince(context: BaselineContext): Promise<string> {
  const found = await compareToBaseline(context);
  const whole = found.changed.length > 0 ? `${await patchOf(found)}\n` : "";
  const diff = Buffer.byteLength(whole) > MAX_DIFF_BYTES ? shorten(whole, found.changed) : whole;
  if (!found.snapshotLost || found.foreign.length === 0) return diff;
  const files = found.foreign.slice(0, MAX_LISTED).join(", ");
  return `[wfe: the run's snapshot is lost, so this leaves out the files that the user had changed before: ${files}]\n${diff}`;
}

/** HEAD and the working files as they are now, for `changedSince`. Parallel steps may call it. */
export async function fingerprint(context: BaselineContext): Promise<string> {
  const { workspace, status } = await enter(context);
  return `${status.head} ${await snapshot(workspace, status)}`;
}

/** The files that differ from a fingerprint; `HEAD` comes first if that has moved. */
export async function changedSince(context: BaselineContext, earlier: string): Promise<string[]> {
  const [earlierHead, earlierTree = ""] = earlier.split(" ");
  const { workspace, status } = await enter(context);
  const files = await compare(workspace, earlierTree, await snapshot(workspace, status));
  return [...(earlierHead === String(status.head) ? [] : ["HEAD"]), ...files.keys()];
}
