// The JSON that `status` and `failure` print. Its names are fixed.
import { valuesOf } from "../brief/values.ts";
import { allNodes, lastAttemptOf } from "../core/nodes.ts";
import type { Node, Run } from "../core/run.ts";
import { knownCost } from "../core/standing.ts";
import { isActive, type RunStatus, type StepStatus, statusOf, stepStatusOf } from "../core/status.ts";
import type { Tokens } from "../core/usage.ts";
import type { Json, Language } from "../core/workflow.ts";
import { reasonWords } from "../messages/reasons.ts";
import { liveness } from "../process/identity.ts";
import type { Place } from "../store/place.ts";
import { wholeResult } from "../store/results.ts";

export interface StepView {
  status: StepStatus;
  attempts: number;
  result: string | null;
  data?: Json;
  /** The question of an approval that waits for its answer. */
  approval?: string;
}

export interface StatusView {
  template: string;
  status: RunStatus;
  created_at: string;
  steps: Record<string, StepView>;
  step_order: string[];
  reason: string | null;
  active: boolean;
  /** The sum of the costs that are known; null where none is. */
  cost_usd: number | null;
  /** The sum of the tokens that providers have counted; null where none has. */
  tokens: Tokens | null;
}

function stepView(place: Pick<Place, "path" | "run">, node: Node): StepView {
  const { phase, tries, result, attempt } = node.progress;
  const own = result && wholeResult(place.path, result);
  const gathered = node.children && phase === "completed" ? valuesOf(place, node) : undefined;
  return {
    status: stepStatusOf(place.run, node),
    attempts: tries,
    result: gathered?.result ?? own?.text ?? null,
    data: gathered?.data ?? own?.data,
    approval: attempt?.question,
  };
}

export function statusView(place: Pick<Place, "path" | "run">, language: Language): StatusView {
  const { run } = place;
  const nodes = allNodes(run);
  return {
    template: run.template,
    status: statusOf(run),
    created_at: run.createdAt,
    steps: Object.fromEntries(nodes.map((node) => [node.id, stepView(place, node)])),
    step_order: nodes.map((node) => node.id),
    reason: reasonWords(run)?.[language] ?? null,
    active: isActive(run, liveness),
    cost_usd: knownCost(run),
    tokens: run.tokens ?? null,
  };
}

/** What followed the step's last attempt, as `failure` answers it. */
export function actionView(run: Run, step: string, language: Language): Record<string, Json> {
  const [last, progress] = [lastAttemptOf(run, step), run.nodes.get(step)?.progress];
  const action = run.cancelled === undefined ? (last?.upshot ?? last?.action ?? progress?.stop) : undefined;
  if (action?.action === "goto") return { action: "goto", target_step: action.target, loop_count: action.loop };
  if (action && action.action !== "abort") return { action: action.action, step_id: step };
  return { action: "abort", reason: reasonWords(run)?.[language] ?? progress?.result?.text ?? step };
}

/** What `status` prints, for an answer that must also say which run it is about. */
export const runView = (place: Pick<Place, "path" | "run">, language: Language): { run_path: string } & StatusView => ({
  run_path: place.path,
  ...statusView(place, language),
});
