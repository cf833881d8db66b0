import { isDue, unevaluatedNodes } from "../../core/ready.ts";
import type { RunRequest } from "../../core/requests.ts";
import type { Run, StepNode } from "../../core/run.ts";
import type { RunStore } from "../../store/store.ts";

export const dueToOpen = (run: Run): StepNode[] => [...unevaluatedNodes(run)].filter((node) => isDue(node, Date.now()));

/** Judges conditions, grows children and asks approvals, until only work is left. Values are worked out outside the lock. */
export async function evaluateSteps(store: RunStore): Promise<void> {
  for (let nodes = dueToOpen(store.run); nodes.length > 0; nodes = dueToOpen(store.run)) {
    const { evaluateStep } = await import("../../steps/evaluate.ts");
    const { seq } = store.run;
    const requests: RunRequest[] = [];
    for (const node of nodes)
      requests.push({ type: "open", step: node.id, seq, opening: await evaluateStep(store, node) });
    // One that has become stale meanwhile is refused, and comes round again if it is still due.
    store.change((submit) => requests.forEach(submit));
  }
}
