// The client's side of one prompt: writes the log, answers requests for permission, and collects the answer.
import type * as acp from "@agentclientprotocol/sdk";
import { LIMITS } from "../../core/limits.ts";
import { type Action, permits } from "../access.ts";
import { describe, withDenials } from "../denials.ts";
import { endOfAnswer, excerpt, logLine } from "../ends.ts";
import { amountOf, fieldsOf, textOf } from "../events.ts";
import type { AgentCall, AgentEnd } from "../provider.ts";
import { Tail } from "../tail.ts";

/** The protocol has kinds of tools and no names, so `allow` reaches a kind by the name that Claude gives it. */
function actionOf({ kind, title, rawInput, locations }: acp.ToolCallUpdate): Action {
  const input = fieldsOf(rawInput);
  const paths = (locations ?? []).map(({ path }) => path);
  switch (kind) {
    case "execute":
      return { tool: "Bash", kind: "run", command: textOf(input.command) };
    case "read":
    case "search":
      return { tool: "Read", kind: "read", paths };
    case "edit":
    case "delete":
    case "move":
      return { tool: "Edit", kind: "edit", paths };
    case "fetch":
      return { tool: input.query ? "WebSearch" : "WebFetch", kind: "other" };
    default:
      return { tool: title ?? "?", kind: "other" };
  }
}

export class AcpTurn {
  /** False while the agent replays an earlier conversation. */
  prompted = false;
  /** For the whole conversation. */
  totalUsd: number | undefined;
  resetAt: number | undefined;
  private readonly call: AgentCall;
  private answer = new Tail(LIMITS.textBytes + 4096);
  private messageId: string | undefined;
  private midLine = false;
  private denied: Action[] = [];
  /** Tool calls under way: an update, and a request for permission, name only what has changed. */
  private readonly tools = new Map<string, acp.ToolCallUpdate>();

  constructor(call: AgentCall) {
    this.call = call;
  }

  update(update: acp.SessionUpdate): void {
    if (!this.prompted) return;
    if (update.sessionUpdate === "agent_message_chunk" && update.content.type === "text")
      this.onText(update.content.text, update.messageId ?? undefined);
    else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") this.onTool(update);
    else if (update.sessionUpdate === "usage_update") {
      if (update.cost?.currency === "USD") this.totalUsd = amountOf(update.cost.amount);
      const { status, resetsAt } = fieldsOf(update._meta?.["_claude/rateLimit"]);
      const seconds = status === "rejected" ? amountOf(resetsAt) : undefined;
      if (seconds && seconds < 1e11) this.resetAt = seconds * 1000;
    }
  }

  /** Never "always": the agent would write that into the user's settings. */
  decide({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse {
    const action = actionOf({ ...this.tools.get(toolCall.toolCallId), ...toolCall });
    const allowed = permits(this.call, action);
    if (!allowed) this.denied = [...this.denied.slice(-20), action];
    const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
    if (!option || this.call.signal.aborted) return { outcome: { outcome: "cancelled" } };
    return { outcome: { outcome: "selected", optionId: option.optionId } };
  }

  end(): AgentEnd {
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

  private onTool(update: acp.ToolCallUpdate): void {
    const earlier = this.tools.get(update.toolCallId);
    const { toolCallId, kind, title, rawInput, locations, status } = { ...earlier, ...update };
    const tool = { toolCallId, kind, title, rawInput, locations };
    if (status === "completed" || status === "failed") this.tools.delete(toolCallId);
    else if (earlier || this.tools.size < 1000) this.tools.set(toolCallId, tool);
    // A report that more work follows is not the last word.
    if (!earlier && status !== "completed") this.answer = new Tail(LIMITS.textBytes + 4096);
    this.endLine();
    const line = this.lineFor(tool);
    if (line !== (earlier && this.lineFor(earlier))) logLine(this.call, line);
    if (status !== "failed") return;
    const [said] = update.content ?? [];
    const why = said?.type === "content" && said.content.type === "text" ? said.content.text.replaceAll("```", "") : "";
    logLine(this.call, `  ! ${excerpt(this.call, why || status)}`);
  }

  /** Empty for a call that is announced before its input is known. */
  private lineFor(tool: acp.ToolCallUpdate): string {
    const action = actionOf(tool);
    if (action.kind === "run" && action.command) return describe(this.call, action);
    const announced = tool.rawInput !== undefined && Object.keys(fieldsOf(tool.rawInput)).length === 0;
    return announced ? "" : excerpt(this.call, tool.title ?? "");
  }
}
