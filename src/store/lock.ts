import { closeSync, openSync } from "node:fs";
import { PRIVATE_FILE } from "../files/write.ts";
import { fileLockBinding, tryLock } from "../process/file-lock.ts";

/** An exclusive lock on a file. The operating system releases it when the process that holds it dies. */
export class FileLock {
  readonly #descriptor: number;

  constructor(path: string) {
    this.#descriptor = openSync(path, "a", PRIVATE_FILE);
  }

  /** Waits for the lock and holds it during `work`, which must not wait for anything slow. */
  withLock<T>(work: () => T): T {
    fileLockBinding().waitForLockSync(this.#descriptor, 0, 0, true);
    try {
      return work();
    } finally {
      fileLockBinding().unlock(this.#descriptor, 0, 0);
    }
  }

  /** Takes the lock and keeps it until `close`. Returns false, without waiting, if someone else holds it. */
  tryAcquire(): boolean {
    return tryLock(this.#descriptor, true);
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
