// Words lists of paths and patterns for an agent, in a bounded size.
import type { WriteLimits } from "../core/write-limits.ts";
import { oneLine } from "./escape-and-quote.ts";
import { joinWords, type Localized, words } from "./localization.ts";

/** The first entries that fit in about `maxBytes`, and how many more there are. */
export function shortList(entries: readonly string[], maxBytes: number): Localized {
  let left = maxBytes;
  const shown = entries
    .slice(0, maxBytes)
    .map((entry) => `\`${oneLine(entry, 200)}\``)
    .filter((entry, at) => {
      left -= Buffer.byteLength(entry) + 3;
      return at === 0 || left >= 0;
    });
  const more = entries.length - shown.length;
  return words(
    shown.join(", ") + (more > 0 ? ` and ${more} more` : ""),
    shown.join("、") + (more > 0 ? `，另有 ${more} 项` : ""),
  );
}

const MAX_PATTERN_BYTES = 2000;

/** One sentence that says what a step's `writes` allows. */
export function allowedPathsWords(limits: WriteLimits, root: string): Localized {
  if (limits.some((patterns) => patterns.length === 0))
    return words(`This step may change no file in ${root}.`, `本步骤不得改动 ${root} 中的任何文件。`);
  const lists = limits.map((patterns) => shortList(patterns, Math.ceil(MAX_PATTERN_BYTES / limits.length)));
  const [en, zh] = [joinWords(lists, "; and that also match: ").en, joinWords(lists, "；且须同时匹配：").zh];
  return words(
    `In ${root}, this step may change only the paths that match (as in .gitignore): ${en}.`,
    `在 ${root} 中，本步骤只能改动匹配以下模式（语法同 .gitignore）的路径：${zh}。`,
  );
}
