// Decides, line by line, what became of the user's uncommitted changes to one file: whether a commit includes them, and
// whether the working file still has them.
import { type GitContext, git } from "./git.ts";
import { GITLINK_MODE } from "./snapshot.ts";
import { type FileVersion, idOf, modeOf } from "./tree-diff.ts";

/** One edit in a diff. It replaces the old version's lines from `start` up to, but not including, `end`. */
interface DiffHunk {
  start: number;
  end: number;
  removed: string[];
  added: string[];
}

/** Two authors are unlikely to write the same line of this length by chance. */
const DISTINCTIVE_LENGTH = 24;
/** By how many lines git may shift the same insertion when the text around it differs. */
const MAX_SHIFT = 3;

const DIFF_ARGS = ["diff", "-U0", "--inter-hunk-context=0", "--no-ext-diff", "--no-textconv", "--no-color"];

/** The hunks of the diff between two versions of a file. Undefined unless both are text. */
async function hunksBetween(context: GitContext, from: FileVersion, to: FileVersion): Promise<DiffHunk[] | undefined> {
  const [oldId, newId] = [idOf(from), idOf(to)];
  if (!oldId || !newId || modeOf(from) === GITLINK_MODE || modeOf(to) === GITLINK_MODE) return undefined;
  if (oldId === newId) return [];
  const hunks: DiffHunk[] = [];
  for (const line of (await git(context, [...DIFF_ARGS, oldId, newId, "--"])).split("\n")) {
    const [, first, count = "1"] = /^@@ -(\d+)(?:,(\d+))? /.exec(line) ?? [];
    // An insertion is numbered by the line before it.
    const start = Number(first) + (count === "0" ? 1 : 0);
    if (first) hunks.push({ start, end: start + Number(count), removed: [], added: [] });
    else if (line.startsWith("-")) hunks.at(-1)?.removed.push(line.slice(1));
    else if (line.startsWith("+")) hunks.at(-1)?.added.push(line.slice(1));
  }
  return hunks.length > 0 ? hunks : undefined;
}

const hunksFrom = (context: GitContext, base: FileVersion, versions: FileVersion[]) =>
  Promise.all(versions.map((version) => hunksBetween(context, base, version)));

const within = (gap: number, one: DiffHunk, other: DiffHunk): boolean =>
  one.start <= other.end + gap && other.start <= one.end + gap;

const linesOf = (hunks: DiffHunk[], side: "added" | "removed"): string[] => hunks.flatMap((hunk) => hunk[side]);
const sameLines = (one: string[], other: string[]): boolean =>
  one.length === other.length && one.every((line, at) => line === other[at]);

/** Whether both lists add the same line, and the line is too long or too close for that to be chance. */
function sharesLine(userHunks: DiffHunk[], otherHunks: DiffHunk[]): boolean {
  const hunksByLine = new Map<string, DiffHunk[]>();
  for (const hunk of otherHunks) {
    for (const line of new Set(hunk.added.map((text) => text.trim()))) {
      if (/[\p{L}\p{N}]/u.test(line)) hunksByLine.get(line)?.push(hunk) ?? hunksByLine.set(line, [hunk]);
    }
  }
  return userHunks.some((hunk) =>
    hunk.added.some((line) =>
      hunksByLine
        .get(line.trim())
        ?.some((other) => line.trim().length >= DISTINCTIVE_LENGTH || within(MAX_SHIFT, hunk, other)),
    ),
  );
}

/** Whether `otherHunks` repeat or overlap one of the user's edits. Both lists are diffs from the same version. */
function repeatsAny(userHunks: DiffHunk[], otherHunks: DiffHunk[]): boolean {
  const repeats = (hunk: DiffHunk, other: DiffHunk): boolean =>
    within(-1, hunk, other) || (hunk.start === other.start && sameLines(hunk.added, other.added));
  return (
    sharesLine(userHunks, otherHunks) || userHunks.some((hunk) => otherHunks.some((other) => repeats(hunk, other)))
  );
}

