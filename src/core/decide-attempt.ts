// The events with which attempts begin and end, whichever request asks for them.

import type { AttemptResult } from "./attempt-result.ts";
import type { RunEvent } from "./events.ts";
import { LIMITS } from "./limits.ts";
import type { Owner } from "./machine.ts";
import { needsCheck } from "./nodes.ts";
import type { Evaluation } from "./requests.ts";
import type { Expansion, Run, StepNode } from "./run.ts";
import { withdraw } from "./settle.ts";
import { isFinished, statusOf } from "./status.ts";
import { usageOf } from "./usage.ts";

export function start(run: Run, node: StepNode, owner: Owner | undefined): RunEvent[] {
  return [{ type: "started", step: node.id, serial: run.serial + 1, owner }];
}

/** Rule 3: on a step with checks, `completed` is a claim until they have passed. */
export function endAttempt(node: StepNode, serial: number, ending: AttemptResult, deferred = false): RunEvent[] {
  const { checked, ...facts } = ending;
  const attempt = { step: node.id, serial };
  if (facts.end === "completed" && !checked && needsCheck(node)) {
    return [{ type: "claimed", ...attempt, result: facts.result ?? { text: "" }, ...usageOf(facts) }];
  }
  return [{ type: "ended", ...attempt, ...facts, ...(deferred && { deferred }) }];
}

/** Whether the run would pass its limit of steps. A driver asks first, so that the error is in the run's language. */
export function outgrows(run: Run, { step }: StepNode, { items }: Expansion): boolean {
  const children = items?.length ?? (step.kind === "workflow" ? step.workflow.steps.length : 0);
  return run.nodes.size + children > LIMITS.steps;
}

export function decideEvaluation(run: Run, node: StepNode, opening: Evaluation): RunEvent[] {
  const attempt = { step: node.id, serial: run.serial + 1 };
  if ("when" in opening) {
    return [opening.when ? { type: "admitted", step: node.id } : { type: "skipped", step: node.id, cause: "when" }];
  }
  if ("question" in opening) return [{ type: "asked", ...attempt, question: opening.question }];
  if ("error" in opening) {
    const result = { text: opening.error };
    return [...start(run, node, undefined), { type: "ended", ...attempt, end: "crashed", result, costUsd: 0 }];
  }
  const expansion = node.children ? undefined : (opening.expansion ?? {});
  if (expansion && outgrows(run, node, expansion))
    return decideEvaluation(run, node, { error: `more than ${LIMITS.steps} steps` });
  return [{ type: "expanded", ...attempt, expansion }];
}

/** A run that has ended keeps its end, unless steps are still at work in it. */
export function cancel(run: Run, reason: string, step?: string): RunEvent[] {
  if (run.cancelled !== undefined || (isFinished(statusOf(run)) && run.tally.busy.size === 0)) return [];
  return [...withdraw(run.tally.asking), { type: "cancelled", reason, step }];
}
