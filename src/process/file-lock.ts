// Locks of the operating system, which die with their holder.
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { systemCode, WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";

interface Binding {
  tryLock(descriptor: number, offset: number, length: number, exclusive: boolean): void;
  waitForLockSync(descriptor: number, offset: number, length: number, exclusive: boolean): void;
  unlock(descriptor: number, offset: number, length: number): void;
}

let loaded: Binding | undefined;

/** The package's binary alone: its own loader takes ten times as long, which is why its version is pinned. */
export function binding(): Binding {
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

/** False where another holds the lock. */
export function tryLock(descriptor: number, exclusive: boolean): boolean {
  try {
    binding().tryLock(descriptor, 0, 0, exclusive);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EAGAIN") return false;
    throw error;
  }
}

/** Whether some process holds the lock on that file; undefined where the file is gone. Any number may ask at once. */
export function isLocked(path: string): boolean | undefined {
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, "r");
    return !tryLock(descriptor, false);
  } catch (error) {
    if (systemCode(error) === "ENOENT" || systemCode(error) === "ENOTDIR") return undefined;
    throw error;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
