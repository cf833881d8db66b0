// Reads Claude Code's event stream, writes the attempt's log and tool log, and works out the attempt's result.
import { mentionsClaude } from "../../core/agent-choice.ts";
import { type AttemptResult, hasVerdict, resultOfText } from "../../core/attempt-result.ts";
import {
  addTokens,
  type CostAndTokenUsage,
  mergeTokens,
  type TokenCounts,
  tokensSince,
  totalTokens,
} from "../../core/token-usage.ts";
import type { AgentStepReport } from "../../core/workflow.ts";
import { dollars } from "../../messages/cost.ts";
import { words } from "../../messages/localization.ts";
import { type AgentEventListener, amountOf, fieldsOf, type JsonObject, listOf, textOf } from "../agent-output.ts";
import type { AgentProcess } from "../agent-process.ts";
import {
  crashed,
  describeAction,
  excerpt,
  logExcerpt,
  logLine,
  noReport,
  reported,
  TOO_LARGE,
  unavailable,
  withDenials,
} from "../call-result.ts";
import { claudeResetTime, isBillingError, isOutageStatus } from "../outages.ts";
import { asReport, findReport } from "../parse-agent-report.ts";
import type { AgentCallParameters } from "../provider-interface.ts";
import type { ToolAction } from "../tool-call-permissions.ts";
import { ANY_EFFECT } from "../tool-effects.ts";
import type { ClaudeInput } from "./input-stream.ts";
import { hasOwnEndpoint } from "./settings.ts";
import { actionOfClaudeTool, effectOfClaudeTool, uniqueCallId } from "./tool-calls.ts";

/** Sums the tokens of all models, which includes subagents. A `result` event's own `usage` leaves them out. */
function tokensIn(byModel: JsonObject): TokenCounts {
  const sum = (key: string): number =>
    Object.values(byModel).reduce<number>((total, usage) => total + (amountOf(fieldsOf(usage)[key]) ?? 0), 0);
  return {
    input: sum("inputTokens"),
    output: sum("outputTokens"),
    cache_read: sum("cacheReadInputTokens"),
    cache_write: sum("cacheCreationInputTokens"),
  };
}

/**
 * Claude Code prices an unknown model as one of its own, and then sets `costBasis` to "unknown". That key is missing in
 * older versions, and for a model that a resumed conversation has not called yet.
 */
function isPriceKnown([model, usage]: [string, unknown]): boolean {
  const { costBasis } = fieldsOf(usage);
  return costBasis === undefined ? mentionsClaude(model) : costBasis !== "unknown";
}

class ClaudeUsageTracker {
  /** The conversation's model, as Claude Code names it at its start. */
  model = "";
  private totalUsd: number | undefined;
  private byModel: JsonObject = {};
  private newUsd = 0;
  private newTokens: TokenCounts | undefined;

  add(result: JsonObject): void {
    this.totalUsd = amountOf(result.total_cost_usd) ?? this.totalUsd;
    this.byModel = { ...this.byModel, ...fieldsOf(result.modelUsage) };
    const recent = fieldsOf(result.model_usage_since_last_result);
    for (const usage of Object.values(recent)) this.newUsd += amountOf(fieldsOf(usage).costUSD) ?? 0;
    this.newTokens = addTokens(this.newTokens, tokensIn(recent));
  }

  /**
   * The usage beyond `counted`, which is already recorded. Claude Code's totals cover the whole conversation but omit
   * what a killed process used, so the result is never less than the usage that this process reported as new.
   */
  since(counted: CostAndTokenUsage = {}): CostAndTokenUsage {
    const tokens = mergeTokens(tokensSince(tokensIn(this.byModel), counted.tokens), this.newTokens, Math.max);
    const models = Object.entries(this.byModel);
    const isKnown = models.length > 0 ? models.every(isPriceKnown) : !this.model || mentionsClaude(this.model);
    const totalUsd = isKnown ? this.totalUsd : undefined;
    return {
      costUsd: totalUsd === undefined ? undefined : Math.max(totalUsd - (counted.costUsd ?? 0), this.newUsd),
      tokens: totalTokens(tokens) > 0 ? tokens : undefined,
    };
  }
}

/** API errors that the same request would get again however long we wait, and that are therefore no outage. */
const PERMANENT_ERRORS = new Set(["invalid_request", "max_output_tokens", "model_not_found"]);

const LOG_IN = words(
  ". Log in with `claude auth login`, or check ANTHROPIC_API_KEY.",
  "。请运行 `claude auth login` 登录，或检查 ANTHROPIC_API_KEY。",
);
const CHECK_KEY = words(
  ". Check the credentials for your endpoint, such as ANTHROPIC_AUTH_TOKEN or ANTHROPIC_API_KEY, or run `claude auth login` if it takes your login.",
  "。请检查你的接口所用的凭据（如 ANTHROPIC_AUTH_TOKEN 或 ANTHROPIC_API_KEY）；若它使用你的账号登录，请运行 `claude auth login`。",
);

