// Finds the handler for a hook event. Every event of every conversation passes here, so the engine is loaded lazily.
import { existsSync } from "node:fs";
import {
  type AgentLaunchRecord,
  attemptKey,
  followedRuns,
  hookStateFolder,
  readHookState,
  setHookState,
} from "../hook-state.ts";
import type { SubagentOutcome } from "./agent-end.ts";
import type { HookAnswer, HookEvent } from "./protocol.ts";
import { callOfAgent } from "./subagent-call-lookup.ts";

export type HookHandler = () => Promise<HookAnswer | undefined>;

/** The hook state knows only background agents: a blocking call gives the agent's id only when the agent is done. */
const callOf = (event: HookEvent): string | undefined => readHookState("agent", event.agent_id) ?? callOfAgent(event);

const launchOf = (event: HookEvent): AgentLaunchRecord | undefined =>
  event.agent_id && existsSync(hookStateFolder()) ? readHookState("launch", callOf(event)) : undefined;

/** A dispatch's prompt starts with its ticket, or at least names its brief. A ticket that is only quoted is ignored. */
function ticketIn(prompt: string): string | undefined {
  const found = /^\s*wfe ticket: (\S+@(\d+))\s*$/m.exec(prompt);
  return found && (found.index === 0 || prompt.includes(`/${found[2]}.brief.md`)) ? found[1] : undefined;
}

function beforeTool(event: HookEvent): HookHandler | undefined {
  const { prompt = "", command = "", message, to } = event.tool_input ?? {};
  const launch = launchOf(event);
  if (launch || event.agent_type?.endsWith("wfe-reader"))
    return async () => (await import("./guard-agent.ts")).guardAgent(event, launch);
  const isMessage = event.tool_name === "SendMessage";
  const ticket = event.tool_name === "Agent" ? ticketIn(prompt) : isMessage && ticketIn(String(message));
  if (ticket) return async () => (await import("./replace-ticket-with-brief.ts")).launchAgent(event, ticket);
  const addressee = isMessage && (readHookState("launch", readHookState("agent", to)) ?? readHookState("asked", to));
  if (addressee) return async () => (await import("./continue-agent.ts")).guardMessage(addressee);
  const mayCutShort = event.tool_name === "Bash" && /\bcommit\b|\bsession\s+report\b|\bupdate\b/.test(command);
  if (mayCutShort && followedRuns().length > 0)
    return async () => (await import("./guard-conversation.ts")).guardConversation(event, command);
  return undefined;
}

function afterAgents(event: HookEvent, ends: SubagentOutcome[]): HookHandler | undefined {
  return ends.length > 0 ? async () => (await import("./agent-end.ts")).agentsEnded(event, ends) : undefined;
}

/** In Claude Code's auto mode, a subagent ends by passing its report to the SubagentHandback tool. */
function afterHandback(event: HookEvent): HookHandler | undefined {
  const launch = event.tool_response?.success ? launchOf(event) : undefined;
  return launch && (async () => (await import("./agent-end.ts")).agentHandedBack(event, launch));
}

function afterTool(event: HookEvent): HookHandler | undefined {
  if (event.tool_name === "SubagentHandback") return afterHandback(event);
  const launch = readHookState("launch", event.tool_use_id);
  if (!launch) {
    const own = launchOf(event);
    return own && (async () => (await import("./pass-on-notes.ts")).passOnNotes(event, own));
  }
  const { status, agentId, content = [], success, resumedAgentId } = event.tool_response ?? {};
  if (launch.continues && !success && !event.is_interrupt)
    return async () => (await import("./continue-agent.ts")).continuationFailed(event, launch);
  if (event.error !== undefined)
    return afterAgents(event, [{ launch, error: event.error, byUser: event.is_interrupt === true }]);
  if (status === "completed") return afterAgents(event, [{ launch, answer: content.map(({ text }) => text).join("") }]);
  // With background tasks switched off, SendMessage returns only once the agent has stopped.
  const answer = launch.continues && !resumedAgentId ? readHookState("answer", launch.call) : undefined;
  if (answer !== undefined) return afterAgents(event, [{ launch, answer }]);
  // The call has only launched a background agent, which has not ended yet.
  return async () => {
    if (agentId) setHookState("agent", agentId, launch.call);
    setHookState("launched", attemptKey(launch.path, launch.serial), true);
    return undefined;
  };
}

const unescaped = (text = ""): string => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

/** Reads the task notifications in a prompt. An agent's own text is escaped in them, so it cannot forge one. */
function notifiedEnds(prompt = ""): SubagentOutcome[] {
  return prompt
    .split(/^<task-notification>/m)
    .slice(1)
    .flatMap((notification): SubagentOutcome | SubagentOutcome[] => {
      const tag = (name: string): string | undefined =>
        new RegExp(`<${name}>(.*?)</${name}>`, "s").exec(notification)?.[1];
      const launch = readHookState("launch", readHookState("agent", tag("task-id")) ?? tag("tool-use-id"));
      const status = tag("status");
      if (!launch || !status || status === "running") return [];
      // This tells of the question, late, and the agent is at work again on the answer.
      if (launch.continues && launch.continues.call === tag("tool-use-id")) return [];
      return status === "completed"
        ? { launch, answer: unescaped(tag("result")) }
        : { launch, error: unescaped(tag("summary")) || status, byUser: status === "killed" };
    });
}

/** Reads the reports that auto mode delivers as indented messages. The notification that follows one may fire no hook. */
function handedBack(prompt = ""): SubagentOutcome[] {
  const messages = prompt.matchAll(/^<agent-message from="([^"]+)"[^\n]*\n(.*?)^<\/agent-message>/gms);
  return [...messages].flatMap(([, agent, body = ""]) => {
    const launch = readHookState("launch", readHookState("agent", agent));
    const report = /^\[Subagent hand-back\][^\n]*\n(.*)/ms.exec(body)?.[1];
    return launch && report !== undefined ? { launch, answer: report.replace(/^ {2}/gm, "") } : [];
  });
}

/** The handler for the event, or undefined if the event does not concern wfe. */
export function handlerFor(event: HookEvent): HookHandler | undefined {
  switch (event.hook_event_name) {
    case "SessionStart":
      return async () => (await import("./session-start.ts")).sessionStarted(event);
    case "PreToolUse":
      return beforeTool(event);
    case "SubagentStop": {
      const launch = launchOf(event);
      return launch && (async () => (await import("./agent-end.ts")).agentStopped(event, launch));
    }
    case "PostToolUse":
    case "PostToolUseFailure":
      return afterTool(event);
    case "UserPromptSubmit":
      return afterAgents(event, [...handedBack(event.prompt), ...notifiedEnds(event.prompt)]);
    case "Stop":
      return followedRuns().length > 0 ? async () => (await import("./turn-end.ts")).turnEnded(event) : undefined;
    default:
      return undefined;
  }
}
