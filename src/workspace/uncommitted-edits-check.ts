// Decides, line by line, whether a commit includes the user's uncommitted edits, and whether the file still has them.
import type { FileModeAndObjectId } from "../core/authorship.ts";
import { type GitContext, git } from "./git.ts";
import { GITLINK_MODE } from "./run-objects.ts";
import { idOf, modeOf } from "./tree-diff.ts";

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
async function hunksBetween(
  context: GitContext,
  from: FileModeAndObjectId,
  to: FileModeAndObjectId,
): Promise<DiffHunk[] | undefined> {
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

const within = (gap: number, one: DiffHunk, other: DiffHunk): boolean =>
  one.start <= other.end + gap && other.start <= one.end + gap;

const linesOf = (hunks: DiffHunk[], side: "added" | "removed"): string[] => hunks.flatMap((hunk) => hunk[side]);
const sameLines = (one: string[], other: string[]): boolean =>
  one.length === other.length && one.every((line, at) => line === other[at]);

/** Whether both lists add the same line, and the line is too long or too close for that to be chance. */
function sharesLine(users: DiffHunk[], others: DiffHunk[]): boolean {
  const hunksByLine = new Map<string, DiffHunk[]>();
  for (const hunk of others) {
    for (const line of new Set(hunk.added.map((text) => text.trim()))) {
      if (/[\p{L}\p{N}]/u.test(line)) hunksByLine.get(line)?.push(hunk) ?? hunksByLine.set(line, [hunk]);
    }
  }
  return users.some((hunk) =>
    hunk.added.some((line) =>
      hunksByLine
        .get(line.trim())
        ?.some((other) => line.trim().length >= DISTINCTIVE_LENGTH || within(MAX_SHIFT, hunk, other)),
    ),
  );
}

/** Whether `others` repeat or overlap one of the user's edits. Both lists are diffs from the same version. */
function repeatsAny(users: DiffHunk[], others: DiffHunk[]): boolean {
  const repeats = (hunk: DiffHunk, other: DiffHunk): boolean =>
    within(-1, hunk, other) || (hunk.start === other.start && sameLines(hunk.added, other.added));
  return sharesLine(users, others) || users.some((hunk) => others.some((other) => repeats(hunk, other)));
}

/** Whether `others` touch none of the places that the user edited, which means that all those edits were undone. */
const undoesAll = (users: DiffHunk[], others: DiffHunk[]): boolean =>
  users.length > 0 &&
  !sharesLine(users, others) &&
  !users.some((hunk) => others.some((other) => within(0, hunk, other)));

/** Whether `others` add and remove all the lines that the user did. */
function keepsAll(users: DiffHunk[], others: DiffHunk[]): boolean {
  return (["added", "removed"] as const).every((side) => {
    const kept = new Set(linesOf(others, side));
    return linesOf(users, side).every((line) => kept.has(line));
  });
}

/** Whether two sets of edits add and remove the same lines, wherever they start from. */
const sameEdits = (one: DiffHunk[], other: DiffHunk[]): boolean =>
  (["added", "removed"] as const).every((side) => sameLines(linesOf(one, side).sort(), linesOf(other, side).sort()));

/** A file that the user has edited: its committed version, and theirs. */
interface UserEditedFileVersions {
  workspace: GitContext;
  base: FileModeAndObjectId;
  user: FileModeAndObjectId;
}

/** The user's edits to the base version, and the edits that lead from the base version to `other`. */
const editsOf = ({ workspace, base, user }: UserEditedFileVersions, other: FileModeAndObjectId) =>
  Promise.all([hunksBetween(workspace, base, user), hunksBetween(workspace, base, other)]);

/** Whether a committed version holds any of the user's changes. */
export async function holdsUserWork(
  file: UserEditedFileVersions,
  committed: FileModeAndObjectId,
  isInClone: boolean,
): Promise<boolean> {
  const { base, user } = file;
  if (committed === base || user === base) return false;
  if (committed === user) return true;
  if (committed === null || user === null) return false;
  const [users, others] = await editsOf(file, committed);
  // Another clone may never have had the user's changes, so there only the same added text counts.
  if (isInClone) return users !== undefined && others !== undefined && sharesLine(users, others);
  if (modeOf(user) !== modeOf(base) && modeOf(committed) === modeOf(user)) return true;
  return users && others ? repeatsAny(users, others) : users?.length !== 0;
}

/** What became of the user's change. `reworked`: the run edited some of its lines, which may be the run's task. */
export async function outcomeOf(
  file: UserEditedFileVersions,
  now: FileModeAndObjectId,
): Promise<"kept" | "reworked" | "discarded"> {
  const { workspace, base, user } = file;
  if (now === user || user === base) return "kept";
  if (now === base || now === null) return "discarded";
  // The user created the file and wrote all of it, so any removed line was theirs.
  if (base === null) {
    const edits = await hunksBetween(workspace, user, now);
    return edits?.every(({ removed }) => removed.length === 0) ? "kept" : "reworked";
  }
  const [users, others] = await editsOf(file, now);
  if (!users || !others) return "reworked";
  if (undoesAll(users, others)) return "discarded";
  return keepsAll(users, others) ? "kept" : "reworked";
}

/** Whether all that differs between the file's versions in HEAD and in the working tree is the user's. */
export async function leavesOnlyUserWork(
  { workspace, base, user }: UserEditedFileVersions,
  head: FileModeAndObjectId,
  now: FileModeAndObjectId,
): Promise<boolean> {
  if (head === base) return now === user;
  const [users, left] = await Promise.all([hunksBetween(workspace, base, user), hunksBetween(workspace, head, now)]);
  return users !== undefined && left !== undefined && sameEdits(users, left);
}
