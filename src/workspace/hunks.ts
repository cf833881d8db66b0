// Tells the user's edits of a file from the run's, line by line.
import { type GitContext, git } from "./git.ts";
import { LINK_MODE } from "./snapshot.ts";
import { type FileVersion, idOf, modeOf } from "./trees.ts";

/** Replaces the old version's lines from `start` up to, but not including, `end`. */
export interface Hunk {
  start: number;
  end: number;
  removed: string[];
  added: string[];
}

/** A line this long is hardly written twice by chance. */
const DISTINCTIVE = 24;
/** How far git may slide the same insertion when the text around it differs. */
const NEAR = 3;

const ARGS = ["diff", "-U0", "--inter-hunk-context=0", "--no-ext-diff", "--no-textconv", "--no-color"];

/** Undefined unless both versions are text files. */
export async function hunksBetween(
  context: GitContext,
  from: FileVersion,
  to: FileVersion,
): Promise<Hunk[] | undefined> {
  const [oldId, newId] = [idOf(from), idOf(to)];
  if (!oldId || !newId || modeOf(from) === LINK_MODE || modeOf(to) === LINK_MODE) return undefined;
  if (oldId === newId) return [];
  const hunks: Hunk[] = [];
  for (const line of (await git(context, [...ARGS, oldId, newId, "--"])).split("\n")) {
    const [, first, count = "1"] = /^@@ -(\d+)(?:,(\d+))? /.exec(line) ?? [];
    // An insertion is numbered by the line before it.
    const start = Number(first) + (count === "0" ? 1 : 0);
    if (first) hunks.push({ start, end: start + Number(count), removed: [], added: [] });
    else if (line.startsWith("-")) hunks.at(-1)?.removed.push(line.slice(1));
    else if (line.startsWith("+")) hunks.at(-1)?.added.push(line.slice(1));
  }
  return hunks.length > 0 ? hunks : undefined;
}

const within = (gap: number, one: Hunk, other: Hunk): boolean =>
  one.start <= other.end + gap && other.start <= one.end + gap;

const linesOf = (hunks: Hunk[], side: "added" | "removed"): string[] => hunks.flatMap((hunk) => hunk[side]);
const sameLines = (one: string[], other: string[]): boolean =>
  one.length === other.length && one.every((line, at) => line === other[at]);

/** Whether `others` add a line that `own` add, other than by chance. */
export function sharesLine(own: Hunk[], others: Hunk[]): boolean {
  const adders = new Map<string, Hunk[]>();
  for (const hunk of others) {
    for (const line of new Set(hunk.added.map((text) => text.trim()))) {
      if (/[\p{L}\p{N}]/u.test(line)) adders.get(line)?.push(hunk) ?? adders.set(line, [hunk]);
    }
  }
  return own.some((hunk) =>
    hunk.added.some((line) =>
      adders.get(line.trim())?.some((other) => line.trim().length >= DISTINCTIVE || within(NEAR, hunk, other)),
    ),
  );
}

/** Whether `others` make one of the edits `own`, as it is or reworked. Both start from the same version. */
export function repeatsAny(own: Hunk[], others: Hunk[]): boolean {
  const repeats = (hunk: Hunk, other: Hunk): boolean =>
    within(-1, hunk, other) || (hunk.start === other.start && sameLines(hunk.added, other.added));
  return sharesLine(own, others) || own.some((hunk) => others.some((other) => repeats(hunk, other)));
}

/** Whether every place that `own` edited is untouched by `others`, and so back as it was. */
export const undoesAll = (own: Hunk[], others: Hunk[]): boolean =>
  own.length > 0 && !sharesLine(own, others) && !own.some((hunk) => others.some((other) => within(0, hunk, other)));

/** Whether `others` add and remove all the lines that `own` do. */
export function keepsAll(own: Hunk[], others: Hunk[]): boolean {
  return (["added", "removed"] as const).every((side) => {
    const kept = new Set(linesOf(others, side));
    return linesOf(own, side).every((line) => kept.has(line));
  });
}

/** Whether two sets of edits add and remove the same lines, wherever they start from. */
export const sameEdits = (one: Hunk[], other: Hunk[]): boolean =>
  (["added", "removed"] as const).every((side) => sameLines(linesOf(one, side).sort(), linesOf(other, side).sort()));
