// Every event of every conversation passes here, so whether it is ours is settled before any of the engine is loaded.
import { existsSync } from "node:fs";
import {
  type AgentLaunchRecord,
  attemptKey,
  followedRuns,
  hookStateFolder,
  readHookState,
  setHookState,
} from "../hook-state.ts";
import type { SubagentEnd } from "./agent-end.ts";
import { callOfAgent } from "./agent-files.ts";
import type { HookAnswer, HookEvent } from "./event.ts";

export type Job = () => Promise<HookAnswer | undefined>;

/** A blocking agent has no mark, because its call returns only when it is done. */
const callOf = (event: HookEvent): string | undefined => readHookState("agent", event.agent_id) ?? callOfAgent(event);

const launchOf = (event: HookEvent): AgentLaunchRecord | undefined =>
  event.agent_id && existsSync(hookStateFolder()) ? readHookState("launch", callOf(event)) : undefined;

/** A dispatch opens with its ticket, or at least names its brief. A prompt that only quotes a ticket is not ours. */
function ticketIn(prompt: string): string | undefined {
  const found = /^\s*wfe ticket: (\S+@(\d+))\s*$/m.exec(prompt);
  return found && (found.index === 0 || prompt.includes(`/${found[2]}.brief.md`)) ? found[1] : undefined;
}

function beforeTool(event: HookEvent): Job | undefined {
  const { prompt = "", command = "" } = event.tool_input ?? {};
  const launch = launchOf(event);
  if (launch || event.agent_type?.endsWith("wfe-reader"))
    return async () => (await import("./guard-agent.ts")).guardAgent(event, launch);
  const ticket = event.tool_name === "Agent" && ticketIn(prompt);
  if (ticket) return async () => (await import("./launch.ts")).launchAgent(event, ticket);
  if (/\bcommit\b|\bsession\s+report\b|\bupdate\b/.test(command) && followedRuns().length > 0)
    return async () => (await import("./guard-root.ts")).guardRoot(event, command);
  return undefined;
}

function afterAgents(event: HookEvent, ends: SubagentEnd[]): Job | undefined {
  return ends.length > 0 ? async () => (await import("./agent-end.ts")).agentsEnded(event, ends) : undefined;
}

/** In auto mode an agent ends by handing back its one report. */
function afterHandback(event: HookEvent): Job | undefined {
  const launch = event.tool_response?.success ? launchOf(event) : undefined;
  return launch && (async () => (await import("./agent-end.ts")).agentHandedBack(event, launch));
}

function afterTool(event: HookEvent): Job | undefined {
  if (event.tool_name === "SubagentHandback") return afterHandback(event);
  const launch = readHookState("launch", event.tool_use_id);
  if (!launch) return undefined;
  const { status, agentId = "", content = [] } = event.tool_response ?? {};
  if (event.error !== undefined)
    return afterAgents(event, [{ launch, error: event.error, byUser: event.is_interrupt === true }]);
  if (status === "completed") return afterAgents(event, [{ launch, answer: content.map(({ text }) => text).join("") }]);
  // Only a launch notice, which completes nothing.
  return async () => {
    setHookState("agent", agentId, launch.call);
    setHookState("launched", attemptKey(launch.path, launch.serial), true);
    return undefined;
  };
}

const unescaped = (text = ""): string => text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

/** A prompt may hold several notifications. An agent's own words are escaped in them, so they cannot pass for one. */
function notifiedEnds(prompt = ""): SubagentEnd[] {
  return prompt
    .split(/^<task-notification>/m)
    .slice(1)
    .flatMap((notification): SubagentEnd | SubagentEnd[] => {
      const tag = (name: string): string | undefined =>
        new RegExp(`<${name}>(.*?)</${name}>`, "s").exec(notification)?.[1];
      const launch = readHookState("launch", readHookState("agent", tag("task-id")) ?? tag("tool-use-id"));
      const status = tag("status");
      if (!launch || !status || status === "running") return [];
      return status === "completed"
        ? { launch, answer: unescaped(tag("result")) }
        : { launch, error: unescaped(tag("summary")) || status, byUser: status === "killed" };
    });
}

/** Auto mode delivers a report as a message, with its lines indented. The notification after it may fire no hook. */
function handedBack(prompt = ""): SubagentEnd[] {
  const messages = prompt.matchAll(/^<agent-message from="([^"]+)"[^\n]*\n(.*?)^<\/agent-message>/gms);
  return [...messages].flatMap(([, agent, body = ""]) => {
    const launch = readHookState("launch", readHookState("agent", agent));
    const report = /^\[Subagent hand-back\][^\n]*\n(.*)/ms.exec(body)?.[1];
    return launch && report !== undefined ? { launch, answer: report.replace(/^ {2}/gm, "") } : [];
  });
}

/** What there is to do about an event, if anything. */
export function jobFor(event: HookEvent): Job | undefined {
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
      return followedRuns().length > 0 ? async () => (await import("./stop.ts")).rootStopped(event) : undefined;
    default:
      return undefined;
  }
}
