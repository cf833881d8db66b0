// The client's side of one step's prompts: writes the log, answers requests for permission, and collects the answer.

import type * as acp from "@agentclientprotocol/sdk";
import type { AttemptResult } from "../../core/attempt-result.ts";
import { LIMITS } from "../../core/limits.ts";
import { addTokens, type TokenCounts } from "../../core/usage.ts";
import { permits, type ToolAction } from "../access.ts";
import { describe, withDenials } from "../denials.ts";
import { endOfAnswer, excerpt, logLine } from "../ends.ts";
import { amountOf, fieldsOf } from "../events.ts";
import type { AgentCall } from "../provider.ts";
import { Tail } from "../tail.ts";
import { tokensOf } from "./tokens.ts";
import { actionOf, merged, type ToolCall } from "./tool-call.ts";

export class AcpTurn {
  /** For the whole conversation. */
  totalUsd: number | undefined;
  resetAt: number | undefined;
  private readonly call: AgentCall;
  private answer = new Tail(LIMITS.textBytes + 4096);
  private messageId: string | undefined;
  private midLine = false;
  /** True until the first prompt, while the agent may replay an earlier conversation. */
  private replaying = true;
  private refusedSincePrompt = false;
  /** Of the prompts that have been answered. */
  private counted: TokenCounts | undefined;
  /** Of the prompt under way. Qwen tells them for each request to its model, and gives no sum. */
  private streamed: TokenCounts | undefined;
  private denied: ToolAction[] = [];
  /** Tool calls under way: an update, and a request for permission, name only what has changed. */
  private readonly tools = new Map<string, ToolCall & { logged: string }>();

  constructor(call: AgentCall) {
    this.call = call;
  }

  prompted(): void {
    this.replaying = false;
    this.refusedSincePrompt = false;
  }

  answered(response: acp.PromptResponse): void {
    this.counted = addTokens(this.counted, tokensOf(fieldsOf(response).usage) ?? this.streamed);
    this.streamed = undefined;
  }

  tokens(): TokenCounts | undefined {
    return addTokens(this.counted, this.streamed);
  }

  /** Whether the agent was refused something, and has said nothing after its last tool call. */
  stoppedAtRefusal(): boolean {
    return this.refusedSincePrompt && !this.answer.text().trim() && !this.call.signal.aborted;
  }

  update(update: acp.SessionUpdate): void {
    if (this.replaying) return;
    this.streamed = addTokens(this.streamed, tokensOf(update._meta?.usage));
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
      this.onText(update.content.text, update.messageId ?? undefined);
    else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") this.onTool(update);
    else if (update.sessionUpdate === "usage_update") {
      // opencode gives 0 for a model whose price it does not know.
      if (update.cost?.currency === "USD") this.totalUsd = amountOf(update.cost.amount) || undefined;
      const { status, resetsAt } = fieldsOf(update._meta?.["_claude/rateLimit"]);
      const seconds = status === "rejected" ? amountOf(resetsAt) : undefined;
      if (seconds && seconds < 1e11) this.resetAt = seconds * 1000;
    }
  }

  /** Never "always": the agent would write that into the user's settings. */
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

  end(): AttemptResult {
    this.endLine();
    return withDenials(this.call, endOfAnswer(this.call, this.answer.text(), this.answer.cut), this.denied);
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

  /** Gives all that is known of the call. */
  private onTool(update: acp.ToolCallUpdate): ToolCall {
    const { toolCallId, status } = update;
    const earlier = this.tools.get(toolCallId);
    const tool = merged(earlier, update);
    // A report that more work follows is not the last word.
    if (!earlier && status !== "completed") this.answer = new Tail(LIMITS.textBytes + 4096);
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
    const [said] = content ?? [];
    const why = said?.type === "content" && said.content.type === "text" ? said.content.text.replaceAll("```", "") : "";
    logLine(this.call, `  ! ${excerpt(this.call, why || "failed")}`);
  }

  /** Empty for a call that is announced before its input is known. */
  private lineFor(tool: ToolCall): string {
    const action = actionOf(tool);
    if (action.kind === "run") return action.command && describe(this.call, action);
    if (tool.kind !== "search" && action.kind !== "other" && action.paths.length > 0)
      return describe(this.call, action);
    const announced = tool.input && Object.keys(tool.input).length === 0;
    return announced ? "" : excerpt(this.call, tool.title);
  }
}
