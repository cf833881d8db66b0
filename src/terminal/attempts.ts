// A run's history, as `show --json` gives it.
import { existsSync } from "node:fs";
import type { AttemptStatus } from "../core/attempt-result.ts";
import type { TokenCounts } from "../core/usage.ts";
import type { JsonValue } from "../core/workflow.ts";
import { localTime } from "../messages/time.ts";
import type { PastAttempt } from "../store/history.ts";
import { briefFile, logFile } from "../store/paths.ts";
import { wholeResult } from "../store/results.ts";

export interface AttemptView {
  serial: number;
  step: string;
  /** Null while it runs. */
  end: AttemptStatus | null;
  started_at: string;
  ended_at: string | null;
  /** These four are null where they are unknown. */
  provider: string | null;
  model: string | null;
  cost_usd: number | null;
  tokens: TokenCounts | null;
  result: string | null;
  data?: JsonValue;
  /** What the agent reported as completed, where its checks said otherwise. */
  claim?: string;
  approval?: string;
  /** What followed an attempt that went wrong. */
  action?: string;
  brief_path: string | null;
  log_path: string | null;
}

const ifThere = (file: string): string | null => (existsSync(file) ? file : null);

export function filesOf(path: string, serial: number): Pick<AttemptView, "brief_path" | "log_path"> {
  return { brief_path: ifThere(briefFile(path, serial)), log_path: ifThere(logFile(path, serial)) };
}

export function attemptView(path: string, attempt: PastAttempt): AttemptView {
  const { serial, step, end, startedAt, endedAt, claim } = attempt;
  const result = attempt.result && wholeResult(path, attempt.result);
  return {
    serial,
    step,
    end: end ?? null,
    started_at: localTime(startedAt),
    ended_at: endedAt === undefined ? null : localTime(endedAt),
    provider: attempt.provider ?? null,
    model: attempt.model ?? null,
    cost_usd: attempt.costUsd ?? null,
    tokens: attempt.tokens ?? null,
    result: result?.text ?? null,
    data: result?.data,
    claim: claim && end !== "completed" ? wholeResult(path, claim).text : undefined,
    approval: attempt.question,
    action: attempt.action?.action,
    ...filesOf(path, serial),
  };
}

/** For how long at least one step was at work: pauses and waits for approval do not count. */
export function workingTime(history: PastAttempt[], now: number): number {
  let [total, until] = [0, 0];
  for (const { startedAt, endedAt = now, question } of history) {
    if (question !== undefined || endedAt <= until) continue;
    total += endedAt - Math.max(startedAt, until);
    until = endedAt;
  }
  return total;
}