/** Whether Claude Code's details of a tool's result say that the tool never ran. An interrupted tool may have. */
const neverRan = (details: JsonObject): boolean =>
  fieldsOf(details.permission_decision).decision === "reject" ||
  details.file_refusal !== undefined ||
  details.call_ended === "target_unavailable";

export class ClaudeTurnTracker implements AgentEventListener {
  /** Whether Claude Code got as far as opening the conversation. */
  hasConversation = false;
  /** The latest report after which a note started another turn. */
  reportBeforeNote: AttemptResult | undefined;
  readonly usage = new ClaudeUsageTracker();
  private readonly call: AgentCallParameters;
  private readonly agent: AgentProcess;
  private readonly input: ClaudeInput;
  private tools: unknown[] = [];
  private denied: ToolAction[] = [];
  /** The latest `result` event, unless the agent went on working after it. */
  private result: JsonObject | undefined;
  private report: AgentStepReport | undefined;
  /** The agent's own tool calls that have had no result yet. */
  private openCalls: JsonObject[] = [];
  private apiError = "";
  private loginRefused = false;
  private droppedLine = false;
  private resetAt: number | undefined;

  constructor(call: AgentCallParameters, agent: AgentProcess, input: ClaudeInput) {
    this.call = call;
    this.agent = agent;
    this.input = input;
  }

  event(event: JsonObject): void {
    if (event.type === "assistant") this.onAssistant(event);
    else if (event.type === "user") this.onToolResults(event);
    else if (event.type === "result") this.onResult(event);
    else if (event.type === "command_lifecycle") this.input.onLifecycle(event);
    else if (event.type === "rate_limit_event") this.resetAt = claudeResetTime(event.rate_limit_info);
    else if (event.subtype === "api_retry") this.onRetry(event);
    else if (event.subtype === "init") this.onInit(event);
  }

  nonJsonLine(line: string): void {
    logExcerpt(this.call, line);
  }

  oversizedLine(): void {
    this.droppedLine = true;
    if (this.call.access !== "read") this.call.logToolUse(ANY_EFFECT);
    this.result = undefined;
  }

  /** Undefined if the events hold no result. The process's exit status then explains the call's end. */
  attemptResult(): AttemptResult | undefined {
    const { call, result } = this;
    if (this.loginRefused) return this.unavailable("HTTP 401");
    if (!result) return this.droppedLine ? crashed(call, TOO_LARGE) : undefined;
    if (result.subtype === "error_max_budget_usd") return this.atEndOfBudget();
    if (result.is_error !== false) return withDenials(call, this.failure(result), this.denied);
    const end = this.report ? reported(call, this.report) : noReport(call, textOf(result.result));
    return withDenials(call, end, this.denied);
  }

  private onInit(event: JsonObject): void {
    const model = textOf(event.model);
    if (model && !this.hasConversation && this.call.model === undefined) this.call.note({ model });
    this.hasConversation = true;
    this.call.logToolUse({});
    this.tools = listOf(event.tools);
    this.usage.model = model;
    // A note's turn has begun, and the model may take longer to answer than a finished agent gets to exit.
    if (this.input.hasOpenNotes) this.agent.working();
  }

  private onAssistant(event: JsonObject): void {
    this.hasConversation = true;
    this.result = undefined;
    this.agent.working();
    if (!event.parent_tool_use_id) this.apiError = textOf(event.error);
    // After a report, a note counts as heard only once its turn ends well. Otherwise the report would stand without it.
    if (!event.parent_tool_use_id && !event.error && !this.reportBeforeNote) this.input.onModelAnswer();
    for (const block of listOf(fieldsOf(event.message).content).map(fieldsOf)) {
      if (block.type === "text") logLine(this.call, textOf(block.text));
      if (block.type !== "tool_use") continue;
      if (!event.parent_tool_use_id) this.openCalls.push(block);
      this.logEffect(block, Boolean(event.parent_tool_use_id));
      this.onToolUse(textOf(block.name), fieldsOf(block.input));
    }
  }

  private logEffect({ id, name, input }: JsonObject, isInSubagent: boolean): void {
    // The stream has the calls of the agent's own subagents, but not those of their subagents.
    if (name === "Agent" && !isInSubagent) return;
    const { env, cwd } = this.call;
    this.call.logToolUse({ call: uniqueCallId(id), ...effectOfClaudeTool(textOf(name), fieldsOf(input), env, cwd) });
  }

