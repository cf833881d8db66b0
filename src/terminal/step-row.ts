// What the live view says about one step.
import type { StepState } from "../core/display-status.ts";
import { isDone, kindOf, lineage } from "../core/nodes.ts";
import type { Run, StepNode } from "../core/run.ts";
import { agentOf } from "../core/step.ts";
import type { Language } from "../core/workflow.ts";
import { fileEnd } from "../files/file-end.ts";
import { alignedDollars } from "../messages/cost.ts";
import { oneLine } from "../messages/text.ts";
import { duration } from "../messages/time.ts";
import { type Localized, words } from "../messages/words.ts";
import { logFile } from "../store/paths.ts";
import { logText } from "./log-reader.ts";
import { type StyledSpan, span } from "./paint.ts";
import { stateWord } from "./state-styles.ts";
import { cut, cutStart } from "./width.ts";

const TAIL_BYTES = 4096;

/** What one frame of the live view is drawn from. */
export interface FrameContext {
  path: string;
  run: Run;
  now: number;
  language: Language;
  columns: number;
  stateOf(node: StepNode): StepState;
}

/** The last line in the log of the step's attempt, while the attempt runs. */
export function lastLogLine({ path }: FrameContext, { progress: { phase, attempt } }: StepNode): string {
  if (phase !== "running" || !attempt) return "";
  const tail = logText(fileEnd(logFile(path, attempt.serial), TAIL_BYTES)?.bytes.toString() ?? "").trimEnd();
  return oneLine(tail.slice(tail.lastIndexOf("\n") + 1));
}

/** The step's result or what it waits for; for a parent, how many of its children have finished. */
export function detailOf({ run, now, language, stateOf }: FrameContext, node: StepNode): string {
  const { id, progress, children } = node;
  const { phase, attempt, notBefore, result } = progress;
  if (children) return `${children.nodes.length - children.unfinished}/${children.nodes.length}`;
  if (run.unavailable?.step === id) return stateOf(node) === "interrupted" ? "" : oneLine(run.unavailable.error);
  if (phase === "pending" && notBefore !== undefined && notBefore > now)
    return words(`in ${duration(notBefore - now)}`, `${duration(notBefore - now)} 后`)[language];
  return oneLine(attempt?.question ?? result?.text ?? "");
}

/** How often the step has been done again after a goto. A goto also resets steps that had not run yet: those have no loop. */
export const loopOf = ({ progress: { resets, previous } }: StepNode): Localized | undefined =>
  resets && previous ? words(`loop ${resets}`, `返工${resets}`) : undefined;

function repeatsOf({ language }: FrameContext, node: StepNode): string {
  const [{ tries }, max] = [node.progress, node.step.maxAttempts];
  const tried = tries > 1 && words(`try ${tries}/${max}`, `第${tries}/${max}次`)[language];
  return [tried, loopOf(node)?.[language]].filter(Boolean).join(" ");
}

function costOf(node: StepNode): string {
  const { costUsd, phase } = node.progress;
  if (costUsd !== undefined) return alignedDollars(costUsd);
  return kindOf(node) === "agent" && (phase === "completed" || phase === "failed") ? "$?" : "";
}

/** The indexes of the cells that are aligned right: time and cost. */
export const RIGHT_ALIGNED_CELLS = [4, 5];

/** The step's name, agent, state, try and loop, time and cost. */
export function cellsOf(context: FrameContext, node: StepNode): StyledSpan[] {
  const { now, language, columns } = context;
  const { step, progress } = node;
  const state = context.stateOf(node);
  const indent = "  ".repeat(Math.min(3, lineage(node).length - 1));
  const name = cutStart(oneLine(node.id, 1000), Math.max(8, Math.floor(columns * 0.3) - indent.length));
  const openUntil = state === "interrupted" ? context.run.updatedAt : now;
  const until = progress.attempt ? openUntil : progress.endedAt;
  const time =
    progress.startedAt === undefined || until === undefined ? "" : duration(Math.max(0, until - progress.startedAt));
  return [
    span(indent + name, state === "pending" ? "dim" : isDone(node) ? undefined : "bold"),
    span(cut(oneLine(agentOf(step) ?? ""), 12), "dim"),
    stateWord(state, language),
    span(repeatsOf(context, node), "yellow"),
    span(time.padStart(5), "dim"),
    span(costOf(node), "dim"),
  ];
}
