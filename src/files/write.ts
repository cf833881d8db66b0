import { closeSync, fsyncSync, futimesSync, mkdirSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";

export const PRIVATE_FILE = 0o600;

export function makePrivateFolder(path: string): void {
  mkdirSync(path, { recursive: true, mode: 0o700 });
}

interface AtomicWriteOptions {
  /** Whether the content must be on disk before the call returns. */
  sync?: boolean;
  mode?: number;
  /** The file's modification time, in seconds since 1970. */
  modifiedAt?: number;
  /** The temporary file that is written first and then renamed. It must be on the same file system. */
  temporaryFile?: string;
}

/** Replaces a file so that a reader sees the old content or the new, never a part. */
export function writeAtomically(path: string, content: string | Uint8Array, options: AtomicWriteOptions = {}): void {
  const { sync = false, mode = PRIVATE_FILE, temporaryFile = `${path}.${process.pid}.tmp` } = options;
  const descriptor = openSync(temporaryFile, "w", mode);
  try {
    writeFileSync(descriptor, content);
    if (options.modifiedAt) futimesSync(descriptor, options.modifiedAt, options.modifiedAt);
    if (sync) fsyncSync(descriptor);
    renameSync(temporaryFile, path);
  } catch (error) {
    rmSync(temporaryFile, { force: true });
    throw error;
  } finally {
    closeSync(descriptor);
  }
}

/** Puts a folder's new entries on disk: syncing a file does not sync its name. */
export function syncFolder(path: string): void {
  const descriptor = openSync(path, "r");
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}