  private onToolUse(tool: string, input: JsonObject): void {
    if (tool === "StructuredOutput") return;
    const action = actionOfClaudeTool(tool, input);
    const subject = action.kind === "run" ? "" : textOf(input.pattern ?? input.query ?? input.url ?? input.description);
    logLine(this.call, `${describeAction(this.call, action)} ${excerpt(this.call, subject)}`);
    // `permission_denials` omits calls to tools that the step's access removed, so they are recorded here.
    if (this.call.access !== "full" && !this.tools.includes(tool)) this.deny(action);
  }

  private onToolResults(event: JsonObject): void {
    for (const { id } of listOf(event.tool_result_meta).map(fieldsOf).filter(neverRan))
      this.call.logToolUse({ call: uniqueCallId(id) });
    for (const { is_error, content, tool_use_id } of listOf(fieldsOf(event.message).content).map(fieldsOf)) {
      this.openCalls = this.openCalls.filter(({ id }) => id !== tool_use_id);
      const text = textOf(content) || textOf(fieldsOf(listOf(content)[0]).text);
      if (is_error === true) logLine(this.call, `  ! ${excerpt(this.call, text.replace(/<\/?tool_use_error>/g, ""))}`);
    }
  }

  private onRetry(event: JsonObject): void {
    const cause = excerpt(this.call, `${amountOf(event.error_status) ?? ""} ${textOf(event.error)}`);
    const count = `${amountOf(event.attempt) ?? "?"}/${amountOf(event.max_retries) ?? "?"}`;
    const line = words(`The API failed (${cause}); retry ${count}`, `API 请求失败（${cause}），重试 ${count}`);
    logLine(this.call, line[this.call.language]);
    // The first retry may succeed with a renewed token. After that, more retries cannot fix a refused login.
    if (event.error === "authentication_failed" && (amountOf(event.attempt) ?? 0) >= 2) {
      this.apiError = event.error;
      this.loginRefused = true;
      this.agent.terminate();
    }
  }

  private onResult(result: JsonObject): void {
    this.result = result;
    this.loginRefused = false;
    this.agent.answered();
    const report = asReport(result.structured_output);
    if (report) logLine(this.call, `${report.outcome}: ${report.summary}`);
    this.report = report ?? findReport(textOf(result.result)) ?? this.report;
    this.usage.add(result);
    for (const denial of listOf(result.permission_denials).map(fieldsOf))
      this.deny(actionOfClaudeTool(textOf(denial.tool_name), fieldsOf(denial.tool_input)));
    this.input.onResult(result);
    const end = this.input.hasOpenNotes ? this.attemptResult() : undefined;
    if (end && hasVerdict(end)) this.reportBeforeNote = end;
  }

  private deny(action: ToolAction): void {
    this.denied = [...this.denied.slice(-20), action];
  }

  /** Claude Code drops the calls of the answer that crosses the budget. If that was the report alone, the work is done. */
  private atEndOfBudget(): AttemptResult {
    const { call, openCalls } = this;
    const report = openCalls.every(({ name }) => name === "StructuredOutput") && asReport(openCalls.at(-1)?.input);
    const share = dollars(call.budgetUsd ?? 0);
    const spent = words(
      `Claude has spent the ${share} that it had of the run's budget, and was stopped.`,
      `Claude 已用完本次分到的 ${share} 运行预算，已被停止。`,
    );
    return report ? reported(call, report) : resultOfText("withdrawn", spent[call.language]);
  }

  /** Without an HTTP status the model may have written the text, so it is not searched for billing errors. */
  private failure(result: JsonObject): AttemptResult {
    const errors = listOf(result.errors).map(textOf).join("; ");
    const detail = excerpt(this.call, textOf(result.result) || errors || textOf(result.subtype), 600);
    const status = amountOf(result.api_error_status);
    const fromApi = result.terminal_reason === "api_error" || this.apiError !== "";
    const isUnavailable =
      status === undefined
        ? fromApi && !PERMANENT_ERRORS.has(this.apiError) && result.stop_reason !== "refusal"
        : isOutageStatus(status) || this.apiError === "billing_error" || isBillingError(textOf(result.result));
    const lacksModel = this.call.isFallback && this.apiError === "model_not_found";
    return isUnavailable || lacksModel ? this.unavailable(detail) : resultOfText("crashed", `claude: ${detail}`);
  }

  private unavailable(detail: string): AttemptResult {
    const login = hasOwnEndpoint(this.call.env, this.call.cwd) ? CHECK_KEY : LOG_IN;
    const error = `claude: ${detail}${this.apiError === "authentication_failed" ? login[this.call.language] : ""}`;
    return unavailable(error, this.resetAt);
  }
}
