// Follows the events of `codex exec --json`: writes the log, and keeps what decides how the call ends.
import type { AttemptResult } from "../../core/attempt-result.ts";
import { type TokenCounts, tokensSince } from "../../core/usage.ts";
import type { JsonValue, Report } from "../../core/workflow.ts";
import { words } from "../../messages/words.ts";
import type { Pace } from "../agent-process.ts";
import { crashed, excerpt, logLine, noReport, reported, TOO_LARGE } from "../ends.ts";
import { type AgentEventListener, amountOf, fieldsOf, type JsonObject, listOf, textOf } from "../events.ts";
import type { AgentCall } from "../provider.ts";
import { asReport, findReport } from "../report.ts";
import { endOfFailure } from "./failure.ts";

/** OpenAI takes only schemas in which every key is required and no other is allowed. A step's need not be one. */
export const REPORT_SCHEMA: JsonValue = {
  type: "object",
  properties: {
    outcome: { type: "string", enum: ["completed", "rejected", "failed"] },
    summary: { type: "string", description: "The result in full: later steps see nothing else of your answer." },
    data: {
      type: ["string", "null"],
      description: "The report's data as JSON text; null unless the task asks for it.",
    },
  },
  required: ["outcome", "summary", "data"],
  additionalProperties: false,
};

/** Codex waits for the network without end. */
const MAX_NETWORK_WAITS = 3;

function decoded({ outcome, summary, data }: Report): Report {
  if (typeof data !== "string") return { outcome, summary, data: data ?? undefined };
  try {
    return asReport({ outcome, summary, data: JSON.parse(data) }) ?? { outcome, summary, data };
  } catch {
    return { outcome, summary, data: data || undefined };
  }
}

/** Codex's `input_tokens` includes those that were read from the cache or written to it. */
function tokensIn(usage: JsonObject): TokenCounts {
  const count = (key: string): number => amountOf(usage[key]) ?? 0;
  const [read, written] = [count("cached_input_tokens"), count("cache_write_input_tokens")];
  const input = Math.max(0, count("input_tokens") - read - written);
  return { input, output: count("output_tokens"), cache_read: read, cache_write: written };
}

export class CodexTurn implements AgentEventListener {
  /** Whether it got as far as opening the conversation. */
  opened = false;
  /** Of this call. Codex gives them only with a turn that completes. */
  tokens: TokenCounts | undefined;
  private readonly call: AgentCall;
  private readonly pace: Pace;
  /** The latest message; undefined where that was too long. */
  private answer: string | undefined = "";
  private ending: { failure?: string } | undefined;
  private networkWaits = 0;

  constructor(call: AgentCall, pace: Pace) {
    this.call = call;
    this.pace = pace;
  }

  event(event: JsonObject): void {
    if (event.type === "thread.started") {
      this.opened = true;
      if (textOf(event.thread_id)) this.call.note({ conversation: textOf(event.thread_id) });
    } else if (event.type === "item.started") this.onStarted(fieldsOf(event.item));
    else if (event.type === "item.completed") this.onCompleted(fieldsOf(event.item));
    else if (event.type === "error") this.onError(textOf(event.message));
    else if (event.type === "turn.completed" || event.type === "turn.failed") {
      this.ending = event.type === "turn.failed" ? { failure: textOf(fieldsOf(event.error).message) } : {};
      // They cover the whole conversation.
      if (event.usage) this.tokens = tokensSince(tokensIn(fieldsOf(event.usage)), this.call.resume?.tokens);
      this.pace.answered();
    }
  }

  stray(line: string): void {
    this.show(line);
  }

  oversized(): void {
    this.answer = undefined;
  }

  /** Undefined where the events give no end, and the process's exit must explain it. */
  end(): AttemptResult | undefined {
    const { call, answer, ending } = this;
    if (!ending) return undefined;
    if (ending.failure !== undefined) return endOfFailure(call, ending.failure);
    if (answer === undefined) return crashed(call, TOO_LARGE);
    const report = findReport(answer);
    if (!report) return noReport(call, answer);
    if (report.outcome !== "failed" || call.access === "full") return reported(call, decoded(report));
    // What its sandbox blocks leaves no event, so the most that can be named is the likely cause.
    const hint = words(
      `(Codex worked in its sandbox for \`access: ${call.access}\`. If that blocked it, give the step more access.)`,
      `（Codex 在 \`access: ${call.access}\` 对应的沙箱中运行。如果是沙箱阻止了它，请提高该步骤的权限。）`,
    );
    return reported(call, decoded({ ...report, summary: `${report.summary}\n${hint[call.language]}` }));
  }

  private show(text: string): void {
    logLine(this.call, excerpt(this.call, text));
  }

  private onStarted(item: JsonObject): void {
    if (item.type === "command_execution") this.show(`$ ${textOf(item.command).replace(/^\S*sh -l?c '(.*)'$/s, "$1")}`);
    else if (item.type === "mcp_tool_call") this.show(`${textOf(item.server)} ${textOf(item.tool)}`);
  }

  private onCompleted(item: JsonObject): void {
    this.networkWaits = 0;
    if (item.type === "agent_message") {
      this.answer = textOf(item.text);
      const report = this.answer.startsWith("{") ? findReport(this.answer) : undefined;
      logLine(this.call, report ? `${report.outcome}: ${report.summary}` : this.answer);
    } else if (item.type === "file_change")
      for (const change of listOf(item.changes)) this.show(`Edit ${textOf(fieldsOf(change).path)}`);
    else if (item.type === "web_search") this.show(`WebSearch ${textOf(item.query)}`);
    else if (item.type === "error" || item.status === "failed")
      logLine(this.call, `  ! ${excerpt(this.call, textOf(item.message ?? item.aggregated_output) || "failed")}`);
  }

  /** Not final by itself: Codex reconnects and goes on. */
  private onError(message: string): void {
    this.show(message);
    if (!message.startsWith("Reconnecting... waiting for network") || ++this.networkWaits < MAX_NETWORK_WAITS) return;
    this.ending = { failure: message };
    this.pace.dismiss();
  }
}
