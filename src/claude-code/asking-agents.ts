// Remembers the subagent that asked a question, so that it can go on with the answer. The record lies beside the run and
// not in its state, because only the Claude Code conversation that launched a subagent can reach it, and no provider can.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { StepNode } from "../core/run.ts";
import { shortHash } from "../files/hash.ts";
import { writeAtomically } from "../files/write.ts";
import { runFolder } from "../store/paths.ts";
import { cwdOf, type RunContext } from "../store/run-context.ts";
import { readHookState } from "./hook-state.ts";

export interface AskingAgent {
  agent: string;
  /** The id of Claude Code's conversation, which stays the same through `claude --resume`. */
  session: string;
  /** The id of the tool call that last set the agent to work. */
  call: string;
  /** How many of the run's `userMessages` it has been given. */
  heard: number;
  /** A hash of what its task was made from. After a redo, an edited template or a changed input, it needs a new brief. */
  task: string;
}

const fileOf = (path: string, serial = 0): string => join(runFolder(path), `${serial}.subagent.json`);

const taskOf = ({ run }: RunContext, node: StepNode): string =>
  shortHash(JSON.stringify([node.progress.since, run.inputs, cwdOf(run, node)]));

/** Call this while the attempt that asks is still open. */
export function rememberAskingAgent(context: RunContext, node: StepNode, agent: string, call: string): void {
  const [session, { serial, heard = 0 } = {}] = [readHookState("session"), node.progress.attempt];
  if (!session) return;
  const record: AskingAgent = { agent, session, call, heard, task: taskOf(context, node) };
  writeAtomically(fileOf(context.path, serial), JSON.stringify(record));
}

/** The subagent whose question ended the step's last attempt, if this conversation can have it go on. */
export function askingAgentOf(context: RunContext, node: StepNode): AskingAgent | undefined {
  const { last } = node.progress;
  if (last?.end !== "question" || !existsSync(fileOf(context.path, last.serial))) return undefined;
  try {
    const record: AskingAgent = JSON.parse(readFileSync(fileOf(context.path, last.serial), "utf8"));
    return record.session === readHookState("session") && record.task === taskOf(context, node) ? record : undefined;
  } catch {
    // The record is not synced, so a power cut may have emptied it. A new subagent does as well.
    return undefined;
  }
}

export const forgetAskingAgent = (path: string, { progress }: StepNode): void =>
  rmSync(fileOf(path, progress.last?.serial), { force: true });
