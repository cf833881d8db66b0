// Creates the folders in which runs keep their journals, briefs and logs.
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { makePrivateFolder, PRIVATE_FILE, syncFolder } from "../files/write.ts";
import { localTime } from "../messages/time.ts";
import { systemCode } from "../messages/wfe-error.ts";
import { privateFolder, runFolder } from "./paths.ts";

/** Makes `runs/.wfe`, which stays out of the user's git. */
export function ensurePrivateFolder(runs: string): string {
  const folder = privateFolder(runs);
  // A kill or a full disk can leave an empty .gitignore, which is then written again.
  if (!statSync(join(folder, ".gitignore"), { throwIfNoEntry: false })?.size) {
    mkdirSync(runs, { recursive: true });
    makePrivateFolder(folder);
    writeFileSync(join(folder, ".gitignore"), "*\n", { mode: PRIVATE_FILE });
  }
  return folder;
}

export function ensureRunFolder(path: string): string {
  const folder = runFolder(path);
  if (!existsSync(folder)) {
    ensurePrivateFolder(dirname(path));
    makePrivateFolder(folder);
  }
  return folder;
}

/** Reserves the path of a new run file by creating its folder, so that two runs in one second get different names. */
export function claimRunPath(runs: string, template: string, at: number): string {
  ensurePrivateFolder(runs);
  const stamp = localTime(at).slice(0, 19).replace(/[-:]/g, "").replace("T", "_");
  const stem = [...template.replace(/[\p{Cc}/\\]/gu, "_")].slice(0, 50).join("");
  for (let number = 1; ; number++) {
    const path = join(runs, `run_${stem}_${stamp}${number > 1 ? `_${number}` : ""}.json`);
    if (existsSync(path)) continue;
    try {
      mkdirSync(runFolder(path), 0o700);
      return path;
    } catch (error) {
      if (systemCode(error) !== "EEXIST") throw error;
    }
  }
}

// Listings tell that a run is finished from its run file alone, which a crash can leave behind the journal. So a marker
// file is written before a finished run is resumed, and listings also read the journal of a run that has one.
const markersFolder = (runs: string): string => join(privateFolder(runs), "reopened");

export function markReopened(path: string): void {
  const folder = markersFolder(dirname(path));
  makePrivateFolder(folder);
  writeFileSync(join(folder, basename(path)), "", { mode: PRIVATE_FILE });
  syncFolder(folder);
  syncFolder(dirname(folder));
}

export const forgetReopened = (path: string): void =>
  rmSync(join(markersFolder(dirname(path)), basename(path)), { force: true });

/** The file names of the runs that have a marker. */
export const reopenedRuns = (runs: string): Set<string> =>
  new Set(existsSync(markersFolder(runs)) ? readdirSync(markersFolder(runs)) : []);
