// OpenAI's Codex, through `codex exec`. Its own sandbox enforces the step's access.
import { randomUUID } from "node:crypto";
import { rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { isClaudeModel } from "../../core/agent-choice.ts";
import type { AttemptResult } from "../../core/attempt-result.ts";
import { addTokens, type TokenCounts } from "../../core/token-usage.ts";
import { makePrivateFolder, PRIVATE_FILE } from "../../files/write.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { git } from "../../workspace/git.ts";
import { eventReader } from "../agent-output.ts";
import { AgentProcess, earlierOf, promptOf, resultOfExit, withoutResume } from "../agent-process.ts";
import { withUsage } from "../call-result.ts";
import { keepingReport, NoteQueue } from "../live-notes.ts";
import { type AgentCallParameters, type AgentProgram, type AgentProvider, howToGet } from "../provider-interface.ts";
import { CodexTurnTracker, REPORT_SCHEMA } from "./event-stream-reader.ts";

const CODEX: AgentProgram = { name: "codex", npmPackage: "@openai/codex", oldest: "0.177.3" };

const NO_COST = words(
  "Codex reports no cost: its steps show only tokens, and do not count towards a cost limit.",
  "Codex 不报告费用：它执行的步骤只显示 token 数，不计入费用上限。",
);
const RUNS_COMMANDS = words(
  "Codex cannot be kept from running commands in an `edit` step. Its sandbox confines their writes to the step's folders.",
  "在 `edit` 步骤中无法禁止 Codex 运行命令；它的沙箱会把写入限制在该步骤的目录内。",
);

const rareEffort = (effort: string): Localized =>
  words(
    `Codex's own models have no effort below "low". "${effort}" is passed on as it is, and the model may refuse it.`,
    `Codex 自带的模型没有低于「low」的思考强度。「${effort}」会原样传给模型，模型可能拒绝。`,
  );

/** The repository's git folders, which Codex's sandbox keeps read-only unless they are named. A worktree has two. */
async function gitFoldersOf(root: string, { env }: AgentCallParameters): Promise<string[]> {
  // Outside git there are none. If `env` keeps git from starting, Codex fails to start too, and that error is shown.
  const listed = await git({ root, env }, ["rev-parse", "--git-dir", "--git-common-dir"]).catch(() => "");
  return listed.split("\n").flatMap((line) => (line ? resolve(root, line) : []));
}

async function sandboxArguments(call: AgentCallParameters): Promise<string[]> {
  if (call.access === "read") return ["--sandbox=read-only"];
  const dirs = call.dirs.map((folder) => resolve(call.cwd, folder));
  const writable = new Set(dirs);
  const full = call.access === "full";
  if (full)
    for (const folder of [call.cwd, ...dirs]) for (const each of await gitFoldersOf(folder, call)) writable.add(each);
  return [
    "--sandbox=workspace-write",
    ...[...writable].map((folder) => `--add-dir=${folder}`),
    ...(full ? ["--config=sandbox_workspace_write.network_access=true"] : []),
  ];
}

interface CodexTurn {
  result: AttemptResult;
  tokens: TokenCounts | undefined;
  /** Undefined if Codex did not get as far as opening it. */
  conversation: string | undefined;
  exitStatus: number | null;
}

/** `codex exec` takes one prompt, so each turn is a process of its own. */
async function runTurn(call: AgentCallParameters, prompt: string, schemaFile: string): Promise<CodexTurn> {
  const agent = new AgentProcess(call);
  const turn = new CodexTurnTracker(call, agent);
  const events = eventReader(turn);
  const earlier = earlierOf(call);
  const exit = await agent.run({
    argv: [
      CODEX.name,
      "exec",
      "--json",
      "--skip-git-repo-check",
      '--config=approval_policy="never"',
      `--output-schema=${schemaFile}`,
      ...(call.model ? [`--model=${call.model}`] : []),
      ...(call.effort ? [`--config=model_reasoning_effort=${JSON.stringify(call.effort)}`] : []),
      ...(call.allow.includes("WebSearch") ? ['--config=web_search="live"'] : []),
      // Without this, a resumed conversation stays in its earlier folder.
      "--cd=.",
      // The sandbox options must come before `resume`, and a resumed conversation does not remember them.
      ...(await sandboxArguments(call)),
      ...(earlier ? [call.resume ? "resume" : "fork", earlier.conversation] : []),
      "-",
    ],
    stdin: prompt,
    ifMissing: howToGet(CODEX),
    onStdout: events.write,
  });
  events.end();
  const result = (call.signal.aborted ? undefined : turn.attemptResult()) ?? resultOfExit(call, exit);
  return { result, tokens: turn.tokens, conversation: turn.conversation, exitStatus: exit.status };
}

async function converse(call: AgentCallParameters, schemaFile: string): Promise<AttemptResult> {
  const notes = new NoteQueue(call);
  const first = await runTurn(call, promptOf(call), schemaFile);
  const { conversation } = first;
  if (earlierOf(call) && conversation === undefined && first.exitStatus && !call.signal.aborted)
    return converse(withoutResume(call), schemaFile);
  let { tokens } = first;
  if (!conversation) return withUsage(first.result, undefined, tokens);
  const last = await notes.deliverAfter(first.result, async (prompt) => {
    const resume = { conversation, costUsd: 0, tokens: addTokens(earlierOf(call)?.tokens, tokens) };
    const turn = await runTurn({ ...call, resume }, prompt, schemaFile);
    tokens = addTokens(tokens, turn.tokens);
    return turn.result;
  });
  return withUsage(keepingReport(call, last, notes.report), undefined, tokens);
}

export const codex: AgentProvider = {
  program: CODEX,
  isForeignModel: isClaudeModel,
  caveats: (accesses) => (accesses.has("edit") ? [NO_COST, RUNS_COMMANDS] : [NO_COST]),
  effortCaveat: (effort) => (effort === "none" || effort === "minimal" ? rareEffort(effort) : undefined),
  async call(call) {
    const schemaFile = join(call.runFolder, `codex-schema-${randomUUID()}.json`);
    makePrivateFolder(call.runFolder);
    try {
      writeFileSync(schemaFile, JSON.stringify(REPORT_SCHEMA), { mode: PRIVATE_FILE });
      return await converse(call, schemaFile);
    } finally {
      rmSync(schemaFile, { force: true });
    }
  },
};
