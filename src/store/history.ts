// Every attempt of a run, read back from its journal.
import type { AttemptStatus, StepResult } from "../core/attempt-result.ts";
import type { FailureDecision } from "../core/run.ts";
import { addTokens, type TokenCounts } from "../core/usage.ts";
import { STOPPED_BY_USER } from "../messages/reasons.ts";
import { readLines } from "./journal.ts";
import { journalFile } from "./paths.ts";

export interface PastAttempt {
  serial: number;
  step: string;
  startedAt: number;
  /** The rest is missing while it runs. */
  endedAt?: number;
  end?: AttemptStatus;
  result?: StepResult;
  /** What the agent reported as completed, where checks had the last word. */
  claim?: StepResult;
  question?: string;
  provider?: string;
  model?: string;
  costUsd?: number;
  tokens?: TokenCounts;
  action?: FailureDecision;
}

/** In the order in which they began. A parent's attempt does no work of its own, and is left out. */
export function readHistory(path: string): PastAttempt[] {
  const attempts = new Map<number, PastAttempt>();
  const latest = new Map<string, PastAttempt>();
  for (const { entry } of readLines(journalFile(path))) {
    if (!entry || !("events" in entry)) continue;
    for (const event of entry.events) {
      if (event.type === "started" || event.type === "asked") {
        const attempt: PastAttempt = { serial: event.serial, step: event.step, startedAt: entry.at };
        if (event.type === "asked") attempt.question = event.question;
        attempts.set(event.serial, attempt);
        latest.set(event.step, attempt);
      } else if (event.type === "noted") {
        const attempt = attempts.get(event.serial);
        if (attempt && event.provider) attempt.provider = event.provider;
        if (attempt && event.model) attempt.model = event.model;
      } else if (event.type === "claimed" || event.type === "ended") {
        const attempt = attempts.get(event.serial);
        if (!attempt) continue;
        if (event.costUsd !== undefined) attempt.costUsd = (attempt.costUsd ?? 0) + event.costUsd;
        if (event.tokens) attempt.tokens = addTokens(attempt.tokens, event.tokens);
        if (event.type === "claimed") attempt.claim = event.result;
        else if (event.end === "unavailable" && event.result?.text === STOPPED_BY_USER)
          Object.assign(attempt, { endedAt: entry.at, end: "interrupted" });
        else Object.assign(attempt, { endedAt: entry.at, end: event.end, result: event.result });
      } else if (event.type === "decided") {
        const attempt = latest.get(event.step);
        if (attempt) attempt.action ??= event.action;
      } else if (event.type === "cancelled") {
        for (const attempt of latest.values())
          if (!attempt.end) Object.assign(attempt, { endedAt: entry.at, end: "withdrawn" });
      }
    }
  }
  return [...attempts.values()];
}
