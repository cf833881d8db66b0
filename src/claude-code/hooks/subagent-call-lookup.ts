// Beside the transcript, Claude Code keeps a file for each subagent, which names the tool call that started it.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { HookEvent } from "./protocol.ts";

const folderOf = ({ transcript_path = "" }: HookEvent): string =>
  join(transcript_path.replace(/\.jsonl$/, ""), "subagents");

function callIn(event: HookEvent, name: string): string | undefined {
  try {
    return JSON.parse(readFileSync(join(folderOf(event), basename(name)), "utf8")).toolUseId;
  } catch {
    return undefined;
  }
}

/** The id of the tool call that started the subagent in which this event happened. */
export const callOfAgent = (event: HookEvent): string | undefined => callIn(event, `agent-${event.agent_id}.meta.json`);

/** Whether this call of the Agent tool started a subagent. A call that Claude Code refused did not. */
export const startedAgent = (event: HookEvent, call: string): boolean =>
  existsSync(folderOf(event)) &&
  readdirSync(folderOf(event)).some((name) => name.endsWith(".meta.json") && callIn(event, name) === call);
