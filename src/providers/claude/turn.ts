// Follows Claude Code's events: writes the log, and keeps what decides how the call ends.
import { type AttemptResult, resultOfText } from "../../core/attempt-result.ts";
import type { Report } from "../../core/workflow.ts";
import { words } from "../../messages/words.ts";
import type { ToolAction } from "../access.ts";
import type { Pace } from "../agent-process.ts";
import { isBillingError } from "../billing.ts";
import { describe, withDenials } from "../denials.ts";
import { crashed, excerpt, logLine, noReport, reported, TOO_LARGE, unavailable } from "../ends.ts";
import { type AgentEventListener, amountOf, fieldsOf, type JsonObject, listOf, textOf } from "../events.ts";
import type { AgentCall } from "../provider.ts";
import { asReport, findReport } from "../report.ts";
import { hasOwnEndpoint } from "./own-model.ts";
import { ClaudeUsage } from "./usage.ts";

/** Kinds of API error that another try of the same request would meet again, whenever it is made. */
const TASKS_FAULT = new Set(["invalid_request", "max_output_tokens", "model_not_found"]);

const LOG_IN = words(
  ". Log in with `claude auth login`, or check ANTHROPIC_API_KEY.",
  "。请运行 `claude auth login` 登录，或检查 ANTHROPIC_API_KEY。",
);
const CHECK_KEY = words(
  ". Check the credentials for your endpoint, such as ANTHROPIC_AUTH_TOKEN or ANTHROPIC_API_KEY, or run `claude auth login` if it takes your login.",
  "。请检查你的接口所用的凭据（如 ANTHROPIC_AUTH_TOKEN 或 ANTHROPIC_API_KEY）；若它使用你的账号登录，请运行 `claude auth login`。",
);

function actionOf(tool: string, input: JsonObject): ToolAction {
  const paths = [textOf(input.file_path ?? input.notebook_path ?? input.path)].filter(Boolean);
  if (tool === "Bash") return { tool, kind: "run", command: textOf(input.command) };
  if (/^(?:Edit|Write|NotebookEdit)$/.test(tool)) return { tool, kind: "edit", paths };
  return /^(?:Read|Grep|Glob)$/.test(tool) ? { tool, kind: "read", paths } : { tool, kind: "other" };
}

export class ClaudeTurn implements AgentEventListener {
  /** Whether it got as far as opening the conversation. */
  opened = false;
  readonly usage = new ClaudeUsage();
  private readonly call: AgentCall;
  private readonly pace: Pace;
  private tools: unknown[] = [];
  private denied: ToolAction[] = [];
  /** The latest result, unless the agent went on working after it. */
  private result: JsonObject | undefined;
  private report: Report | undefined;
  private apiError = "";
  private loginRefused = false;
  private dropped = false;
  private resetAt: number | undefined;

  constructor(call: AgentCall, pace: Pace) {
    this.call = call;
    this.pace = pace;
  }

  event(event: JsonObject): void {
    if (event.type === "assistant") this.onAssistant(event);
    else if (event.type === "user") this.onToolResults(listOf(fieldsOf(event.message).content).map(fieldsOf));
    else if (event.type === "result") this.onResult(event);
    else if (event.type === "rate_limit_event") {
      const { status, resetsAt } = fieldsOf(event.rate_limit_info);
      const seconds = status === "rejected" ? amountOf(resetsAt) : undefined;
      this.resetAt = seconds && seconds < 1e11 ? seconds * 1000 : undefined;
    } else if (event.subtype === "api_retry") this.onRetry(event);
    else if (event.subtype === "init") this.onInit(event);
  }

  stray(line: string): void {
    logLine(this.call, excerpt(this.call, line));
  }

  oversized(): void {
    this.dropped = true;
    this.result = undefined;
  }

  /** Undefined where the events give no end, and the process's exit must explain it. */
  end(): AttemptResult | undefined {
    const { call, result } = this;
    if (this.loginRefused) return this.unavailable("HTTP 401");
    if (!result) return this.dropped ? crashed(call, TOO_LARGE) : undefined;
    if (result.is_error !== false) return withDenials(call, this.failure(result), this.denied);
    const end = this.report ? reported(call, this.report) : noReport(call, textOf(result.result));
    return withDenials(call, end, this.denied);
  }

