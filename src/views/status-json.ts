// The JSON that `status` and `failure` print. Programs rely on its keys, so none may be renamed or removed.

import { exitCodeOf, stepValuesOf } from "../brief/step-scope.ts";
import { latestResultOf } from "../core/conclusions.ts";
import { awaitedOutage, roundsOf } from "../core/control-status.ts";
import { openQuestionAt } from "../core/questions.ts";
import type { Run, StepNode } from "../core/run.ts";
import { type RunStatus, type StepStatus, statusOf, stepStatusOf } from "../core/run-status.ts";
import { allNodes, isCancelled, kindOf, lastAttemptOf } from "../core/step-tree-queries.ts";
import type { TokenCounts } from "../core/token-usage.ts";
import type { JsonValue, Language } from "../core/workflow.ts";
import { queueWords } from "../messages/queue.ts";
import { reasonWords } from "../messages/stop-reasons.ts";
import { localTime } from "../messages/time.ts";
import { overviewOf, type RunOverview } from "../store/attempt-history.ts";
import { wholeResult } from "../store/large-result-files.ts";
import type { RunContext } from "../store/run-context.ts";

type RunWithPath = Pick<RunContext, "path" | "run">;

export interface StepStatusJson {
  status: StepStatus;
  attempts: number;
  result: string | null;
  data?: JsonValue;
  /** Of a command that has ended with one. */
  exit_code?: number;
  /** Of an `until` step that has begun, from 1. */
  round?: number;
  /** The step has failed, and `on_failure: continue` lets the steps behind it run. */
  continued?: true;
  /** The step whose `finish_when` has skipped this one. */
  finished_by?: string;
  /** On an `always` step that has yet to end. `owed`: its dependencies have begun. `due`: it may run now, or is running. */
  clean_up?: "owed" | "due";
  /** The step waits, because all its providers are unavailable. `reset_at` is a local time. */
  unavailable?: { error: string; reset_at: string | null };
  /** The question of an approval that waits for its answer. */
  approval?: string;
  /** What the step's agent asks the user. */
  question?: string;
  /** With `approval` or `question`: the number by which an answer can name it, and its choices, if it has any. */
  question_id?: number;
  choices?: string[];
}

export interface RunStatusJson extends RunOverview {
  template: string;
  status: RunStatus;
  created_at: string;
  steps: Record<string, StepStatusJson>;
  step_order: string[];
  reason: string | null;
  /** The sum of the tokens that providers have counted; null where none has. */
  tokens: TokenCounts | null;
  outputs: RunOutputs | null;
}

type RunOutputs = Record<string, JsonValue>;

/** The template's `outputs`. Null if it has none, and until the run has completed. */
export function renderedOutputs({ path, run }: RunWithPath): RunOutputs | null {
  if (!run.outputs || statusOf(run) !== "completed") return null;
  return (wholeResult(path, run.outputs).data as RunOutputs | undefined) ?? null;
}

function stepView(context: RunWithPath, node: StepNode): StepStatusJson {
  const { phase, tries, attempt, continued, finishedBy, cleanUp } = node.progress;
  const [exitCode, outage] = [kindOf(node) === "command" ? exitCodeOf(node) : null, awaitedOutage(context.run, node)];
  const open = openQuestionAt(context.run, node.id);
  const shown = latestResultOf(node);
  const own = shown && wholeResult(context.path, shown);
  const ofChildren = node.children && phase === "completed" ? stepValuesOf(context, node) : undefined;
  return {
    status: stepStatusOf(context.run, node),
    attempts: tries,
    result: ofChildren?.result ?? own?.text ?? null,
    data: ofChildren?.data ?? own?.data,
    exit_code: typeof exitCode === "number" ? exitCode : undefined,
    round: roundsOf(node)?.round,
    continued,
    finished_by: finishedBy,
    clean_up: cleanUp,
    unavailable: outage && {
      error: outage.error,
      reset_at: outage.resetAt === undefined ? null : localTime(outage.resetAt),
    },
    approval: attempt?.question,
    question: open?.kind === "question" ? wholeResult(context.path, open.text).text : undefined,
    question_id: open?.serial,
    choices: open?.choices.length ? open.choices : undefined,
  };
}

export function statusView(context: RunWithPath, language: Language): RunStatusJson {
  const { run } = context;
  const [nodes, overview] = [allNodes(run), overviewOf(context.path, run)];
  return {
    template: run.template,
    status: statusOf(run),
    created_at: run.createdAt,
    steps: Object.fromEntries(nodes.map((node) => [node.id, stepView(context, node)])),
    step_order: nodes.map((node) => node.id),
    reason: reasonWords(run)?.[language] ?? null,
    ...overview,
    queue_reason: queueWords(run, overview.active)?.[language] ?? null,
    tokens: run.tokens ?? null,
    outputs: renderedOutputs(context),
  };
}

/** What `failure` prints: the action that followed the step's last attempt. */
export function actionView(run: Run, step: string, language: Language): Record<string, JsonValue> {
  const [last, node] = [lastAttemptOf(run, step), run.nodes.get(step)];
  const progress = node?.progress;
  const isGivenUp = node ? isCancelled(run, node) : run.cancelled !== undefined;
  if (progress?.question && !isGivenUp) return { action: "pause", step_id: step };
  const action = isGivenUp ? undefined : (last?.upshot ?? last?.action ?? progress?.stop);
  if (action?.action === "goto") return { action: "goto", target_step: action.target, loop_count: action.loop };
  if (action && action.action !== "abort") return { action: action.action, step_id: step };
  return { action: "abort", reason: reasonWords(run)?.[language] ?? progress?.result?.text ?? step };
}

/** What `status` prints, for an answer that must also say which run it is about. */
export function runView(context: RunWithPath, language: Language): { run_path: string } & RunStatusJson {
  return { run_path: context.path, ...statusView(context, language) };
}
