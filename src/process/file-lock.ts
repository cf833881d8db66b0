// File locks of the operating system, which releases them when the process that holds them dies.
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { words } from "../messages/localization.ts";
import { systemCode, WfeError } from "../messages/wfe-error.ts";

interface FileLockBinding {
  tryLock(descriptor: number, offset: number, length: number, exclusive: boolean): void;
  waitForLockSync(descriptor: number, offset: number, length: number, exclusive: boolean): void;
  unlock(descriptor: number, offset: number, length: number): void;
}

let loaded: FileLockBinding | undefined;

/** Loads the binary of fs-native-extensions directly, as the package's loader takes ten times as long. Hence its pinned version. */
export function fileLockBinding(): FileLockBinding {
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
  loaded = addon.exports as FileLockBinding;
  return loaded;
}

/** Takes the lock without waiting. Returns false if another process holds it. */
export function tryLock(descriptor: number, exclusive: boolean): boolean {
  try {
    fileLockBinding().tryLock(descriptor, 0, 0, exclusive);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EAGAIN") return false;
    throw error;
  }
}

/** Whether some process holds the lock on that file; undefined where the file is gone. Callers do not block each other. */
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