/** Whether `otherHunks` touch none of the places that the user edited, which means that all those edits were undone. */
const undoesAll = (userHunks: DiffHunk[], otherHunks: DiffHunk[]): boolean =>
  userHunks.length > 0 &&
  !sharesLine(userHunks, otherHunks) &&
  !userHunks.some((hunk) => otherHunks.some((other) => within(0, hunk, other)));

/** Whether `otherHunks` add and remove all the lines that the user did. */
function keepsAll(userHunks: DiffHunk[], otherHunks: DiffHunk[]): boolean {
  return (["added", "removed"] as const).every((side) => {
    const kept = new Set(linesOf(otherHunks, side));
    return linesOf(userHunks, side).every((line) => kept.has(line));
  });
}

/** Whether two sets of edits add and remove the same lines, wherever they start from. */
const sameEdits = (one: DiffHunk[], other: DiffHunk[]): boolean =>
  (["added", "removed"] as const).every((side) => sameLines(linesOf(one, side).sort(), linesOf(other, side).sort()));

/** The versions of one file that the user had changed before the run. */
export interface UserFileVersions {
  /** In HEAD, when the run began. */
  base: FileVersion;
  /** The user's working file, when the run began. */
  user: FileVersion;
  /** In HEAD now. */
  head: FileVersion;
  /** The working file now. */
  now: FileVersion;
}

/** Whether a committed version holds any of the user's changes. */
export async function holdsUserWork(
  context: GitContext,
  { base, user }: UserFileVersions,
  committed: FileVersion,
): Promise<boolean> {
  if (committed === base || user === base) return false;
  if (committed === user) return true;
  if (committed === null || user === null) return false;
  if (modeOf(user) !== modeOf(base) && modeOf(committed) === modeOf(user)) return true;
  const [userHunks, otherHunks] = await hunksFrom(context, base, [user, committed]);
  return userHunks && otherHunks ? repeatsAny(userHunks, otherHunks) : userHunks?.length !== 0;
}

/**
 * Like `holdsUserWork`, for a clone that may never have had the user's changes. There, an edit to the same lines proves
 * nothing, so only the same added text counts.
 */
export async function repeatsUserLines(
  context: GitContext,
  { base, user }: UserFileVersions,
  committed: FileVersion,
): Promise<boolean> {
  if (committed === base || user === base) return false;
  if (committed === user) return true;
  const [userHunks, otherHunks] = await hunksFrom(context, base, [user, committed]);
  return userHunks !== undefined && otherHunks !== undefined && sharesLine(userHunks, otherHunks);
}

/** What became of the user's change to a file. `reworked`: the run edited some of its lines, which may be its task. */
export type UserChangeOutcome = "kept" | "reworked" | "discarded";

export async function outcomeOfUserChange(
  context: GitContext,
  { base, user, now }: UserFileVersions,
): Promise<UserChangeOutcome> {
  if (now === user || user === base) return "kept";
  if (now === base || now === null) return "discarded";
  // The user created the file and wrote all of it, so any removed line was theirs.
  if (base === null) {
    const edits = await hunksBetween(context, user, now);
    return edits?.every(({ removed }) => removed.length === 0) ? "kept" : "reworked";
  }
  const [userHunks, otherHunks] = await hunksFrom(context, base, [user, now]);
  if (!userHunks || !otherHunks) return "reworked";
  if (undoesAll(userHunks, otherHunks)) return "discarded";
  return keepsAll(userHunks, otherHunks) ? "kept" : "reworked";
}

/** Whether every uncommitted change in the file is the user's. */
export async function leavesOnlyUserWork(
  context: GitContext,
  { base, user, head, now }: UserFileVersions,
): Promise<boolean> {
  if (head === base) return now === user;
  const [userHunks, uncommitted] = await Promise.all([
    hunksBetween(context, base, user),
    hunksBetween(context, head, now),
  ]);
  return userHunks !== undefined && uncommitted !== undefined && sameEdits(userHunks, uncommitted);
}
