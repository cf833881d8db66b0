// The ignored files in which a scratch copy differs from other new trees. None of them may hold work of the run.
import { constants, cpSync, existsSync, lstatSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { cachesIn, statsAt } from "./installed-packages.ts";
import { readTreeRecord } from "./tree-record.ts";

const isPythonEnvironment = (folder: string): boolean => existsSync(join(folder, "pyvenv.cfg"));

/** A virtual environment holds its own absolute path, so it cannot be copied. */
export function linkPythonEnvironments(source: string, copy: string, ignored: string[]): void {
  for (const path of ignored.map((each) => each.replace(/\/$/, ""))) {
    if (!isPythonEnvironment(join(source, path)) || existsSync(join(copy, path))) continue;
    mkdirSync(dirname(join(copy, path)), { recursive: true });
    symlinkSync(join(source, path), join(copy, path));
  }
}

/** Removes the ignored files that the copy was given, and that have changed since `startedAt`. Installed packages stay. */
export function removeTouchedFiles(source: string, copy: string, startedAt = 0): void {
  const visit = (path: string): void => {
    if (basename(path) === "node_modules") cachesIn(copy, path).forEach(visit);
    else if (statsAt(copy, path)?.isDirectory())
      for (const name of readdirSync(join(copy, path))) visit(`${path}/${name}`);
    else if ((statsAt(source, path)?.ctimeMs ?? Infinity) > startedAt) rmSync(join(copy, path), { force: true });
  };
  for (const [path] of readTreeRecord(copy)?.copies ?? []) visit(path);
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
