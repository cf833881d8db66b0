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

/** Where a write to this path lands, even through a link to a file that does not exist yet. */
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

/** Links stay links. */
export function writeUserFile(path: string, bytes: Buffer, mode: number): void {
  const real = realPath(path);
  mkdirSync(dirname(real), { recursive: true });
  writeAtomically(real, bytes, { sync: true, mode });
  chmodSync(real, mode);
}

/** The files of that name in a folder and down to `depth` folders below it. Hidden folders are passed over. */
export function filesNamed(wanted: RegExp, folder: string, depth: number): string[] {
  const isFolder = (path: string): boolean => existsSync(path) && statSync(path).isDirectory();
  return (isFolder(folder) ? readdirSync(folder).sort() : []).flatMap((name) => {
    const path = join(folder, name);
    if (wanted.test(name)) return existsSync(path) && !isFolder(path) ? path : [];
    return depth > 0 && !/^(?:\..*|node_modules|venv|runs)$/.test(name) ? filesNamed(wanted, path, depth - 1) : [];
  });
}
