import { mayConclude, outputsNode } from "../../core/ready-steps.ts";
import type { RunRequest } from "../../core/requests.ts";
import { dueEvaluations } from "../../core/schedule.ts";
import { isInterruption } from "../../messages/wfe-error.ts";
import type { RunStore } from "../../store/store.ts";

/**
 * Evaluates conditions, expands `for_each` and nested workflows, and opens approvals, until none of these is due.
 * If git is interrupted, it returns early, and the steps stay due.
 */
export async function evaluateSteps(store: RunStore): Promise<void> {
  for (;;) {
    const evaluate = dueEvaluations(store.run, Date.now()).due;
    if (evaluate.length === 0) return;
    const { evaluateStep } = await import("../../steps/evaluate-before-start.ts");
    const { seq } = store.run;
    const requests: RunRequest[] = [];
    try {
      for (const node of evaluate)
        requests.push({ type: "open", step: node.id, seq, opening: await evaluateStep(store, node) });
    } catch (error) {
      if (isInterruption(error)) return;
      throw error;
    }
    // Values are computed outside the run's lock. The core refuses those that have become stale, and asks for them again.
    store.change((submit) => requests.forEach(submit));
  }
}

/** For a command that records finished work and drives nothing: evaluates what follows that work, if anything does. */
export async function concludeSteps(store: RunStore): Promise<void> {
  if ([...store.run.tally.busy].some(mayConclude) || outputsNode(store.run)) await evaluateSteps(store);
}
