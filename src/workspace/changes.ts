// What has changed in a run's working tree. All paths are from the repository's root.
import { MOST_DIFF_BYTES } from "../core/limits.ts";
import type { Site } from "./baseline.ts";
import { git, treeDiffArgs } from "./git.ts";
import { excluding, snapshot } from "./snapshot.ts";
import { enter, type Survey, survey } from "./survey.ts";
import { compare } from "./trees.ts";

const MOST_FILE_BYTES = 50_000;
/** How far a long diff is read in search of files that still fit. */
const MOST_READ_BYTES = 16_000_000;
const MOST_LISTED = 300;
/** As many as a command line holds, and more than a diff has room for. */
const MOST_PATHS = 2500;

/** `run.changed`: the files that differ from the baseline, committed or not. */
export const changedFiles = async (site: Site): Promise<string[]> => (await survey(site)).changed;

function startOf(text: string, bytes: number): string {
  const start = Buffer.from(text.slice(0, bytes)).subarray(0, bytes).toString();
  return start.slice(0, start.lastIndexOf("\n") + 1);
}

/** Each file gets a share, so that one generated file does not crowd out the rest. */
function shorten(diff: string, changed: string[]): string {
  let room = MOST_DIFF_BYTES;
  const parts: string[] = [];
  const files = diff.split(/^(?=diff --git )/m);
  for (const file of files) {
    if (room < 1000) break;
    const part = startOf(file, Math.min(room, Math.max(MOST_FILE_BYTES, MOST_DIFF_BYTES / files.length)));
    parts.push(part.length < file.length ? `${part}[wfe: the rest of this file's diff is cut]\n` : part);
    room -= Buffer.byteLength(part);
  }
  const more = changed.length > MOST_LISTED ? [`… and ${changed.length - MOST_LISTED} more`] : [];
  return [
    parts.join(""),
    `[wfe: this diff is cut to ${MOST_DIFF_BYTES / 1000} KB. Read what is missing in the files. Changed (${changed.length}):]`,
    ...changed.slice(0, MOST_LISTED),
    ...more,
  ].join("\n");
}

function patchOf({ workspace, start, tree, changed, foreign }: Survey): Promise<string> {
  const all = [".", ...(workspace.hidden ? [excluding(workspace.hidden)] : [])];
  const paths = foreign.length === 0 ? all : changed.slice(0, MOST_PATHS).map((path) => `:(literal)${path}`);
  const args = treeDiffArgs(start, tree);
  return git(workspace, [...args, "--", ...paths], { most: MOST_READ_BYTES });
}

/** `run.diff`: the diff of `changedFiles`. A long one is cut, says so, and lists the files. */
export async function diffSince(site: Site): Promise<string> {
  const found = await survey(site);
  const whole = found.changed.length > 0 ? `${await patchOf(found)}\n` : "";
  const diff = Buffer.byteLength(whole) > MOST_DIFF_BYTES ? shorten(whole, found.changed) : whole;
  if (!found.snapshotLost || found.foreign.length === 0) return diff;
  const files = found.foreign.slice(0, MOST_LISTED).join(", ");
  return `[wfe: the run's snapshot is lost, so this leaves out the files that the user had changed before: ${files}]\n${diff}`;
}

/** HEAD and the working files as they are now, for `changedSince`. Parallel steps may call it. */
export async function fingerprint(site: Site): Promise<string> {
  const { workspace, status } = await enter(site);
  return `${status.head} ${await snapshot(workspace, status)}`;
}

/** The files that differ from a fingerprint; `HEAD` comes first if that has moved. */
export async function changedSince(site: Site, earlier: string): Promise<string[]> {
  const [earlierHead, earlierTree = ""] = earlier.split(" ");
  const { workspace, status } = await enter(site);
  const files = await compare(workspace, earlierTree, await snapshot(workspace, status));
  return [...(earlierHead === String(status.head) ? [] : ["HEAD"]), ...files.keys()];
}
