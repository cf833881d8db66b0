// Recognises API errors for which the account, a rate limit or the server is at fault, and not the task.
import { amountOf, fieldsOf } from "./agent-output.ts";

export const isOutageStatus = (status: number): boolean =>
  [401, 402, 403, 408, 429].includes(status) || (status >= 500 && status < 600);

/** When the rate limit that rejected a request resets, from Claude Code's `rate_limit_info`. */
export function claudeResetTime(info: unknown): number | undefined {
  const { status, resetsAt } = fieldsOf(info);
  const seconds = status === "rejected" ? amountOf(resetsAt) : undefined;
  return seconds && seconds < 1e11 ? seconds * 1000 : undefined;
}

/**
 * The same from Claude Code's words, which are all that a hook hears of a subagent's limit: "resets 10:42pm" within a
 * day, and else "resets Jan 3, 5pm", in this machine's time zone. The year is there only if it is another.
 */
export function claudeResetTimeIn(error: string, now = new Date()): number | undefined {
  const pattern = /resets (?:(\w{3} \d\d?)(?:, (\d{4}))?(?:,| at) )?(\d\d?)(?::(\d\d))?([ap]m)/;
  const [, day, year = now.getFullYear(), hour, minute = "00", half] = pattern.exec(error) ?? [];
  const time = new Date(`${day ? `${day} ${year}` : now.toDateString()} ${hour}:${minute} ${half}`);
  // The seconds are cut off, so the limit may hold until that minute ends.
  time.setSeconds(60);
  if (!day && time < now) time.setDate(time.getDate() + 1);
  return hour ? time.getTime() || undefined : undefined;
}

/** Many APIs send these as HTTP 400, like a bad request, so only the text identifies them. */
const BILLING_ERRORS = [
  /credit balance|extra usage|usage limit|spend(?:ing)? (?:cap|limit)|billing[ _](?:error|details|hard[ _]limit)|payment required|purchase (?:more )?credits/i,
  /(?:insufficient|out of|not enough)[ _](?:\w+[ _])?(?:balance|credits?|funds|quota)|(?:balance|quota)[ _](?:is )?(?:insufficient|exhausted|exceeded)/i,
  /exceeded your (?:current )?quota|budget[ _](?:has been )?exceeded|arrearage|overdue.payment|account is in good standing/i,
  /(?:organization|account) (?:has been|is) (?:disabled|suspended|deactivated)|(?:plan|subscription|package) has expired/i,
  /(?:余额|额度|配额)(?:不足|已?用[尽完]|已?耗尽)|欠费|请充值|套餐已(?:到期|过期)/,
];

/** Pass only the text of an API error. A model's answer may mention billing for any reason. */
export const isBillingError = (text: string): boolean => BILLING_ERRORS.some((pattern) => pattern.test(text));
