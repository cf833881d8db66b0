// Writes the tool log of a step's subagent. Only an event that was traced to the step starts the log: without one, the
// hooks may be missing the subagent's calls, and every change during the attempt stays the attempt's.
import { existsSync, readFileSync } from "node:fs";
import { logToolUse, type ToolLogEntry } from "../../changes/tool-log.ts";
import { fieldsOf, listOf, parseObject } from "../../providers/agent-output.ts";
import { effectOfClaudeTool, uniqueCallId } from "../../providers/claude/tool-calls.ts";
import { ANY_EFFECT } from "../../providers/tool-effects.ts";
import type { AgentLaunchRecord } from "../hook-state.ts";
import type { HookEvent } from "./protocol.ts";

function log({ path, serial, seesAllTools }: AgentLaunchRecord, entries: ToolLogEntry[]): void {
  for (const entry of [seesAllTools ? {} : ANY_EFFECT, ...entries]) logToolUse(path, serial, entry);
}

/** Logs the call that a PreToolUse event announces. */
export function logSubagentCall(event: HookEvent, launch: AgentLaunchRecord): void {
  const { tool_name = "", tool_input = {}, tool_use_id, cwd = "." } = event;
  const effect = effectOfClaudeTool(tool_name, tool_input, process.env, process.env.CLAUDE_PROJECT_DIR ?? cwd);
  log(launch, [{ call: uniqueCallId(tool_use_id), ...effect }]);
}

/** The ids of the calls that the user or a permission rule refused. No hook is told of those, but the transcript is. */
function refusedCalls(transcript: string | undefined): unknown[] {
  if (!transcript || !existsSync(transcript)) return [];
  return readFileSync(transcript, "utf8")
    .split("\n")
    .filter((line) => line.includes('"reject"'))
    .map((line) => fieldsOf(parseObject(line)))
    .filter(({ permissionDecision }) => fieldsOf(permissionDecision).decision === "reject")
    .map(({ message }) => fieldsOf(listOf(fieldsOf(message).content)[0]).tool_use_id);
}

/** Takes back the refused calls. It also starts the log of a subagent that has only read. */
export function logSubagentEnd(event: HookEvent, launch: AgentLaunchRecord): void {
  const emptied = refusedCalls(event.agent_transcript_path).map((id) => ({ call: uniqueCallId(id) }));
  log(launch, emptied);
}
