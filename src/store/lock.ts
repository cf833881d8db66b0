// Locks of the operating system, which die with their holder.
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { PRIVATE_FILE } from "../files/write.ts";
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";

interface Binding {
  tryLock(descriptor: number, offset: number, length: number, exclusive: boolean): void;
  waitForLockSync(descriptor: number, offset: number, length: number, exclusive: boolean): void;
  unlock(descriptor: number, offset: number, length: number): void;
}

let loaded: Binding | undefined;

/** The package's binary alone: its own loader takes ten times as long, which is why its version is pinned. */
function binding(): Binding {
  if (loaded) return loaded;
  const platform = `${process.platform}-${process.arch}`;
  const binary = `fs-native-extensions/prebuilds/${platform}/fs-native-extensions.node`;
  const addon = { exports: {} };
  try {
    process.dlopen(addon, module.paths.map((folder) => join(folder, binary)).find(existsSync) ?? binary);
  } catch (error) {
    throw new WfeError(
      "no-file-lock",
      words(`The file lock cannot be loaded on ${platform}: ${error}`, `无法在 ${platform} 上加载文件锁：${error}`),
      words(
        "Reinstall workflow-engine. On Linux it needs glibc: Alpine's musl is not supported.",
        "请重新安装 workflow-engine。在 Linux 上需要 glibc，不支持 Alpine 的 musl。",
      ),
    );
  }
  loaded = addon.exports as Binding;
  return loaded;
}

export class Lock {
  readonly #descriptor: number;

  constructor(path: string) {
    this.#descriptor = openSync(path, "a", PRIVATE_FILE);
  }

  /** Waits for the lock and holds it during `work`, which must not wait for anything slow. */
  during<T>(work: () => T): T {
    binding().waitForLockSync(this.#descriptor, 0, 0, true);
    try {
      return work();
    } finally {
      binding().unlock(this.#descriptor, 0, 0);
    }
  }

  /** Takes the lock until `close`, unless another holds it. */
  tryToHold(): boolean {
    try {
      binding().tryLock(this.#descriptor, 0, 0, true);
      return true;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "EAGAIN") return false;
      throw error;
    }
  }

  close(): void {
    closeSync(this.#descriptor);
  }
}
