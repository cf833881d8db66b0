// What all of a worker's activities share: its connection, its settings and its folder on disk.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { OwnerProcess } from "../../../core/owner-and-baseline-types.ts";
import type { Language } from "../../../core/workflow.ts";
import { dataFolder } from "../../../files/paths.ts";
import { makePrivateFolder } from "../../../files/write.ts";
import { type Localized, words } from "../../../messages/localization.ts";
import { explain } from "../../../messages/wfe-error.ts";
import { reap } from "../../../process/reap.ts";
import { mask, secretsIn } from "../../../secrets/mask.ts";
import type { Settings } from "../../../settings/load-settings.ts";
import { FileLock } from "../../../store/lock.ts";
import { privateFolder } from "../../../store/paths.ts";
import { removeLargeObjects } from "../../../workspace/run-objects.ts";
import { WorkerClone } from "../../../workspace/worker-clone.ts";
import type { TemporalConnection } from "../connection.ts";

export interface WorkerContext {
  connection: TemporalConnection;
  dir: WorkerDir;
  settings: Settings;
  owner: OwnerProcess;
  /** The task queue that only this worker polls. */
  queue: string;
  /** Fires when the worker stops. */
  signal: AbortSignal;
  tell(message: Localized): void;
}

export function workerErrorText({ host }: OwnerProcess, error: unknown, language: Language): string {
  const text = explain(error, language);
  return mask(words(`On ${host}: ${text}`, `在 ${host} 上：${text}`)[language], secretsIn(process.env));
}

const hashOf = (text: string): string => createHash("sha256").update(text).digest("hex").slice(0, 16);

const pathsIn = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];

function removeCopiesOfRuns(folder: string): void {
  for (const runFolder of pathsIn(folder).map(privateFolder).flatMap(pathsIn)) removeLargeObjects(runFolder);
  rmSync(folder, { recursive: true, force: true });
}

/** Holds the worker's copies of runs, and git clones and caches that are reused after a restart. */
export class WorkerDir {
  readonly #folder: string;
  /** By remote: the clones that no step is using, and how many there are in all. */
  readonly #clones = new Map<string, { free: WorkerClone[]; count: number }>();

  private constructor(folder: string) {
    this.#folder = folder;
  }

  /** Takes the first folder that no live worker holds, and ends the processes that its last worker left. */
  static async claim(): Promise<WorkerDir> {
    const parent = join(dataFolder(), "workers");
    for (let number = 1; ; number++) {
      const folder = join(parent, String(number));
      makePrivateFolder(join(folder, "marks"));
      const lock = new FileLock(join(folder, "lock"));
      if (!lock.tryAcquire()) {
        lock.close();
        continue;
      }
      for (const tag of readdirSync(join(folder, "marks"))) {
        await reap({ tag });
        rmSync(join(folder, "marks", tag));
      }
      removeCopiesOfRuns(join(folder, "runs"));
      return new WorkerDir(folder);
    }
  }

  cacheFolderOf = (url: string): string => join(this.#folder, "remotes", `${hashOf(url)}.git`);

  runsFolderOf(chain: string): string {
    return join(this.#folder, "runs", hashOf(chain));
  }

  /** Keeps a process tag in `marks/` during `work`, so that the next worker can end leftovers of a crash. */
  async withProcessTag<T>(tag: string, work: () => Promise<T>): Promise<T> {
    const file = join(this.#folder, "marks", tag);
    writeFileSync(file, "");
    return work().finally(() => rmSync(file, { force: true }));
  }

  async withClone<T>(url: string, work: (clone: WorkerClone) => Promise<T>): Promise<T> {
    const clones = this.#clones.get(url) ?? { free: [], count: 0 };
    this.#clones.set(url, clones);
    const clone =
      clones.free.pop() ?? new WorkerClone(join(this.#folder, "clones", `${hashOf(url)}-${++clones.count}`));
    return work(clone).finally(() => clones.free.push(clone));
  }
}
