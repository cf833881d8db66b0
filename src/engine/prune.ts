import { rmSync } from "node:fs";
import { isActive, isFinished, statusOf } from "../core/status.ts";
import type { Words } from "../messages/words.ts";
import { liveness } from "../process/identity.ts";
import { allRuns } from "../store/listing.ts";
import { runFolder } from "../store/paths.ts";
import { RunStore } from "../store/store.ts";

interface Pruning {
  home: string;
  /** Only runs that last changed before this go. */
  before: number;
  dryRun: boolean;
  warn(message: Words): void;
}

/** Removes old finished runs with their history, and gives their paths. A run whose worktree holds work stays. */
export async function pruneRuns({ home, before, dryRun, warn }: Pruning): Promise<string[]> {
  const pruned: string[] = [];
  for (const { path, status, updated_at } of allRuns(home, warn)) {
    if (!isFinished(status) || Date.parse(updated_at) >= before) continue;
    const store = RunStore.open(path, warn);
    const mayGo = (): boolean =>
      isFinished(statusOf(store.run)) && store.run.updatedAt < before && !isActive(store.run, liveness);
    const { worktree } = store.run;
    if (!mayGo()) continue;
    if (dryRun) {
      pruned.push(path);
      continue;
    }
    if (worktree && !(await (await import("../workspace/worktree.ts")).removeWorktree(worktree))) continue;
    // Under the lock, since someone may be resuming it.
    store.change(() => {
      if (!mayGo()) return;
      rmSync(path, { force: true });
      rmSync(runFolder(path), { recursive: true, force: true });
      pruned.push(path);
    });
    store.close();
  }
  return pruned;
}
