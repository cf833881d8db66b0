// The hooks on the SendMessage tool, by which the subagent that asked a question goes on with the user's answer.
import { userWordsSince } from "../../brief/user-words.ts";
import type { StepNode } from "../../core/run.ts";
import { isCancelled } from "../../core/step-tree-queries.ts";
import { userMessagesOf } from "../../core/user-messages.ts";
import { words } from "../../messages/localization.ts";
import { languageOf } from "../../runs/open.ts";
import { runArgument } from "../../store/paths.ts";
import type { RunStore } from "../../store/store.ts";
import { askingAgentOf, forgetAskingAgent } from "../asking-agents.ts";
import { type AgentLaunchRecord, dropHookState, setHookState } from "../hook-state.ts";
import { dispatchesOf, noteOf, sessionSummary, stepOfLaunch, withRunInHook } from "./conversation-runs.ts";
import { type HookAnswer, type HookEvent, refuseTool, tellModel } from "./protocol.ts";

const GO_ON = words(
  "Go on with your task, and end with the report that your brief asks for.",
  "请继续你的任务，并以任务书要求的报告结尾。",
);

const USE_AGENT_TOOL = words(
  "That agent cannot go on. A new one takes over, whose brief holds the question and the answer.",
  "该智能体无法继续，改由新的智能体接手，其任务书中包含问题和答复。",
);

export const newAgentNote = (store: RunStore, node: StepNode): string =>
  `${USE_AGENT_TOOL[languageOf(store)]}\n${noteOf(sessionSummary(store, dispatchesOf(store, [node])))}`;

/** The input that SendMessage gets in place of a ticket. Undefined if the step's agent cannot go on. */
export function continuation(
  event: HookEvent,
  store: RunStore,
  node: StepNode,
): { input: object; continues: AgentLaunchRecord["continues"] } | undefined {
  const earlier = askingAgentOf(store, node);
  if (!earlier) return undefined;
  // The agent may be at work before PostToolUse names it.
  setHookState("agent", earlier.agent, event.tool_use_id ?? "");
  const message = `${userWordsSince(store, earlier.heard)}\n\n${GO_ON[store.run.language]}`;
  const continues = { call: earlier.call, heard: userMessagesOf(store.run).length };
  return { input: { to: earlier.agent, message }, continues };
}

/** Claude Code could not wake the agent, for instance because its transcript is gone. The ticket is still good. */
export function continuationFailed(event: HookEvent, launch: AgentLaunchRecord): Promise<HookAnswer | undefined> {
  return withRunInHook(launch.path, (store) => {
    const node = stepOfLaunch(store, launch);
    dropHookState("launch", launch.call);
    if (!node) return undefined;
    forgetAskingAgent(store.path, node);
    return tellModel(event, [newAgentNote(store, node)]);
  });
}

/** Refuses a message with no ticket to a step's agent that works or waits for its answer: the judges would never see it. */
export function guardMessage(launch: Pick<AgentLaunchRecord, "path" | "serial">): Promise<HookAnswer | undefined> {
  return withRunInHook(launch.path, (store) => {
    const { run, path } = store;
    const name = runArgument(path);
    const node = [...run.nodes.values()].find(({ progress: { attempt, last } }) =>
      [attempt?.serial, last?.end === "question" && last.serial].includes(launch.serial),
    );
    if (!node || isCancelled(run, node)) return undefined;
    const reason =
      node.progress.attempt?.serial === launch.serial
        ? words(
            `That agent works on step "${node.id}". Pass on the user's words with: wfe tell ${name} '<text>'. They then reach it, and the later steps too.`,
            `该智能体正在执行步骤「${node.id}」。请这样转达用户的话：wfe tell ${name} '<内容>'。它和后续步骤都会收到。`,
          )
        : words(
            `That agent asked a question for step "${node.id}", and the answer must go through wfe. Run this, and follow its message: wfe session next ${name}`,
            `该智能体为步骤「${node.id}」提了问题，答复必须经由 wfe 转达。请执行并按返回的 message 行事：wfe session next ${name}`,
          );
    return refuseTool(reason[languageOf(store)]);
  });
}
