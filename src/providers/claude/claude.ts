// The `claude` provider: runs Claude Code headless, with `--print`.
import { randomUUID } from "node:crypto";
import { claudeEffort, mentionsClaude } from "../../core/agent-choice.ts";
import type { AttemptResult } from "../../core/attempt-result.ts";
import { addTokens } from "../../core/token-usage.ts";
import { words } from "../../messages/localization.ts";
import { eventReader } from "../agent-output.ts";
import { AgentProcess, earlierOf, noteConversation, promptOf, resultOfExit, withoutResume } from "../agent-process.ts";
import { logLine, withUsage } from "../call-result.ts";
import { keepingReport } from "../live-notes.ts";
import { type AgentCallParameters, type AgentProgram, type AgentProvider, howToGet } from "../provider-interface.ts";
import { claudeArguments } from "./arguments.ts";
import { ClaudeTurnTracker } from "./event-stream-reader.ts";
import { ClaudeInput } from "./input-stream.ts";
import { claudeEnvironment, configuredModel, defaultClaudeModel, hasOwnEndpoint } from "./settings.ts";

export const CLAUDE_CODE: AgentProgram = { name: "claude", npmPackage: "@anthropic-ai/claude-code", oldest: "2.1.358" };

const API_KEY_NOTICE = words(
  "ANTHROPIC_API_KEY is set, so Claude's calls are billed to that key and not to a subscription. Unset it to use your login.",
  "已设置 ANTHROPIC_API_KEY，Claude 的调用将按该密钥计费，而不使用订阅额度。如需使用已登录的账号，请取消该变量。",
);

const SCHEMA_REFUSED = words(
  "Claude Code did not start with the step's output_schema; trying without it. The report is still checked against it.",
  "Claude Code 未能带着该步骤的 output_schema 启动，改为不带它重试。报告仍会按它校验。",
);

function conversationArguments({ resume, continues }: AgentCallParameters, id: string): string[] {
  if (resume) return [`--resume=${id}`];
  return [...(continues ? [`--resume=${continues.conversation}`, "--fork-session"] : []), `--session-id=${id}`];
}

async function converse(call: AgentCallParameters): Promise<AttemptResult> {
  const earlier = earlierOf(call);
  const conversation = call.resume?.conversation ?? randomUUID();
  noteConversation(call, conversation);
  const agent = new AgentProcess(call);
  const input = new ClaudeInput(call, promptOf(call));
  const turn = new ClaudeTurnTracker(call, agent, input);
  const events = eventReader(turn);
  const exit = await agent.run({
    argv: [CLAUDE_CODE.name, ...claudeArguments(call), ...conversationArguments(call, conversation)],
    env: {
      // A background task would outlive the report.
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
      CLAUDE_CODE_MAX_RETRIES: call.env.CLAUDE_CODE_MAX_RETRIES ?? "5",
    },
    stdin: input.stream,
    ifMissing: howToGet(CLAUDE_CODE),
    onStdout: events.write,
    onStderr: (text) => call.log(text),
    // On SIGINT, unlike SIGTERM, Claude Code still reports what the call has cost.
    interrupt() {
      agent.send("SIGINT");
      input.close();
    },
  });
  input.close();
  events.end();
  if (!turn.hasConversation && exit.status && !call.signal.aborted) {
    // Claude Code checks the schema (as draft 7) before the conversation, and reports a bad one only on stderr.
    if (call.outputSchema !== undefined && exit.stderr.includes("--json-schema")) {
      logLine(call, SCHEMA_REFUSED[call.language]);
      return converse({ ...call, outputSchema: undefined });
    }
    if (earlier) return converse(withoutResume(call));
  }
  const result = call.signal.aborted ? undefined : turn.attemptResult();
  const { costUsd, tokens } = turn.usage.since(earlier);
  // The model has turned out to have no known price, so what it has spent does not count towards the budget.
  if (result?.end === "withdrawn" && costUsd === undefined && call.budgetUsd !== undefined) {
    const resume = { conversation, costUsd: earlier?.costUsd ?? 0, tokens: addTokens(earlier?.tokens, tokens) };
    const rest = await converse({ ...call, budgetUsd: undefined, resume });
    return withUsage(rest, undefined, addTokens(tokens, rest.tokens));
  }
  return withUsage(keepingReport(call, result ?? resultOfExit(call, exit), turn.reportBeforeNote), costUsd, tokens);
}

export const claude: AgentProvider = {
  program: CLAUDE_CODE,
  defaultModel: defaultClaudeModel,
  environment: claudeEnvironment,
  caveats(_accesses, env, cwd) {
    // A key that belongs to the user's own endpoint or provider is there on purpose.
    const isIntended = hasOwnEndpoint(env, cwd) || env.CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST;
    return env.ANTHROPIC_API_KEY && !isIntended ? [API_KEY_NOTICE] : [];
  },
  effortCaveat(effort, model = "") {
    if (/claude-(?:3|haiku-4)/.test(model))
      return words(
        `${model} has no levels of effort, and ignores "effort".`,
        `${model} 没有思考强度之分，会忽略「effort」。`,
      );
    const level = claudeEffort(effort);
    return level === effort
      ? undefined
      : words(
          `Claude has no effort "${effort}", and gets "${level}".`,
          `Claude 没有「${effort}」这一思考强度，改用「${level}」。`,
        );
  },
  unpricedModel(chosen, env, cwd) {
    const model = chosen ?? configuredModel(env, cwd);
    return model === undefined || mentionsClaude(model) ? undefined : model;
  },
  call: converse,
};
