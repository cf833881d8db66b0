// Builds the results and log lines of agent calls, so that every provider words them alike.
import { type AttemptResult, resultOfReport, resultOfText } from "../core/attempt-result.ts";
import { LIMITS } from "../core/limits.ts";
import type { TokenCounts } from "../core/usage.ts";
import type { Report } from "../core/workflow.ts";
import { oneLine } from "../messages/text.ts";
import { type Localized, words } from "../messages/words.ts";
import { mask, secretsIn } from "../secrets/mask.ts";
import type { AgentCall } from "./provider.ts";
import { findReport } from "./report.ts";

const LIMIT = `${LIMITS.textBytes / 2 ** 20} MiB`;

/** How much of the end of an answer is kept: the largest report, and room for the JSON around it. */
export const MAX_ANSWER_BYTES = LIMITS.textBytes + 4096;

export const TOO_LARGE = words(
  `The report is larger than the limit of ${LIMIT}. Write long results to a file, and report its path.`,
  `报告超过了 ${LIMIT} 的上限。请把较长的结果写入文件，并在报告中给出路径。`,
);

export const STOPPED = words("The agent was stopped before it reported.", "智能体在提交报告前被终止。");

export function logLine(call: AgentCall, text: string): void {
  if (text.trim()) call.log(`${text.trimEnd()}\n`);
}

export const crashed = (call: AgentCall, why: Localized): AttemptResult => resultOfText("crashed", why[call.language]);

export const unavailable = (error: string, resetAt?: number): AttemptResult => ({
  ...resultOfText("unavailable", error),
  ...(resetAt && { resetAt }),
});

export const withUsage = (result: AttemptResult, costUsd: number | undefined, tokens?: TokenCounts): AttemptResult => ({
  ...result,
  ...(costUsd !== undefined && { costUsd }),
  ...(tokens && { tokens }),
});

/**
 * The start of an agent's text, on one line. Secrets are masked before the cut, since half a secret cannot be
 * recognised.
 */
export const excerpt = (call: AgentCall, text: string, maxLength = 200): string =>
  oneLine(mask(text, secretsIn(call.env)), maxLength);

/** Like `excerpt`, but keeps the end of the text. */
export function excerptOfEnd(call: AgentCall, text: string, maxLength = 600): string {
  const masked = mask(text, secretsIn(call.env)).trimEnd();
  return masked.length > maxLength
    ? `…${oneLine(masked.slice(-maxLength).replace(/^\p{Cs}/u, ""), maxLength)}`
    : oneLine(masked, maxLength);
}

export function reported(call: AgentCall, report: Report): AttemptResult {
  const size = Buffer.byteLength(report.summary) + Buffer.byteLength(JSON.stringify(report.data) ?? "");
  return size > LIMITS.textBytes ? crashed(call, TOO_LARGE) : resultOfReport(report);
}

export function noReport(call: AgentCall, answer: string): AttemptResult {
  const detail = excerptOfEnd(call, answer);
  const why = detail
    ? words(
        `The agent's answer does not end with a report ({"outcome": …, "summary": …}). It ends: ${detail}`,
        `智能体的回答没有以报告（{"outcome": …, "summary": …}）结尾。回答的结尾是：${detail}`,
      )
    : words("The agent gave no answer and no report.", "智能体没有任何回答，也没有提交报告。");
  return crashed(call, why);
}

/**
 * The result for a prose answer that should end with a report. `isTruncated` means that its start was too long to keep.
 */
export function resultOfAnswer(call: AgentCall, answer: string, isTruncated = false): AttemptResult {
  const report = findReport(answer);
  if (report) return reported(call, report);
  return isTruncated && /\}[\s`~]*$/.test(answer.slice(-200)) ? crashed(call, TOO_LARGE) : noReport(call, answer);
}
