// The sign, colour and word of each state. The word alone must do, for colours may be off.

import type { AttemptStatus } from "../core/attempt-result.ts";
import { type DisplayStatus, displayStatusOf } from "../core/display-status.ts";
import type { Run, StepNode } from "../core/run.ts";
import { STOPPED_BY_USER } from "../messages/reasons.ts";
import { STATE_WORDS } from "../messages/states.ts";
import { type Localized, words } from "../messages/words.ts";
import type { Style } from "./paint.ts";

export interface Look {
  sign: string;
  style: Style;
  word: Localized;
}

export const RUNNING: Look = { sign: "●", style: "cyan", word: STATE_WORDS.running };
export const ASKING: Look = { sign: "?", style: "magenta", word: STATE_WORDS.approval };
export const PENDING: Look = { sign: "○", style: "dim", word: STATE_WORDS.pending };
const CHECKING: Look = { ...RUNNING, word: words("checking", "核验中") };
const RETRYING: Look = { sign: "↻", style: "yellow", word: words("retrying", "待重试") };
const SKIPPED: Look = { sign: "–", style: "dim", word: STATE_WORDS.skipped };
const CANCELLED: Look = { sign: "✗", style: "red", word: STATE_WORDS.cancelled };

export const END_LOOKS: Record<AttemptStatus, Look> = {
  completed: { sign: "✓", style: "green", word: STATE_WORDS.completed },
  rejected: { sign: "✗", style: "yellow", word: STATE_WORDS.rejected },
  failed: { sign: "✗", style: "red", word: STATE_WORDS.failed },
  crashed: { sign: "✗", style: "red", word: STATE_WORDS.crashed },
  unavailable: { sign: "!", style: "yellow", word: STATE_WORDS.unavailable },
  interrupted: { sign: "!", style: "yellow", word: STATE_WORDS.interrupted },
  withdrawn: { sign: "–", style: "dim", word: STATE_WORDS.withdrawn },
};

export const RUN_LOOKS: Record<DisplayStatus, Look> = {
  running: RUNNING,
  approval: ASKING,
  idle: { sign: "○", style: "yellow", word: STATE_WORDS.idle },
  paused: { sign: "!", style: "yellow", word: STATE_WORDS.paused },
  completed: END_LOOKS.completed,
  failed: END_LOOKS.failed,
};

/** A run that was given up has the status `failed`, but is not shown as a failure. */
export const lookOfRun = (run: Parameters<typeof displayStatusOf>[0] & { cancelled: boolean }): Look =>
  run.cancelled ? CANCELLED : RUN_LOOKS[displayStatusOf(run)];

export function lookOf(run: Run, { id, progress }: StepNode): Look {
  const { phase, last, tries } = progress;
  switch (phase) {
    case "pending":
      if (run.unavailable?.step === id)
        return END_LOOKS[run.unavailable.error === STOPPED_BY_USER ? "interrupted" : "unavailable"];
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
