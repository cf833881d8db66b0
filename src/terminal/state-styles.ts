// How a state and a run's usage look in the terminal. A state's word must be clear alone, because colours may be off.
import { type RunDisplayStatus, runCostOf, type StepDisplayStatus } from "../core/display-status.ts";
import type { Run, StepNode } from "../core/run.ts";
import { awaitsCleanUp } from "../core/run-status.ts";
import type { Language } from "../core/workflow.ts";
import type { RunNotice } from "../messages/control.ts";
import { costWords, tokenWords } from "../messages/cost.ts";
import { STATE_WORDS } from "../messages/events.ts";
import { words } from "../messages/localization.ts";
import { leftUncommittedWords } from "../messages/run-summary.ts";
import { type StyledSpan, span, type TextStyle } from "./styled-text.ts";

export const STATE_STYLES: Record<RunDisplayStatus | StepDisplayStatus, { sign: string; style: TextStyle }> = {
  pending: { sign: "○", style: "dim" },
  queued: { sign: "○", style: "cyan" },
  idle: { sign: "○", style: "yellow" },
  retrying: { sign: "↻", style: "yellow" },
  running: { sign: "●", style: "cyan" },
  checking: { sign: "●", style: "cyan" },
  approval: { sign: "?", style: "magenta" },
  question: { sign: "?", style: "magenta" },
  asking: { sign: "?", style: "magenta" },
  paused: { sign: "!", style: "yellow" },
  unavailable: { sign: "!", style: "yellow" },
  interrupted: { sign: "!", style: "yellow" },
  completed: { sign: "✓", style: "green" },
  rejected: { sign: "✗", style: "yellow" },
  failed: { sign: "✗", style: "red" },
  crashed: { sign: "✗", style: "red" },
  cancelled: { sign: "✗", style: "red" },
  skipped: { sign: "–", style: "dim" },
  withdrawn: { sign: "–", style: "dim" },
};

/** The state's sign and a space, in the state's colour. */
export const stateSign = (state: RunDisplayStatus | StepDisplayStatus, sign = STATE_STYLES[state].sign): StyledSpan =>
  span(`${sign} `, STATE_STYLES[state].style);

/** The state's word, in the state's colour. */
export const stateWord = (state: RunDisplayStatus | StepDisplayStatus, language: Language): StyledSpan =>
  span(STATE_WORDS[state][language], STATE_STYLES[state].style);

/** The run's cost, unless it was free, and its tokens, if any were counted. */
export function usageSpans(run: Run, language: Language): (StyledSpan | undefined)[] {
  const cost = runCostOf(run);
  return [
    cost.cost_usd === 0 ? undefined : span(costWords(cost)[language]),
    run.tokens && span(tokenWords(run.tokens)[language]),
  ];
}

/** Where the work of a step with `isolate` is. */
export function isolationSpan({ progress }: StepNode, language: Language): StyledSpan | undefined {
  const { phase, isolation, conflicted } = progress;
  if (isolation?.outcome === "held") return span(words("held", "已保留")[language], "yellow");
  if (isolation?.outcome === "merged") return span(words("merged", "已合并")[language], "dim");
  if (isolation?.blocked) return span(words("not merged", "未能合并")[language], "yellow");
  if (phase === "merging") return span(words("merging", "合并中")[language], "dim");
  return conflicted && span(words("after a conflict", "冲突后重做")[language], "yellow");
}

export const noticeSpan = ({ text, isWarning }: RunNotice, language: Language): StyledSpan =>
  span(text[language], isWarning ? "yellow" : "dim");

/** For a failed or cancelled run whose clean-up has yet to end. */
export function cleanUpSpan(run: Run, isActive: boolean, language: Language): StyledSpan | undefined {
  if (!awaitsCleanUp(run)) return undefined;
  const text = isActive ? words("cleaning up", "正在清理") : words("clean-up left", "清理未完成");
  return span(text[language], isActive ? "cyan" : "yellow");
}

export function leftUncommittedSpan(count: number | undefined, language: Language): StyledSpan | undefined {
  const left = leftUncommittedWords(count);
  return left && span(left[language], "yellow");
}
