// Classifies an ACP error: is the model unavailable, or did the call crash? The agent program writes these errors,
// never the model, so their text can be trusted.

import type { RequestError } from "@agentclientprotocol/sdk";
import { type AttemptResult, resultOfText } from "../../core/attempt-result.ts";
import { isBillingError, isOutageStatus } from "../billing.ts";
import { excerpt, unavailable } from "../ends.ts";
import { fieldsOf, textOf } from "../events.ts";
import type { AgentCall } from "../provider.ts";

const AUTHENTICATION_REQUIRED = -32000;

/** Claude's adapter gives an `errorKind`. */
const UNAVAILABLE_KINDS =
  /^(?:authentication_failed|oauth_org_not_allowed|billing_error|rate_limit|overloaded|server_error)$/;

/** Errors that have no HTTP status, or 400: a failed connection, or a wrong key for Google's API. */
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
    isOutageStatus(status) ||
    UNAVAILABLE_KINDS.test(textOf(errorKind)) ||
    UNAVAILABLE_TEXT.test(text) ||
    isBillingError(text) ||
    // opencode drops the HTTP status. If the request was at fault after all, pausing the run still loses nothing.
    errorName === "APIError"
  );
}

export function resultOfAcpError(
  name: string,
  call: AgentCall,
  failure: RequestError,
  resetAt?: number,
): AttemptResult {
  const detail = `${failure.message} ${textOf(fieldsOf(failure.data).details)}`.replace(/^Internal error:? (?=\S)/, "");
  const status = httpStatus(failure.code, "");
  const error = `${name}: ${excerpt(call, status && !detail.includes(`${status}`) ? `${status} ${detail}` : detail, 600)}`;
  return isUnavailable(failure) ? unavailable(error, resetAt) : resultOfText("crashed", error);
}
