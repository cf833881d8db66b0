// Gives a scratch copy ignored files of the working tree, beyond those that every new tree gets.
import { constants, cpSync, existsSync, lstatSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";

const isPythonEnvironment = (folder: string): boolean => existsSync(join(folder, "pyvenv.cfg"));

/** A virtual environment holds its own absolute path, so it cannot be copied. */
export function linkPythonEnvironments(source: string, copy: string, ignored: string[]): void {
  for (const path of ignored.map((each) => each.replace(/\/$/, ""))) {
    if (!isPythonEnvironment(join(source, path)) || existsSync(join(copy, path))) continue;
    mkdirSync(dirname(join(copy, path)), { recursive: true });
    symlinkSync(join(source, path), join(copy, path));
  }
}

/** Copies the files that were ignored at the run's start and have not changed since. So none holds work of the run. */
export function copyUntouchedFiles(
  source: string,
  copy: string,
  { fromStart, startedAt = 0 }: { fromStart: string[]; startedAt: number | undefined },
): void {
  const filter = (from: string): boolean => {
    const stats = lstatSync(from, { throwIfNoEntry: false });
    if (stats?.isDirectory()) return !isPythonEnvironment(from);
    return stats !== undefined && (stats.isFile() || stats.isSymbolicLink()) && stats.ctimeMs <= startedAt;
  };
  const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter };
  for (const path of fromStart.filter((each) => !existsSync(join(copy, each))))
    cpSync(join(source, path), join(copy, path), { ...options, mode: constants.COPYFILE_FICLONE });
}
