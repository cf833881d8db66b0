import type { StepResult } from "../core/attempt-result.ts";
import { shortHash } from "../files/hash.ts";
import { writeAtomically } from "../files/write.ts";
import { words } from "../messages/words.ts";
import type { RunContext } from "../store/context.ts";
import { ensureRunFolder } from "../store/folder.ts";
import { resultFile, wholeResult } from "../store/results.ts";

const LONGEST = 16_384;

/** A result for a brief: whole, or a long one's start and end with the path of the whole. */
export function excerpt({ path, run, isSimulated: imagined }: RunContext, result: StepResult): string {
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
