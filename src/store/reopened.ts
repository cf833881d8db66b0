import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { makePrivateFolder, PRIVATE_FILE, syncFolder } from "../files/write.ts";
import { privateFolder } from "./paths.ts";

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
