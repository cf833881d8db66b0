import type { Run } from "../core/run.ts";
import { type PastAttempt, readHistory } from "../store/history.ts";

/**
 * Every attempt that is on record, oldest first. A run of `engine.py`, or one that came without its folder, has no
 * journal, but its file still tells of each step's last attempt.
 */
export function attemptsOf(path: string, run: Run): PastAttempt[] {
  const attempts = readHistory(path);
  const known = new Set(attempts.map(({ serial }) => serial));
  for (const { id: step, progress, children } of run.nodes.values()) {
    const { attempt, last, result, costUsd, tokens } = progress;
    const serial = (attempt ?? last)?.serial;
    const startedAt = progress.startedAt ?? progress.endedAt;
    if (children || serial === undefined || startedAt === undefined || known.has(serial)) continue;
    const ending = {
      end: last?.end,
      action: last?.action,
      endedAt: progress.endedAt ?? startedAt,
      result,
      costUsd,
      tokens,
    };
    attempts.push({ serial, step, startedAt, ...(attempt ? { question: attempt.question } : ending) });
  }
  return attempts.sort((a, b) => a.startedAt - b.startedAt);
}
