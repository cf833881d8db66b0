import type { Result } from "../core/run.ts";
import { shortHash } from "../files/hash.ts";
import { writeAtomically } from "../files/write.ts";
import { words } from "../messages/words.ts";
import { ensureRunFolder } from "../store/folder.ts";
import type { Place } from "../store/place.ts";
import { resultFile, wholeResult } from "../store/results.ts";

const LONGEST = 16_384;

/** A result for a brief: whole, or a long one's start and end with the path of the whole. */
export function excerpt({ path, run, imagined }: Place, result: Result): string {
  const { text } = wholeResult(path, result);
  if (text.length <= LONGEST) return text;
  const file = resultFile(path, result.file ?? `whole-${shortHash(text)}.txt`);
  if (!result.file && !imagined) {
    ensureRunFolder(path);
    writeAtomically(file, text);
  }
  const gap = words(`[… shortened. The whole text is in ${file}]`, `[……已节略，全文见 ${file}]`)[run.language];
  const start = text.slice(0, LONGEST / 2).replace(/\p{Cs}$/u, "");
  return `${start}\n${gap}\n${text.slice(-LONGEST / 4).replace(/^\p{Cs}/u, "")}`;
}
