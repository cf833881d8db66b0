// The Stop hook. The main conversation may end its turn while agents work, but is reminded once of each unlaunched step.

import { STOPPED_BY_USER } from "../../core/display-status.ts";
import type { StepNode } from "../../core/run.ts";
import { awaitsCleanUp, ownersOf } from "../../core/run-status.ts";
import { serialOf } from "../../core/step-tree-queries.ts";
import { endWithoutVerdict } from "../../runs/agent-driven-runs.ts";
import { isUnattended } from "../../runs/follow.ts";
import type { RunStore } from "../../store/store.ts";
import {
  type AgentLaunchRecord,
  attemptKey,
  claudePid,
  followedRuns,
  goesOn,
  readHookState,
  setHookStateOnce,
  unfollow,
} from "../hook-state.ts";
import {
  dispatchesOf,
  dispatchesThatFit,
  dispatchFromHook,
  noteOf,
  ownSteps,
  sessionSummary,
  unlaunchedSteps,
  withRunInHook,
} from "./conversation-runs.ts";
import { type HookAnswer, type HookEvent, tellModel } from "./protocol.ts";
import { startedAgent } from "./subagent-call-lookup.ts";

/** Whether another conversation has resumed the run. */
const isTakenOver = ({ run }: RunStore): boolean =>
  ownersOf(run).some(({ kind, pid }) => kind === "session" && pid !== claudePid());

const launchOf = (store: RunStore, node: StepNode): AgentLaunchRecord | undefined =>
  readHookState("launch", readHookState("call", attemptKey(store.path, serialOf(node))));

/** The steps yet to be launched. Those that a subagent launched are left out: its blocking call outlasts the turn. */
const stepsToLaunch = (store: RunStore): StepNode[] =>
  unlaunchedSteps(store).filter((node) => !launchOf(store, node)?.caller);

/** Esc ends a blocking agent without firing a hook. It cannot outlive the turn, so if it has no result, it was stopped. */
async function recordStoppedAgents(event: HookEvent, store: RunStore): Promise<void> {
  for (const { call, serial } of stepsToLaunch(store).flatMap((node) => launchOf(store, node) ?? []))
    if (startedAgent(event, call)) await endWithoutVerdict(store, serial, "unavailable", STOPPED_BY_USER);
}

async function reminder(event: HookEvent, store: RunStore, runs: number): Promise<string | undefined> {
  const key = (serial: number): string => attemptKey(store.path, serial);
  if (isUnattended(store.run) || isTakenOver(store)) return void unfollow(store.path);
  await recordStoppedAgents(event, store);
  // If no agent is running, no notification will wake the conversation, so this hook waits for the engine's own work.
  const waits = ownSteps(store).length === 0 && !readHookState("awaited", key(store.run.serial));
  const hadCleanUp = awaitsCleanUp(store.run);
  const view = await dispatchFromHook(store, waits);
  if (!goesOn(view)) {
    unfollow(store.path);
    // Whoever has cancelled the run knows that, but not how its clean-up has gone since.
    return store.run.cancelled === undefined || hadCleanUp ? noteOf(view) : undefined;
  }
  if (ownSteps(store).length === 0)
    return setHookStateOnce("awaited", key(store.run.serial)) ? noteOf(view) : undefined;
  const forgotten = stepsToLaunch(store).filter((node) => !readHookState("reminded", key(serialOf(node))));
  const dispatch = dispatchesThatFit(dispatchesOf(store, forgotten), runs);
  // An agent outside the conversation asks with no notification, so the model may not have heard of its question.
  const untold = view.questions
    .map(({ question_id }) => key(question_id))
    .filter((asker) => !readHookState("call", asker) && setHookStateOnce("reminded", asker));
  if (dispatch.length + untold.length === 0) return undefined;
  for (const node of forgotten.slice(0, dispatch.length)) setHookStateOnce("reminded", key(serialOf(node)));
  return noteOf(sessionSummary(store, dispatch));
}

export async function turnEnded(event: HookEvent): Promise<HookAnswer | undefined> {
  const paths = followedRuns();
  const warnings: string[] = [];
  const remind = async (path: string): Promise<string | undefined> => {
    try {
      return await withRunInHook(path, (store) => reminder(event, store, paths.length), warnings);
    } catch (error) {
      // Stop following the run, or every later turn would end with the same error.
      unfollow(path);
      throw error;
    }
  };
  const notes = (await Promise.all(paths.map(remind))).filter((note) => note !== undefined);
  return notes.length > 0 ? tellModel(event, notes, warnings) : undefined;
}
