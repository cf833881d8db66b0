// Large results live in files, so that the run file stays small and quick to read.
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { StepResult } from "../core/attempt-result.ts";
import { LIMITS } from "../core/limits.ts";
import type { JsonValue } from "../core/workflow.ts";
import { syncFolder, writeAtomically } from "../files/write.ts";
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import { mask, maskJson, secretsIn } from "../secrets/mask.ts";
import { ensureRunFolder } from "./folder.ts";
import { runFolder } from "./paths.ts";

const LONGEST_INLINE = 16_384;
const START_KEPT = 4000;

let written = 0;

export function reportTooLarge(): WfeError {
  const limit = `${LIMITS.textBytes / 1024 / 1024} MiB`;
  return new WfeError(
    "limit",
    words(`The report is larger than the limit of ${limit}.`, `报告超过了 ${limit} 的上限。`),
    words("Put the bulk in a file, and name the file in the report.", "请把正文写入文件，并在报告中给出路径。"),
  );
}

/** The file that holds the whole text of a large result. */
export const resultFile = (path: string, file: string): string => join(runFolder(path), basename(file));

/** Masks the secrets in a result and, if it is large, puts it on disk. Only then may an event name it. */
export function keepResult(
  path: string,
  whole: { text: string; data?: JsonValue },
  secrets = secretsIn(process.env),
): StepResult {
  const text = mask(whole.text, secrets);
  const data = whole.data === undefined ? undefined : maskJson(whole.data, secrets);
  const dataText = JSON.stringify(data) ?? "";
  if (text.length + dataText.length <= LONGEST_INLINE) return data === undefined ? { text } : { text, data };
  if (Math.max(Buffer.byteLength(whole.text), Buffer.byteLength(dataText)) > LIMITS.textBytes) throw reportTooLarge();
  const folder = ensureRunFolder(path);
  const file = `result-${Date.now()}-${process.pid}-${written++}.txt`;
  writeAtomically(join(folder, file), text, { sync: true });
  if (data !== undefined) writeAtomically(join(folder, `${file}.json`), dataText, { sync: true });
  syncFolder(folder);
  return { text: text.slice(0, START_KEPT).replace(/[\ud800-\udbff]$/, ""), file };
}

export function wholeResult(path: string, result: StepResult): { text: string; data?: JsonValue } {
  if (result.file === undefined) return result;
  const file = resultFile(path, result.file);
  if (!existsSync(file)) return { text: `${result.text}\n[… the rest was in ${file}, which is missing]` };
  const text = readFileSync(file, "utf8");
  return existsSync(`${file}.json`)
    ? { text, data: JSON.parse(readFileSync(`${file}.json`, "utf8")) as JsonValue }
    : { text };
}
