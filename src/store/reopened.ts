// Listings know a finished run by its run file alone, and a crash can leave that file behind the journal. So a finished
// run is marked before it is opened again, and listings look at the journal of a marked run too.
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { makePrivateFolder, PRIVATE_FILE, syncFolder } from "../files/write.ts";
import { privateFolder } from "./paths.ts";

const marksFolder = (runs: string): string => join(privateFolder(runs), "reopened");

export function markReopened(path: string): void {
  const folder = marksFolder(dirname(path));
  makePrivateFolder(folder);
  writeFileSync(join(folder, basename(path)), "", { mode: PRIVATE_FILE });
  syncFolder(folder);
  syncFolder(dirname(folder));
}

export const forgetReopened = (path: string): void =>
  rmSync(join(marksFolder(dirname(path)), basename(path)), { force: true });

/** The names of their run files. */
export const reopenedRuns = (runs: string): Set<string> =>
  new Set(existsSync(marksFolder(runs)) ? readdirSync(marksFolder(runs)) : []);
