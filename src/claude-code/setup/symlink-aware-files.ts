// Files in the user's own folders, which may be links into a repository of dotfiles.
import { isUtf8 } from "node:buffer";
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
import { utf16EncodingOf } from "../../files/decode.ts";
import { writeAtomically } from "../../files/write.ts";
import { systemCode } from "../../messages/wfe-error.ts";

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

/** The text of a file that we edit. Its encoding, BOM and line ends are kept, as is every byte that we do not change. */
export interface FileTextWithEncoding {
  /** Without its BOM. */
  text: string;
  /** `bytes` stands for any encoding but UTF-8 and UTF-16: each byte is one character, and only ASCII can be added. */
  encoding: "utf8" | "utf16" | "bytes";
  lineEnd: string;
  /** The bytes to save for an edited text. */
  encode(text: string): Buffer;
}

export function savedText(bytes: Buffer): FileTextWithEncoding {
  const utf16 = utf16EncodingOf(bytes);
  const coding = utf16 ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  const ordered = (data: Buffer): Buffer => (utf16 === "utf-16be" ? Buffer.from(data).swap16() : data);
  const whole = ordered(bytes).toString(coding);
  const bom = /^(?:\ufeff+|\xef\xbb\xbf)/.exec(whole)?.[0] ?? "";
  return {
    text: whole.slice(bom.length),
    encoding: ({ utf16le: "utf16", utf8: "utf8", latin1: "bytes" } as const)[coding],
    lineEnd: /\r*\n|\r/.exec(whole)?.[0] ?? "\n",
    encode: (text) => ordered(Buffer.from(bom + text, coding)),
  };
}
