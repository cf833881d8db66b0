// The client's side of one step's prompts: writes the log, answers requests for permission, and collects the answer.

import type * as acp from "@agentclientprotocol/sdk";
import type { AttemptResult } from "../../core/attempt-result.ts";
import { addTokens, type TokenCounts } from "../../core/usage.ts";
import { permits, type ToolAction } from "../access.ts";
import { claudeResetTime } from "../billing.ts";
import { describeAction, withDenials } from "../denials.ts";
import { excerpt, logLine, MAX_ANSWER_BYTES, resultOfAnswer } from "../ends.ts";
import { amountOf, fieldsOf } from "../events.ts";
import type { AgentCall } from "../provider.ts";
import { TextTail } from "../tail.ts";
import { tokensOf } from "./tokens.ts";
import { type AcpToolCall, actionOf, mergeToolCall } from "./tool-call.ts";

export class AcpTurn {
  /** The cost of the whole conversation so far. */
  totalUsd: number | undefined;
  resetAt: number | undefined;
  private readonly call: AgentCall;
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

  constructor(call: AgentCall) {
    this.call = call;
  }

  prompted(): void {
    this.replaying = false;
    this.refusedSincePrompt = false;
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
    const action = actionOf(this.onTool(toolCall));
    const allowed = permits(this.call, action);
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
    else if (earlier || this.tools.size < 1000) this.tools.set(toolCallId, { ...tool, logged });
    if (status === "failed") this.logFailure(update);
    return tool;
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
