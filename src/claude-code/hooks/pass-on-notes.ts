// Gives a step's subagent what the user has said to the run since its brief was written.
import { userWordsSince } from "../../brief/user-words.ts";
import { userMessagesOf } from "../../core/user-messages.ts";
import { recordHeard } from "../../runs/agent-driven-runs.ts";
import type { RunStore } from "../../store/store.ts";
import type { AgentLaunchRecord } from "../hook-state.ts";
import { stepOfLaunch, withRunInHook } from "./conversation-runs.ts";
import { type HookAnswer, type HookEvent, tellModel } from "./protocol.ts";

/** The words that the agent has yet to be given. They count as given from here on, so the caller must pass them on. */
export function takeUnheardWords(store: RunStore, launch: AgentLaunchRecord): string | undefined {
  const node = stepOfLaunch(store, launch);
  const before = node && recordHeard(store, node.id, launch.serial);
  if (before === undefined) return undefined;
  const from = Math.max(before, launch.continues?.heard ?? 0);
  return from < userMessagesOf(store.run).length ? userWordsSince(store, from) : undefined;
}

/** The hook around a subagent's tool call. The words reach the agent with that call's result. */
export function passOnNotes(event: HookEvent, launch: AgentLaunchRecord): Promise<HookAnswer | undefined> {
  return withRunInHook(launch.path, (store) => {
    const text = takeUnheardWords(store, launch);
    return text === undefined ? undefined : tellModel(event, [text]);
  });
}
