// What became of one file that the user had changed before the run.
import type { GitContext } from "./git.ts";
import { hunksBetween, keepsAll, repeatsAny, sameEdits, sharesLine, undoesAll } from "./hunks.ts";
import { type FileVersion, modeOf } from "./trees.ts";

/** One file's versions. */
export interface Versions {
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
  { base, user }: Versions,
  committed: FileVersion,
): Promise<boolean> {
  if (committed === base || user === base) return false;
  if (committed === user) return true;
  if (committed === null || user === null) return false;
  if (modeOf(user) !== modeOf(base) && modeOf(committed) === modeOf(user)) return true;
  const [own, others] = await Promise.all([hunksBetween(context, base, user), hunksBetween(context, base, committed)]);
  return own && others ? repeatsAny(own, others) : own?.length !== 0;
}

/** As `holdsUserWork`, in a clone that may never have had that work: there, an edit of the same lines proves nothing. */
export async function quotesUserWork(
  context: GitContext,
  { base, user }: Versions,
  committed: FileVersion,
): Promise<boolean> {
  if (committed === base || user === base) return false;
  if (committed === user) return true;
  const [own, others] = await Promise.all([hunksBetween(context, base, user), hunksBetween(context, base, committed)]);
  return own !== undefined && others !== undefined && sharesLine(own, others);
}

/** `reworked`: the run changed some of the user's own lines, which may well be its task. */
export type Fate = "kept" | "reworked" | "discarded";

export async function fateOf(context: GitContext, { base, user, now }: Versions): Promise<Fate> {
  if (now === user || user === base) return "kept";
  if (now === base || now === null) return "discarded";
  // A new file is compared with itself: the user wrote all of it.
  if (base === null) {
    const edits = await hunksBetween(context, user, now);
    return edits?.every(({ removed }) => removed.length === 0) ? "kept" : "reworked";
  }
  const [own, others] = await Promise.all([hunksBetween(context, base, user), hunksBetween(context, base, now)]);
  if (!own || !others) return "reworked";
  if (undoesAll(own, others)) return "discarded";
  return keepsAll(own, others) ? "kept" : "reworked";
}

/** Whether all that is uncommitted in the file is the user's. */
export async function leavesOnlyUserWork(context: GitContext, { base, user, head, now }: Versions): Promise<boolean> {
  if (head === base) return now === user;
  const [own, uncommitted] = await Promise.all([hunksBetween(context, base, user), hunksBetween(context, head, now)]);
  return own !== undefined && uncommitted !== undefined && sameEdits(own, uncommitted);
}
