// Stop: the root may end its turn while its agents work, but is reminded, once, of what nobody else would do.
import { ownersOf } from "../../core/status.ts";
import { isDriven } from "../../engine/background.ts";
import type { RunStore } from "../../store/store.ts";
import { attemptKey, claudePid, followedRuns, markOnce, readMark, unfollow } from "../marks.ts";
import { type HookAnswer, type HookEvent, tellModel } from "./event.ts";
import {
  dispatchesOf,
  fitting,
  hookedNext,
  noteOf,
  ownSteps,
  serialOf,
  standing,
  unlaunchedSteps,
  withHookedRun,
  withWarnings,
} from "./hooked-run.ts";

/** Whether another conversation has resumed the run. */
const isTakenOver = ({ run }: RunStore): boolean =>
  ownersOf(run).some(({ kind, pid }) => kind === "session" && pid !== claudePid());

async function reminder(store: RunStore, runs: number): Promise<string | undefined> {
  const key = (serial: number): string => attemptKey(store.path, serial);
  if (isDriven(store.run) || isTakenOver(store)) return void unfollow(store.path);
  // With no agent out, no notification will wake the root, so the engine's own work is waited for here.
  const waits = ownSteps(store).length === 0 && !readMark("awaited", key(store.run.serial));
  const view = await hookedNext(store, waits);
  if (view.status !== "running") {
    unfollow(store.path);
    return store.run.cancelled === undefined ? noteOf(view) : undefined;
  }
  if (ownSteps(store).length === 0) return markOnce("awaited", key(store.run.serial)) ? noteOf(view) : undefined;
  const forgotten = unlaunchedSteps(store).filter((node) => !readMark("reminded", key(serialOf(node))));
  const dispatch = fitting(dispatchesOf(store, forgotten), runs);
  if (dispatch.length === 0) return undefined;
  for (const node of forgotten.slice(0, dispatch.length)) markOnce("reminded", key(serialOf(node)));
  return noteOf(standing(store, dispatch));
}

export async function rootStopped(event: HookEvent): Promise<HookAnswer | undefined> {
  const paths = followedRuns();
  const warnings: string[] = [];
  const remind = async (path: string): Promise<string | undefined> => {
    try {
      return await withHookedRun(path, (store) => reminder(store, paths.length), warnings);
    } catch (error) {
      // Or every later turn would end with the same fault.
      unfollow(path);
      throw error;
    }
  };
  const notes = (await Promise.all(paths.map(remind))).filter(Boolean);
  return notes.length > 0 ? withWarnings(tellModel(event, notes.join("\n")), warnings) : undefined;
}
