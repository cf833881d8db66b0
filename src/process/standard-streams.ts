// Standard streams that a child can also open by name. Node would give it sockets, and on Linux `> /dev/stderr` and
// reading `/dev/stdin` fail on those. Wherever the system refuses what is tried here, the child gets sockets after all.
import { spawnSync } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Linux's flag that holds a file without opening it for reading or writing. Node has no constant for it. */
const O_PATH = 0o10000000;
const FIFOS_PER_BATCH = 8;

/** Descriptors of FIFOs that have no name any more. Node cannot make a pipe, but can open these again and again. */
const idleFifos: number[] = [];
let canUseFifos = process.platform === "linux";

/** The folder is deleted at once. Files that `use` opened in it stay usable, and nothing is left to clean up after a crash. */
function inPrivateFolder<T>(use: (folder: string) => T): T {
  const folder = mkdtempSync(join(tmpdir(), "wfe-"));
  try {
    return use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function makeFifos(folder: string): number[] {
  const paths = Array.from({ length: FIFOS_PER_BATCH }, (_, index) => join(folder, String(index)));
  spawnSync("mkfifo", paths, { stdio: "ignore" });
  return paths.map((path) => openSync(path, O_PATH));
}

export interface OutputPipe {
  /** The descriptor of the read end, which never blocks. */
  reader: number;
  /** The descriptor of the write end. The caller closes it once the child has started. */
  writer: number;
  /** Closes the reader of a pipe that no process writes to. */
  close(): void;
  /** In place of `close`, where a stream has taken the reader over and closed it. */
  release(hasEnded: boolean): void;
}

/** Undefined where FIFOs cannot be used. */
export function outputPipe(): OutputPipe | undefined {
  if (!canUseFifos) return undefined;
  try {
    if (idleFifos.length === 0) idleFifos.push(...inPrivateFolder(makeFifos));
    const fifo = idleFifos.pop() as number;
    const path = `/proc/self/fd/${fifo}`;
    const reader = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    return {
      reader,
      writer: openSync(path, constants.O_WRONLY),
      close() {
        closeSync(reader);
        idleFifos.push(fifo);
      },
      // A FIFO that has not ended is not reused: some process still holds it, and would write into the next step's output.
      release: (hasEnded) => (hasEnded ? idleFifos.push(fifo) : closeSync(fifo)),
    };
  } catch {
    canUseFifos = false;
    return undefined;
  }
}

/** A descriptor from which the text can be read. The caller closes it once the child has started. */
export function inputFile(text: string): number | undefined {
  if (!canUseFifos) return undefined;
  try {
    return inPrivateFolder((folder) => {
      writeFileSync(join(folder, "input"), text);
      return openSync(join(folder, "input"), "r");
    });
  } catch {
    return undefined;
  }
}