  private onInit(event: JsonObject): void {
    const model = textOf(event.model);
    if (model && !this.opened && this.call.model === undefined) this.call.note({ model });
    this.opened = true;
    this.tools = listOf(event.tools);
    this.usage.model = model;
  }

  private onAssistant(event: JsonObject): void {
    this.opened = true;
    this.result = undefined;
    this.pace.working();
    if (!event.parent_tool_use_id) this.apiError = textOf(event.error);
    for (const block of listOf(fieldsOf(event.message).content).map(fieldsOf)) {
      if (block.type === "text") logLine(this.call, textOf(block.text));
      if (block.type === "tool_use") this.onToolUse(textOf(block.name), fieldsOf(block.input));
    }
  }

  private onToolUse(tool: string, input: JsonObject): void {
    if (tool === "StructuredOutput") return;
    const action = actionOf(tool, input);
    const subject = action.kind === "run" ? "" : textOf(input.pattern ?? input.query ?? input.url ?? input.description);
    logLine(this.call, `${describe(this.call, action)} ${excerpt(this.call, subject)}`);
    // The result lists no call of a tool that the step's access took away.
    if (this.call.access !== "full" && !this.tools.includes(tool)) this.deny(action);
  }

  private onToolResults(blocks: JsonObject[]): void {
    for (const { is_error, content } of blocks) {
      const text = textOf(content) || textOf(fieldsOf(listOf(content)[0]).text);
      if (is_error === true) logLine(this.call, `  ! ${excerpt(this.call, text.replace(/<\/?tool_use_error>/g, ""))}`);
    }
  }

  private onRetry(event: JsonObject): void {
    const cause = excerpt(this.call, `${amountOf(event.error_status) ?? ""} ${textOf(event.error)}`);
    const count = `${amountOf(event.attempt) ?? "?"}/${amountOf(event.max_retries) ?? "?"}`;
    const line = words(`The API failed (${cause}); retry ${count}`, `API 请求失败（${cause}），重试 ${count}`);
    logLine(this.call, line[this.call.language]);
    // The first retry may follow a renewed token. After that, waiting cures no refused login.
    if (event.error === "authentication_failed" && (amountOf(event.attempt) ?? 0) >= 2) {
      this.apiError = event.error;
      this.loginRefused = true;
      this.pace.dismiss();
    }
  }

  private onResult(result: JsonObject): void {
    this.result = result;
    this.loginRefused = false;
    this.pace.answered();
    const report = asReport(result.structured_output);
    if (report) logLine(this.call, `${report.outcome}: ${report.summary}`);
    this.report = report ?? findReport(textOf(result.result)) ?? this.report;
    this.usage.add(result);
    for (const denial of listOf(result.permission_denials).map(fieldsOf))
      this.deny(actionOf(textOf(denial.tool_name), fieldsOf(denial.tool_input)));
  }

  private deny(action: ToolAction): void {
    this.denied = [...this.denied.slice(-20), action];
  }

  /** The text counts only beside an HTTP status: without one it may be the model's own, and speak of anything. */
  private failure(result: JsonObject): AttemptResult {
    const errors = listOf(result.errors).map(textOf).join("; ");
    const said = excerpt(this.call, textOf(result.result) || errors || textOf(result.subtype), 600);
    const status = amountOf(result.api_error_status);
    const fromApi = result.terminal_reason === "api_error" || this.apiError !== "";
    const outOfReach =
      status === undefined
        ? fromApi && !TASKS_FAULT.has(this.apiError) && result.stop_reason !== "refusal"
        : status >= 500 ||
          [401, 402, 403, 408, 429].includes(status) ||
          this.apiError === "billing_error" ||
          isBillingError(textOf(result.result));
    return outOfReach ? this.unavailable(said) : resultOfText("crashed", `claude: ${said}`);
  }

  private unavailable(said: string): AttemptResult {
    const login = hasOwnEndpoint(this.call.env, this.call.cwd) ? CHECK_KEY : LOG_IN;
    const error = `claude: ${said}${this.apiError === "authentication_failed" ? login[this.call.language] : ""}`;
    return unavailable(error, this.resetAt);
  }
}
