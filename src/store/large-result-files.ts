// Large results live in files, so that the run file stays small and quick to read.
import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { AttemptResult, StepResult } from "../core/attempt-result.ts";
import { LIMITS } from "../core/limits.ts";
import { syncFolder, writeAtomically } from "../files/write.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { mask, maskJson, secretsIn } from "../secrets/mask.ts";
import { ensureRunFolder } from "./create-run-folders.ts";
import { runFolder } from "./paths.ts";

const MAX_INLINE_LENGTH = 16_384;
const PREVIEW_LENGTH = 4000;

let filesWritten = 0;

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

/** Masks the secrets in a result and, if it is large, writes it to a file. Call this before an event stores it. */
export function keepResult(path: string, whole: StepResult, secrets = secretsIn(process.env)): StepResult {
  const text = mask(whole.text, secrets);
  const data = whole.data === undefined ? undefined : maskJson(whole.data, secrets);
  const dataText = JSON.stringify(data) ?? "";
  if (text.length + dataText.length <= MAX_INLINE_LENGTH) return data === undefined ? { text } : { text, data };
  if (Math.max(Buffer.byteLength(whole.text), Buffer.byteLength(dataText)) > LIMITS.textBytes) throw reportTooLarge();
  const folder = ensureRunFolder(path);
  const file = `result-${Date.now()}-${process.pid}-${filesWritten++}.txt`;
  writeAtomically(join(folder, file), text, { sync: true });
  if (data !== undefined) writeAtomically(join(folder, `${file}.json`), dataText, { sync: true });
  syncFolder(folder);
  return { text: text.slice(0, PREVIEW_LENGTH).replace(/[\ud800-\udbff]$/, ""), file };
}

/** Applies `keepResult` to what an attempt produced. */
export function keepAttemptResult(path: string, attempt: AttemptResult, secrets?: string[]): AttemptResult {
  if (!attempt.result) return attempt;
  const choices = attempt.choices?.map((choice) => mask(choice, secrets ?? secretsIn(process.env)));
  const [kept, { exitCode }] = [keepResult(path, attempt.result, secrets), attempt.result];
  return { ...attempt, result: exitCode === undefined ? kept : { ...kept, exitCode }, ...(choices && { choices }) };
}

/** Reads a large result back from its file. */
export function wholeResult(path: string, result: StepResult): StepResult {
  if (result.file === undefined) return result;
  const file = resultFile(path, result.file);
  if (!existsSync(file)) return { text: `${result.text}\n[… the rest was in ${file}, which is missing]` };
  const text = readFileSync(file, "utf8");
  return existsSync(`${file}.json`) ? { text, data: JSON.parse(readFileSync(`${file}.json`, "utf8")) } : { text };
}
