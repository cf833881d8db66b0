// Reads an ACP agent's updates, answers its requests for permission, writes the attempt's logs, and finds its report.
import { randomUUID } from "node:crypto";
import type * as acp from "@agentclientprotocol/sdk";
import type { ToolLogEntry } from "../../changes/tool-log.ts";
import type { AttemptResult } from "../../core/attempt-result.ts";
import { addTokens, type TokenCounts } from "../../core/token-usage.ts";
import { amountOf, fieldsOf, type JsonObject, TextTail, textOf } from "../agent-output.ts";
import { describeAction, excerpt, logLine, MAX_ANSWER_BYTES, resultOfAnswer, withDenials } from "../call-result.ts";
import { withUserHooks } from "../claude/tool-calls.ts";
import { claudeResetTime } from "../outages.ts";
import type { AgentCallParameters } from "../provider-interface.ts";
import { beyondWrites, permits, type ToolAction } from "../tool-call-permissions.ts";
import { ANY_EFFECT, effectOf } from "../tool-effects.ts";

interface AcpToolCall {
  kind: acp.ToolKind | undefined;
  title: string;
  /** The tool's name. Only Qwen sends it. */
  name: string;
  /** Undefined if the agent does not send the tool's input. */
  input: JsonObject | undefined;
  paths: string[];
  /** Its id in the tool log. The agent's own ids may repeat from turn to turn. */
  logId: string;
  isRefused: boolean;
}

/** An agent describes a tool call in pieces: an announcement, updates, and perhaps a request for permission. */
function mergeToolCall(earlier: AcpToolCall | undefined, update: acp.ToolCallUpdate): AcpToolCall {
  const changed = (update.content ?? []).flatMap((item) => (item.type === "diff" ? [item] : []));
  const paths = [...(update.locations ?? []), ...changed].map(({ path }) => path);
  return {
    // opencode asks about any path outside the project with the kind "other", whatever the call does there.
    kind: update.kind && update.kind !== "other" ? update.kind : earlier?.kind,
    title: update.title ?? earlier?.title ?? "",
    name: textOf(update._meta?.toolName) || (earlier?.name ?? ""),
    input: update.rawInput == null ? earlier?.input : { ...earlier?.input, ...fieldsOf(update.rawInput) },
    paths: [...new Set([...(earlier?.paths ?? []), ...paths])],
    logId: earlier?.logId ?? randomUUID(),
    // A call that completes has run, whatever the answer to its request was.
    isRefused: earlier?.isRefused === true && update.status !== "completed",
  };
}

/** Gemini sends no input, and puts the command in the title. If there is an input, the title may be only prose. */
const commandOf = ({ input, title }: AcpToolCall): string => (input ? textOf(input.command) : title);

/** ACP has kinds of tools but no names, so each kind gets the name of Claude Code's tool, for `allow` to match. */
function actionOf(tool: AcpToolCall): ToolAction {
  const { paths } = tool;
  switch (tool.kind) {
    case "execute":
      return { tool: "Bash", kind: "run", command: commandOf(tool) };
    case "read":
    case "search":
      return { tool: "Read", kind: "read", paths };
    case "edit":
    case "delete":
    case "move":
      return { tool: "Edit", kind: "edit", paths };
    case "fetch":
      return { tool: tool.input?.query ? "WebSearch" : "WebFetch", kind: "other" };
    default:
      return { tool: tool.name || tool.title || "?", kind: "other" };
  }
}

function effectOfToolCall(tool: AcpToolCall, cwd: string): ToolLogEntry {
  if (tool.isRefused) return {};
  const effect = effectOf(actionOf(tool), cwd);
  // A move may name only one of its two paths, and a deleted folder stands for all its files.
  if (tool.kind === "move" || tool.kind === "delete") return { ...effect, ranCommand: true };
  // Claude's adapter gives this kind to a subagent, whose own subagents it does not report.
  return tool.kind === "think" && tool.input?.prompt !== undefined ? ANY_EFFECT : effect;
}

/**
 * Converts ACP's `usage` to counts that do not overlap. Agents differ on whether `inputTokens` includes cached tokens
 * and whether `outputTokens` includes thinking tokens; `totalTokens` shows which they mean.
 */
export function tokensOf(usage: unknown): TokenCounts | undefined {
  const count = (key: string): number => amountOf(fieldsOf(usage)[key]) ?? 0;
  const [total, given, output] = [count("totalTokens"), count("inputTokens"), count("outputTokens")];
  if (given + output === 0) return undefined;
  const [cache_read, cache_write] = [count("cachedReadTokens"), count("cachedWriteTokens")];
  const cached = cache_read + cache_write;
  const includesCache = [0, count("thoughtTokens")].includes(total - given - output);
  const input = includesCache ? Math.max(0, given - cached) : given;
  return { input, output: Math.max(output, total - input - cached), cache_read, cache_write };
}

export class AcpTurnTracker {
  /** The cost of the whole conversation so far. */
  totalUsd: number | undefined;
  resetAt: number | undefined;
  isClaudeCode = false;
  private readonly call: AgentCallParameters;
  private answer = new TextTail(MAX_ANSWER_BYTES);
  private messageId: string | undefined;
  private midLine = false;
  /** True until the first prompt, while the agent may replay an earlier conversation. */
  private replaying = true;
  private refusedSincePrompt = false;
  /** Tokens of the prompts that have been answered. */
  private answeredTokens: TokenCounts | undefined;
  /** Tokens of the current prompt. Qwen reports them for each request to its model, and gives no sum. */
  private currentTokens: TokenCounts | undefined;
  private denied: ToolAction[] = [];
  /** The running tool calls, by id. They are kept because each update carries only the fields that changed. */
  private readonly tools = new Map<string, AcpToolCall & { logged: string }>();

