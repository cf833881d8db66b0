// Tells an agent that cannot reach its model from one that has failed. These errors are the program's, never the model's.

import type { RequestError } from "@agentclientprotocol/sdk";
import { type AttemptResult, resultOfText } from "../../core/attempt-result.ts";
import { isBillingError } from "../billing.ts";
import { excerpt, unavailable } from "../ends.ts";
import { fieldsOf, textOf } from "../events.ts";
import type { AgentCall } from "../provider.ts";

const AUTHENTICATION_REQUIRED = -32000;

/** Claude's adapter gives an `errorKind`. */
const UNAVAILABLE_KINDS =
  /^(?:authentication_failed|oauth_org_not_allowed|billing_error|rate_limit|overloaded|server_error)$/;

/** Errors that come with no status, or with 400: no connection, a wrong key at Google. */
const UNAVAILABLE_TEXT = /fetch failed|^Connection error|^Request timed out|API key (?:not valid|expired)/i;

/** Gemini gives the HTTP status as the code, but 500 for any error that has none. Qwen starts its details with it. */
function httpStatus(code: number, text: string): number {
  if (code > 0 && code !== 500) return code;
  const [, leading, inBody] = /^(\d{3}) |"code":\s*(\d{3})\b/.exec(text) ?? [];
  return Number(leading ?? inBody ?? 0);
}

function isUnavailable({ code, message, data }: RequestError): boolean {
  const { errorKind, errorName, details } = fieldsOf(data);
  const text = textOf(details) || message;
  const status = httpStatus(code, text);
  return (
    code === AUTHENTICATION_REQUIRED ||
    [401, 402, 403, 408, 429].includes(status) ||
    (status >= 500 && status < 600) ||
    UNAVAILABLE_KINDS.test(textOf(errorKind)) ||
    UNAVAILABLE_TEXT.test(text) ||
    isBillingError(text) ||
    // opencode drops the status. A pause loses nothing where the request was at fault after all.
    errorName === "APIError"
  );
}

export function endOfError(name: string, call: AgentCall, failure: RequestError, resetAt?: number): AttemptResult {
  const said = `${failure.message} ${textOf(fieldsOf(failure.data).details)}`.replace(/^Internal error:? (?=\S)/, "");
  const status = httpStatus(failure.code, "");
  const error = `${name}: ${excerpt(call, status && !said.includes(`${status}`) ? `${status} ${said}` : said, 600)}`;
  return isUnavailable(failure) ? unavailable(error, resetAt) : resultOfText("crashed", error);
}
