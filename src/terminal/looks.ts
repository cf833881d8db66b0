// The sign, colour and word of each state. The word alone must do, for colours may be off.
import type { End, Node, Run } from "../core/run.ts";
import type { RunStatus } from "../core/status.ts";
import { END_WORDS } from "../messages/events.ts";
import { type Words, words } from "../messages/words.ts";
import type { Style } from "./paint.ts";

export interface Look {
  sign: string;
  style: Style;
  word: Words;
}

export const RUNNING: Look = { sign: "●", style: "cyan", word: words("running", "运行中") };
export const ASKING: Look = { sign: "?", style: "magenta", word: words("approval", "待审批") };
export const PENDING: Look = { sign: "○", style: "dim", word: words("pending", "等待") };
/** Unfinished, with nobody at work on it. */
export const IDLE: Look = { sign: "○", style: "yellow", word: words("idle", "待继续") };
const CHECKING: Look = { ...RUNNING, word: words("checking", "核验中") };
const RETRYING: Look = { sign: "↻", style: "yellow", word: words("retrying", "待重试") };
const SKIPPED: Look = { sign: "–", style: "dim", word: words("skipped", "已跳过") };
const CANCELLED: Look = { sign: "✗", style: "red", word: words("cancelled", "已取消") };

export const END_LOOKS: Record<End, Look> = {
  completed: { sign: "✓", style: "green", word: END_WORDS.completed },
  rejected: { sign: "✗", style: "yellow", word: END_WORDS.rejected },
  failed: { sign: "✗", style: "red", word: END_WORDS.failed },
  crashed: { sign: "✗", style: "red", word: END_WORDS.crashed },
  unavailable: { sign: "!", style: "yellow", word: END_WORDS.unavailable },
  interrupted: { sign: "!", style: "yellow", word: END_WORDS.interrupted },
  withdrawn: { sign: "–", style: "dim", word: END_WORDS.withdrawn },
};

export const RUN_LOOKS: Record<RunStatus, Look> = {
  running: RUNNING,
  paused: { sign: "!", style: "yellow", word: words("paused", "已暂停") },
  completed: END_LOOKS.completed,
  failed: END_LOOKS.failed,
};

export function lookOf(run: Run, { id, progress }: Node): Look {
  const { phase, last, tries } = progress;
  switch (phase) {
    case "pending":
      if (run.unavailable?.step === id) return END_LOOKS.unavailable;
      if (progress.interruptions) return END_LOOKS.interrupted;
      return tries > 0 ? RETRYING : PENDING;
    case "granted":
      return RETRYING;
    case "running":
      return progress.claim ? CHECKING : RUNNING;
    case "expanded":
      return run.cancelled === undefined ? RUNNING : CANCELLED;
    case "asking":
      return run.cancelled === undefined ? ASKING : CANCELLED;
    case "undecided":
    case "failed":
      if (progress.stop?.cause === "cancelled") return CANCELLED;
      return END_LOOKS[last && last.end !== "completed" ? last.end : "failed"];
    case "completed":
      return END_LOOKS.completed;
    case "skipped":
      return SKIPPED;
  }
}
