// Files in the user's own folders, which may be links into a repository of dotfiles.
import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  statSync,
} from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { writeAtomically } from "../../files/write.ts";
import { systemCode } from "../../messages/error.ts";

export const bytesOf = (path: string): Buffer | undefined => (existsSync(path) ? readFileSync(path) : undefined);

export const modeOf = (path: string): number | undefined =>
  existsSync(path) ? statSync(path).mode & 0o777 : undefined;

export const nearestExisting = (path: string): string => (existsSync(path) ? path : nearestExisting(dirname(path)));

/** The real path that a write to `path` would change, even through a symlink to a file that does not exist yet. */
export function realPath(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    if (systemCode(error) !== "ENOENT") throw error;
    const folder = realPath(dirname(path));
    const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
    return isLink ? realPath(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
  }
}

/** Writes a file atomically. If the path is a symlink, its target is written and the link stays. */
export function writeUserFile(path: string, bytes: Buffer, mode: number): void {
  const real = realPath(path);
  mkdirSync(dirname(real), { recursive: true });
  writeAtomically(real, bytes, { sync: true, mode });
  chmodSync(real, mode);
}

/** The files whose names match, in `folder` and up to `depth` levels below it. Hidden folders are skipped. */
export function filesNamed(wanted: RegExp, folder: string, depth: number): string[] {
  const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
  return (isFolder(folder) ? readdirSync(folder).sort() : []).flatMap((name) => {
    const path = join(folder, name);
    if (wanted.test(name)) return existsSync(path) && !isFolder(path) ? path : [];
    return depth > 0 && !/^(?:\..*|node_modules|venv|runs)$/.test(name) ? filesNamed(wanted, path, depth - 1) : [];
  });
}
