// Classifies a failed Codex turn by its message, which is all that Codex gives. The CLI or the API writes the message,
// never the model.
import { type AttemptResult, resultOfText } from "../../core/attempt-result.ts";
import { isBillingError } from "../billing.ts";
import { excerpt, unavailable } from "../ends.ts";
import type { AgentCall } from "../provider.ts";

const UNAVAILABLE_ERRORS = [
  /^(?:unexpected status|exceeded retry limit, last status:) (?:40[1238]|429|5\d\d)\b/,
  /^(?:You.ve hit your usage limit|Quota exceeded|rate limit|Your workspace is out of credits)/i,
  /^(?:We.re currently experiencing high demand|Selected model is at capacity|Policy-restricted capacity)/,
  /^(?:To use Codex with your ChatGPT plan|Not logged in)|not supported when using Codex with a ChatGPT account/,
  /^(?:stream disconnected|Connection failed|Reconnecting|request timed out|Error while reading the server response)/i,
  /^(?:Missing environment variable|Your access token could not be refreshed)/,
];

/** Parses "try again at 5:46 PM" or "try again at Mar 17th, 2030 5:46 PM", in local time. */
function resetTime(message: string): number | undefined {
  const [, day, time] = /try again at (?:(\w{3} \d\d?\w\w, \d{4}) )?(\d\d?:\d\d [AP]M)/i.exec(message) ?? [];
  const minute = Date.parse(`${day?.replace(/\w\w,/, ",") ?? new Date().toDateString()} ${time}`);
  // The seconds are cut off, so the limit may hold until that minute ends.
  return time && Number.isFinite(minute) ? minute + 60_000 : undefined;
}

export function resultOfCodexError(call: AgentCall, message: string): AttemptResult {
  const error = `codex: ${excerpt(call, message, 600)}`;
  const isUnavailable = UNAVAILABLE_ERRORS.some((pattern) => pattern.test(message)) || isBillingError(message);
  if (!isUnavailable) return resultOfText("crashed", error);
  const resetAt = resetTime(message);
  return unavailable(error, resetAt);
}
