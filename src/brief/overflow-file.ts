// Saves what a brief has no room for. The file is in the run's folder, which every agent may read, on the machine that
// builds the brief. It is named after its content, so briefs that leave out the same text share one file.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { checksum } from "../files/hash.ts";
import { writeAtomically } from "../files/write.ts";
import { ensureRunFolder } from "../store/create-run-folders.ts";
import { runFolder } from "../store/paths.ts";
import type { RunContext } from "../store/run-context.ts";

const fileFor = (path: string, text: string): string =>
  join(runFolder(path), `whole-${checksum(text)}${text.length.toString(16).padStart(8, "0")}.txt`);

/** The length of the path that `saveOverflow` returns, which is the same for every text. */
export const overflowFileBytes = ({ path }: RunContext): number => Buffer.byteLength(fileFor(path, ""));

/** Returns the file's path. The text must be masked already. */
export function saveOverflow({ path, isSimulated }: RunContext, text: string): string {
  const file = fileFor(path, text);
  if (isSimulated || existsSync(file)) return file;
  ensureRunFolder(path);
  writeAtomically(file, text);
  return file;
}