  constructor(call: AgentCallParameters) {
    this.call = call;
  }

  prompted(): void {
    this.replaying = false;
    this.refusedSincePrompt = false;
    this.answer = new TextTail(MAX_ANSWER_BYTES);
  }

  answered(response: acp.PromptResponse): void {
    this.answeredTokens = addTokens(this.answeredTokens, tokensOf(fieldsOf(response).usage) ?? this.currentTokens);
    this.currentTokens = undefined;
  }

  tokens(): TokenCounts | undefined {
    return addTokens(this.answeredTokens, this.currentTokens);
  }

  /** Whether the agent was refused something, and has said nothing after its last tool call. */
  stoppedAtRefusal(): boolean {
    return this.refusedSincePrompt && !this.answer.text().trim() && !this.call.signal.aborted;
  }

  /** Why the last refused call was refused, if `writes` is the reason. ACP's answer to a request has no room for it. */
  writesRefusal(): string | undefined {
    const action = this.denied.at(-1);
    return action && beyondWrites(this.call, action)?.[this.call.language];
  }

  update(update: acp.SessionUpdate): void {
    if (this.replaying) return;
    this.currentTokens = addTokens(this.currentTokens, tokensOf(update._meta?.usage));
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
      this.onText(update.content.text, update.messageId ?? undefined);
    else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") this.onTool(update);
    else if (update.sessionUpdate === "usage_update") {
      // opencode gives 0 for a model whose price it does not know.
      if (update.cost?.currency === "USD") this.totalUsd = amountOf(update.cost.amount) || undefined;
      this.resetAt = claudeResetTime(update._meta?.["_claude/rateLimit"]) ?? this.resetAt;
    }
  }

  /** Answers a request for permission. It never picks "always", which the agent would save in the user's settings. */
  decide({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    const tool = this.onTool(toolCall);
    const action = actionOf(tool);
    const allowed = permits(this.call, action);
    tool.isRefused = !allowed;
    this.logEffect(tool);
    if (!allowed) {
      this.denied = [...this.denied.slice(-20), action];
      this.refusedSincePrompt = true;
    }
    const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
    if (!option || this.call.signal.aborted) return { outcome: { outcome: "cancelled" } };
    return { outcome: { outcome: "selected", optionId: option.optionId } };
  }

  attemptResult(): AttemptResult {
    this.endLine();
    return withDenials(this.call, resultOfAnswer(this.call, this.answer.text(), this.answer.isTruncated), this.denied);
  }

  private endLine(): void {
    if (this.midLine) this.call.log("\n");
    this.midLine = false;
  }

  private onText(text: string, messageId: string | undefined): void {
    // Among messages that have ids, a chunk without one is a notice from the adapter and no part of the answer.
    const notice = messageId === undefined && this.messageId !== undefined;
    if (messageId !== this.messageId) this.endLine();
    this.messageId = messageId ?? this.messageId;
    if (!notice) this.answer.add(text);
    this.call.log(text);
    if (text) this.midLine = !text.endsWith("\n");
  }

  /** Logs the update, and returns all that is known of the tool call so far. */
  private onTool(update: acp.ToolCallUpdate): AcpToolCall {
    const { toolCallId, status } = update;
    const earlier = this.tools.get(toolCallId);
    const tool = mergeToolCall(earlier, update);
    // A report counts only if no tool call follows it, so a new tool call discards the answer so far.
    if (!earlier && status !== "completed") this.answer = new TextTail(MAX_ANSWER_BYTES);
    this.endLine();
    // Titles change as a call goes on, and only a changed command is worth another line.
    const logged = earlier?.logged && tool.kind !== "execute" ? earlier.logged : this.lineFor(tool);
    if (logged !== earlier?.logged) logLine(this.call, logged);
    if (status === "completed" || status === "failed") this.tools.delete(toolCallId);
    else if (earlier || this.tools.size < 1000) this.tools.set(toolCallId, Object.assign(tool, { logged }));
    if (status === "failed") this.logFailure(update);
    // A bare update is about a call that is over, or that Gemini found invalid and never announced.
    if (earlier || tool.title) this.logEffect(tool);
    return tool;
  }

  private logEffect(tool: AcpToolCall): void {
    const { env, cwd } = this.call;
    const effect = effectOfToolCall(tool, cwd);
    this.call.logToolUse({ call: tool.logId, ...(this.isClaudeCode ? withUserHooks(effect, env, cwd) : effect) });
  }

  private logFailure({ content }: acp.ToolCallUpdate): void {
    const [detail] = content ?? [];
    const why =
      detail?.type === "content" && detail.content.type === "text" ? detail.content.text.replaceAll("```", "") : "";
    logLine(this.call, `  ! ${excerpt(this.call, why || "failed")}`);
  }

  /** The log line for a tool call. Empty if the call was announced before its input is known. */
  private lineFor(tool: AcpToolCall): string {
    const action = actionOf(tool);
    if (action.kind === "run") return action.command && describeAction(this.call, action);
    if (tool.kind !== "search" && action.kind !== "other" && action.paths.length > 0)
      return describeAction(this.call, action);
    const announced = tool.input && Object.keys(tool.input).length === 0;
    return announced ? "" : excerpt(this.call, tool.title);
  }
}
