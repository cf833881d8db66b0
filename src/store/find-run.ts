// Finds run files in the runs folder.
import { existsSync, lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { expandTilde, runsFolder } from "../files/paths.ts";
import { words } from "../messages/localization.ts";
import { systemCode, WfeError } from "../messages/wfe-error.ts";
import { journalFile, runName } from "./paths.ts";

/** The names of the run files. Whatever else lies in the folder is the user's. */
export function runFileNames(runs: string): string[] {
  try {
    return readdirSync(runs).filter((name) => name.startsWith("run_") && name.endsWith(".json"));
  } catch (error) {
    if (systemCode(error) === "ENOENT") return [];
    throw error;
  }
}

const isRun = (path: string): boolean => (existsSync(path) ? statSync(path).isFile() : existsSync(journalFile(path)));

/** Resolves a symlink to a run file, so that it is not taken for a second run. Symlinked folders stay as spelled. */
const resolveLink = (path: string): string =>
  lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() && existsSync(path) ? realpathSync(path) : path;

/** The run file that `<run>` names: a path, a name, or a part of the name that only one run has. */
export function findRun(reference: string, home: string): string {
  const runs = runsFolder(home);
  const candidates = reference.includes("/") ? [] : [join(runs, `${runName(reference)}.json`)];
  if (reference.endsWith(".json")) candidates.push(resolve(expandTilde(reference)));
  const exact = candidates.find(isRun);
  if (exact) return resolveLink(exact);
  const matches = reference === "" ? [] : runFileNames(runs).filter((name) => name.includes(reference));
  if (matches.length === 1) return resolveLink(join(runs, matches[0] as string));
  if (matches.length === 0) {
    throw new WfeError(
      "run-not-found",
      words(`No run matches "${reference}" in ${runs}.`, `${runs} 中没有与「${reference}」匹配的运行。`),
      words("wfe runs lists them.", "wfe runs 可列出全部运行。"),
    );
  }
  const latest = matches.sort().slice(-5).map(runName).join("\n  ");
  throw new WfeError(
    "run-ambiguous",
    words(`${matches.length} runs match "${reference}".`, `有 ${matches.length} 个运行与「${reference}」匹配。`),
    words(`Name one of them, such as:\n  ${latest}`, `请指明其中一个，例如：\n  ${latest}`),
  );
}
