// The PreToolUse hook on the Agent tool: replaces a ticket with its brief, which the main conversation never sees.
// On SendMessage, it replaces the ticket with the user's answer.
import { readFileSync } from "node:fs";
import { chooseLanguage, words } from "../../messages/localization.ts";
import { explain, WfeError } from "../../messages/wfe-error.ts";
import { adoptAttempt, dispatchOf, readTicket, stepToLaunch } from "../../runs/agent-driven-runs.ts";
import { languageOf } from "../../runs/open.ts";
import { runArgument } from "../../store/paths.ts";
import type { RunStore } from "../../store/store.ts";
import {
  attemptKey,
  follow,
  followedRuns,
  hooksSeeAllTools,
  noteSession,
  readHookState,
  setHookState,
} from "../hook-state.ts";
import { readerType } from "../installed-paths.ts";
import { continuation, newAgentNote } from "./continue-agent.ts";
import { withRunInHook } from "./conversation-runs.ts";
import { type HookAnswer, type HookEvent, refuseTool } from "./protocol.ts";

function replaceTicketWithBrief(event: HookEvent, store: RunStore, serial: number): HookAnswer {
  const [{ path }, language] = [store, languageOf(store)];
  const name = runArgument(path);
  const node = stepToLaunch(store, serial);
  if (node instanceof Error) return refuseTool(explain(node, language));
  const { brief_path, description, subagent_type, model, effort } = dispatchOf(store, node, { reader: readerType() });
  const prompt = readFileSync(brief_path, "utf8");
  if (readHookState("launched", attemptKey(path, serial))) {
    const twice = words(
      `An agent was already launched for "${node.id}": wait for it. If none is at work, run: wfe session resume ${name}`,
      `「${node.id}」的智能体已经启动过，请等待它结束。若它并未在工作，请执行：wfe session resume ${name}`,
    );
    return refuseTool(twice[language]);
  }
  const call = event.tool_use_id ?? "";
  const isMessage = event.tool_name === "SendMessage";
  const continued = isMessage ? continuation(event, store, node) : undefined;
  if (isMessage && !continued) return refuseTool(newAgentNote(store, node));
  // Older hooks match only Bash and the edit tools, which is enough for the reader.
  const seesAllTools = hooksSeeAllTools() || subagent_type === readerType();
  setHookState("launch", call, {
    call,
    path,
    serial,
    caller: event.agent_id,
    seesAllTools,
    continues: continued?.continues,
  });
  setHookState("call", attemptKey(path, serial), call);
  follow(path);
  noteSession(event.session_id);
  // The attempt has no owner if it was dispatched inside the Bash sandbox, which hides Claude Code's process.
  if (!node.progress.attempt?.owner) adoptAttempt(store, node.id, serial);
  // `isolation` would put the agent's work in a worktree that the next step never sees. A name would make the agent a
  // teammate, whose end fires no hook.
  const dropped = { isolation: undefined, name: undefined, team_name: undefined };
  const updatedInput = {
    ...event.tool_input,
    ...(continued?.input ?? { description, subagent_type, model, effort, prompt, ...dropped }),
  };
  return { hookSpecificOutput: { hookEventName: "PreToolUse", updatedInput } };
}

export async function launchAgent(event: HookEvent, ticket: string): Promise<HookAnswer | undefined> {
  try {
    const { run, serial } = readTicket(ticket);
    return await withRunInHook(run, (store) => replaceTicketWithBrief(event, store, serial));
  } catch (error) {
    if (!(error instanceof WfeError) || !["bad-ticket", "run-not-found", "run-ambiguous"].includes(error.code))
      throw error;
    // If this conversation drives no run, the text only looks like a ticket, and the call is left alone.
    if (followedRuns().length === 0) return undefined;
    const copy = words("Copy the dispatch's prompt exactly.", "请原样复制 dispatch 中的 prompt。");
    const language = chooseLanguage(undefined, [event.tool_input?.prompt ?? ""]);
    return refuseTool(`${error.what[language]} ${copy[language]}`);
  }
}
