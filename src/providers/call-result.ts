// Builds the results and log lines of agent calls, so that every provider words them alike.
import { dirname, resolve } from "node:path";
import { type AttemptResult, resultOfReport, resultOfText, resultText, withText } from "../core/attempt-result.ts";
import { LIMITS } from "../core/limits.ts";
import type { TokenCounts } from "../core/token-usage.ts";
import type { AgentStepReport } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import { mask, secretsIn } from "../secrets/mask.ts";
import { lostDigitsFault } from "./long-numbers.ts";
import { findReport } from "./parse-agent-report.ts";
import type { AgentCallParameters } from "./provider-interface.ts";
import { beyondWrites, permits, type ToolAction } from "./tool-call-permissions.ts";

const LIMIT = `${LIMITS.textBytes / 2 ** 20} MiB`;

/** How much of the end of an answer is kept: the largest report, and room for the JSON around it. */
export const MAX_ANSWER_BYTES = LIMITS.textBytes + 4096;

export const TOO_LARGE = words(
  `The report is larger than the limit of ${LIMIT}. Write long results to a file, and report its path.`,
  `报告超过了 ${LIMIT} 的上限。请把较长的结果写入文件，并在报告中给出路径。`,
);

export const STOPPED = words("The agent was stopped before it reported.", "智能体在提交报告前被终止。");

export function logLine(call: AgentCallParameters, text: string): void {
  if (text.trim()) call.log(`${text.trimEnd()}\n`);
}

export const crashed = (call: AgentCallParameters, why: Localized): AttemptResult =>
  resultOfText("crashed", why[call.language]);

export const unavailable = (error: string, resetAt?: number): AttemptResult => ({
  ...resultOfText("unavailable", error),
  ...(resetAt && { resetAt }),
});

export const withUsage = (result: AttemptResult, costUsd: number | undefined, tokens?: TokenCounts): AttemptResult => ({
  ...result,
  ...(costUsd !== undefined && { costUsd }),
  ...(tokens && { tokens }),
});

/** The start of a text, on one line. It is masked before the cut, since half a secret cannot be recognised. */
export const excerpt = (call: AgentCallParameters, text: string, maxLength = 200): string =>
  oneLine(mask(text, secretsIn(call.env)), maxLength);

export const logExcerpt = (call: AgentCallParameters, text: string): void => logLine(call, excerpt(call, text));

/** Like `excerpt`, but keeps the end of the text. */
export function excerptOfEnd(call: AgentCallParameters, text: string, maxLength = 600): string {
  const masked = mask(text, secretsIn(call.env)).trimEnd();
  return masked.length > maxLength
    ? `…${oneLine(masked.slice(-maxLength).replace(/^\p{Cs}/u, ""), maxLength)}`
    : oneLine(masked, maxLength);
}

export function reported(call: AgentCallParameters, report: AgentStepReport): AttemptResult {
  const size = Buffer.byteLength(report.summary) + Buffer.byteLength(JSON.stringify(report.data) ?? "");
  const fault = size > LIMITS.textBytes ? TOO_LARGE : lostDigitsFault(report.data);
  return fault ? crashed(call, fault) : resultOfReport(report);
}

export function noReport(call: AgentCallParameters, answer: string): AttemptResult {
  const detail = excerptOfEnd(call, answer);
  const why = detail
    ? words(
        `The agent's answer does not end with a report ({"outcome": …, "summary": …}). It ends: ${detail}`,
        `智能体的回答没有以报告（{"outcome": …, "summary": …}）结尾。回答的结尾是：${detail}`,
      )
    : words("The agent gave no answer and no report.", "智能体没有任何回答，也没有提交报告。");
  return crashed(call, why);
}

/** The result for an answer that should end with a report. `isTruncated`: its start was too long to keep. */
export function resultOfAnswer(call: AgentCallParameters, answer: string, isTruncated = false): AttemptResult {
  const report = findReport(answer);
  if (report) return reported(call, report);
  return isTruncated && /\}[\s`~]*$/.test(answer.slice(-200)) ? crashed(call, TOO_LARGE) : noReport(call, answer);
}

const MAX_DENIALS_SHOWN = 5;

/** An action in a few words, for a log or an error. */
export function describeAction(call: AgentCallParameters, action: ToolAction): string {
  if (action.kind === "other") return excerpt(call, action.tool);
  return excerpt(call, action.kind === "run" ? `$ ${action.command}` : `${action.tool} ${action.paths.join(" ")}`);
}

function remedyFor(call: AgentCallParameters, action: ToolAction): Localized {
  const add = (key: string): Localized => words(`give the step ${key}`, `请为该步骤设置 ${key}`);
  const list = (key: string, entry: string): string => `\`${key}: [${JSON.stringify(excerpt(call, entry))}]\``;
  if (permits(call, action))
    return words(
      "the step permits it, but the agent's own settings or safeguards do not",
      "该步骤允许此操作，但智能体自身的设置或保护规则不允许",
    );
  if (action.kind === "other") return add(list("allow", action.tool));
  if (action.kind === "run") {
    const allow = list("allow", action.command);
    return words(`give the step ${allow} or \`access: full\``, `请为该步骤设置 ${allow} 或 \`access: full\``);
  }
  if (action.kind === "edit" && call.access === "read") return add("`access: edit`");
  if (beyondWrites(call, action)) return words("it is outside the step's `writes`", "它不在该步骤的 `writes` 之内");
  return add(list("dirs", dirname(resolve(call.cwd, action.paths[0] ?? "."))));
}

/** Appends the denied actions to a crashed or failed result, which they may explain. Other results are left alone. */
export function withDenials(
  call: AgentCallParameters,
  result: AttemptResult,
  denied: readonly ToolAction[],
): AttemptResult {
  const distinct = new Map(denied.map((action) => [describeAction(call, action), action]));
  const note = [...distinct]
    .slice(-MAX_DENIALS_SHOWN)
    .map(([what, action]) => {
      const remedy = remedyFor(call, action);
      return words(`\nDenied: ${what} (${remedy.en})`, `\n被拒绝：${what}（${remedy.zh}）`)[call.language];
    })
    .join("");
  return result.end === "crashed" || result.end === "failed" ? withText(result, resultText(result) + note) : result;
}
