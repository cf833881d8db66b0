// What all of a worker's activities share: its connection, its settings and its folder on disk.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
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
import type { JobSlots } from "./job-slots.ts";
import { KeptConversations } from "./kept-conversations.ts";

export interface WorkerContext {
  connection: TemporalConnection;
  dir: WorkerDir;
  settings: Settings;
  owner: OwnerProcess;
  jobs: JobSlots;
  /** The task queue that only this process polls. */
  queue: string;
  /** The task queue for steps whose conversations this worker keeps. It stays the same after a restart. */
  keeperQueue: string;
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
  /** Tells this folder from other workers' folders. */
  readonly id: string;
  readonly conversations: KeptConversations;
  readonly #folder: string;
  /** By remote: the clones that no step is using, the last used last. */
  readonly #freeClones = new Map<string, WorkerClone[]>();
  /** The roots of all the clones that this process has used. */
  readonly #roots = new Set<string>();

  private constructor(folder: string) {
    this.id = hashOf(`${hostname()} ${folder}`);
    this.conversations = new KeptConversations(join(folder, "conversations.json"));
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

  /**
   * Gives `work` the clone at `wanted` if that is free, and otherwise one that no kept conversation needs. One that was
   * last on `branch` comes first, since it has had that run's `setup`.
   */
  async withClone<T>(
    url: string,
    branch: string,
    work: (clone: WorkerClone) => Promise<T>,
    wanted?: string,
  ): Promise<T> {
    const free = this.#freeClones.get(url) ?? [];
    this.#freeClones.set(url, free);
    const spare = free.filter(({ root }) => !this.conversations.holdsClone(root));
    const clone =
      free.find(({ root }) => root === wanted) ??
      (wanted === undefined || this.#roots.has(wanted) ? undefined : new WorkerClone(wanted)) ??
      spare.findLast((each) => each.branch === branch) ??
      spare.at(-1) ??
      new WorkerClone(this.#unusedRoot(url));
    if (free.includes(clone)) free.splice(free.indexOf(clone), 1);
    this.#roots.add(clone.root);
    return work(clone).finally(() => free.push(clone));
  }

  #unusedRoot(url: string): string {
    for (let number = 1; ; number++) {
      const root = join(this.#folder, "clones", `${hashOf(url)}-${number}`);
      if (!this.#roots.has(root) && !this.conversations.holdsClone(root)) return root;
    }
  }
}
