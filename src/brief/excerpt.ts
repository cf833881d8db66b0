import type { StepResult } from "../core/attempt-result.ts";
import { shortHash } from "../files/hash.ts";
import { writeAtomically } from "../files/write.ts";
import { words } from "../messages/words.ts";
import type { RunContext } from "../store/context.ts";
import { ensureRunFolder } from "../store/folder.ts";
import { resultFile, wholeResult } from "../store/results.ts";

const MAX_CHARACTERS = 16_384;

/**
 * A step's result as a brief shows it. A long one is cut to its start and end, with the path of a file that holds all
 * of it.
 */
export function excerpt({ path, run, isSimulated }: RunContext, result: StepResult): string {
  const { text } = wholeResult(path, result);
  if (text.length <= MAX_CHARACTERS) return text;
  const file = resultFile(path, result.file ?? `whole-${shortHash(text)}.txt`);
  if (!result.file && !isSimulated) {
    ensureRunFolder(path);
    writeAtomically(file, text);
  }
  const gap = words(`[… shortened. The whole text is in ${file}]`, `[……已节略，全文见 ${file}]`)[run.language];
  const start = text.slice(0, MAX_CHARACTERS / 2).replace(/\p{Cs}$/u, "");
  return `${start}\n${gap}\n${text.slice(-MAX_CHARACTERS / 4).replace(/^\p{Cs}/u, "")}`;
}
