// Stop: the root may end its turn while its agents work, but is reminded, once, of what nobody else would do.

import type { StepNode } from "../../core/run.ts";
import { ownersOf } from "../../core/status.ts";
import { STOPPED_BY_USER } from "../../messages/reasons.ts";
import { isUnattended } from "../../runs/follow.ts";
import { endWithoutVerdict } from "../../runs/session.ts";
import type { RunStore } from "../../store/store.ts";
import {
  type AgentLaunchRecord,
  attemptKey,
  claudePid,
  followedRuns,
  readHookState,
  setHookStateOnce,
  unfollow,
} from "../hook-state.ts";
import { startedAgent } from "./agent-files.ts";
import { type HookAnswer, type HookEvent, tellModel } from "./event.ts";
import {
  dispatchesOf,
  fitting,
  hookedNext,
  noteOf,
  ownSteps,
  serialOf,
  sessionSummary,
  unlaunchedSteps,
  withHookedRun,
  withWarnings,
} from "./hooked-run.ts";

/** Whether another conversation has resumed the run. */
const isTakenOver = ({ run }: RunStore): boolean =>
  ownersOf(run).some(({ kind, pid }) => kind === "session" && pid !== claudePid());

const launchOf = (store: RunStore, node: StepNode): AgentLaunchRecord | undefined =>
  readHookState("launch", readHookState("call", attemptKey(store.path, serialOf(node))));

/** The dispatches that the root has yet to launch. A subagent's blocking call goes on after the root's turn. */
const dueFromRoot = (store: RunStore): StepNode[] =>
  unlaunchedSteps(store).filter((node) => !launchOf(store, node)?.caller);

/** Esc ends a blocking agent and fires no hook. No such agent outlives the root's turn, so it is found out here. */
function recordStoppedAgents(event: HookEvent, store: RunStore): void {
  for (const { call, serial } of dueFromRoot(store).flatMap((node) => launchOf(store, node) ?? []))
    if (startedAgent(event, call)) endWithoutVerdict(store, serial, "unavailable", STOPPED_BY_USER);
}

async function reminder(event: HookEvent, store: RunStore, runs: number): Promise<string | undefined> {
  const key = (serial: number): string => attemptKey(store.path, serial);
  if (isUnattended(store.run) || isTakenOver(store)) return void unfollow(store.path);
  recordStoppedAgents(event, store);
  // With no agent out, no notification will wake the root, so the engine's own work is waited for here.
  const waits = ownSteps(store).length === 0 && !readHookState("awaited", key(store.run.serial));
  const view = await hookedNext(store, waits);
  if (view.status !== "running") {
    unfollow(store.path);
    return store.run.cancelled === undefined ? noteOf(view) : undefined;
  }
  if (ownSteps(store).length === 0)
    return setHookStateOnce("awaited", key(store.run.serial)) ? noteOf(view) : undefined;
  const forgotten = dueFromRoot(store).filter((node) => !readHookState("reminded", key(serialOf(node))));
  const dispatch = fitting(dispatchesOf(store, forgotten), runs);
  if (dispatch.length === 0) return undefined;
  for (const node of forgotten.slice(0, dispatch.length)) setHookStateOnce("reminded", key(serialOf(node)));
  return noteOf(sessionSummary(store, dispatch));
}

export async function rootStopped(event: HookEvent): Promise<HookAnswer | undefined> {
  const paths = followedRuns();
  const warnings: string[] = [];
  const remind = async (path: string): Promise<string | undefined> => {
    try {
      return await withHookedRun(path, (store) => reminder(event, store, paths.length), warnings);
    } catch (error) {
      // Or every later turn would end with the same fault.
      unfollow(path);
      throw error;
    }
  };
  const notes = (await Promise.all(paths.map(remind))).filter(Boolean);
  return notes.length > 0 ? withWarnings(tellModel(event, notes.join("\n")), warnings) : undefined;
}
