// Claude Code keeps a file about each subagent beside the conversation's transcript. It names the call that started the agent.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { HookEvent } from "./event.ts";

const folderOf = ({ transcript_path = "" }: HookEvent): string =>
  join(transcript_path.replace(/\.jsonl$/, ""), "subagents");

function callIn(event: HookEvent, name: string): string | undefined {
  try {
    return JSON.parse(readFileSync(join(folderOf(event), basename(name)), "utf8")).toolUseId;
  } catch {
    return undefined;
  }
}

/** The id of the call that started the event's agent. */
export const callOfAgent = (event: HookEvent): string | undefined => callIn(event, `agent-${event.agent_id}.meta.json`);

/** Whether that call of the Agent tool started an agent. One that was refused did not. */
export const startedAgent = (event: HookEvent, call: string): boolean =>
  existsSync(folderOf(event)) &&
  readdirSync(folderOf(event)).some((name) => name.endsWith(".meta.json") && callIn(event, name) === call);
