// Standard streams that a child can also open by name. Node would give it sockets, and on Linux `> /dev/stderr` and
// reading `/dev/stdin` fail on those. Wherever the system refuses what is tried here, the child gets sockets after all.
import { spawnSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Holds a file without opening it for reading or writing. Node has no name for it. */
const O_PATH = 0o10000000;
const BATCH = 8;

/** Descriptors of FIFOs that have no name any more. Node cannot make a pipe, but can open these again and again. */
const idle: number[] = [];
let usable = process.platform === "linux";

/** What `use` opens in the folder lives on without it, so nothing is left to clean up after a crash. */
function inPrivateFolder<T>(use: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "wfe-"));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function makeFifos(folder: string): number[] {
  const paths = Array.from({ length: BATCH }, (_, index) => join(folder, String(index)));
  spawnSync("mkfifo", paths, { stdio: "ignore" });
  return paths.map((path) => openSync(path, O_PATH));
}

export interface Pipe {
  /** It never blocks. */
  reader: number;
  /** The caller closes it once the child has it. */
  writer: number;
  /** Closes the reader of a pipe that no process writes to. */
  close(): void;
  /** In place of `close`, where a stream has taken the reader over and closed it. */
  release(hasEnded: boolean): void;
}

export function outputPipe(): Pipe | undefined {
  if (!usable) return undefined;
  try {
    if (idle.length === 0) idle.push(...inPrivateFolder(makeFifos));
    const fifo = idle.pop() as number;
    const path = `/proc/self/fd/${fifo}`;
    const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return {
      reader,
      writer: openSync(path, constants.O_WRONLY),
      close() {
        closeSync(reader);
        idle.push(fifo);
      },
      // Without an end-of-file, some process still holds it, and would write into the next step's output.
      release: (hasEnded) => (hasEnded ? idle.push(fifo) : closeSync(fifo)),
    };
  } catch {
    usable = false;
    return undefined;
  }
}

/** A descriptor from which the text can be read. The caller closes it once the child has it. */
export function inputFile(text: string): number | undefined {
  if (!usable) return undefined;
  try {
    return inPrivateFolder((folder) => {
      writeFileSync(join(folder, "input"), text);
      return openSync(join(folder, "input"), "r");
    });
  } catch {
    return undefined;
  }
}
