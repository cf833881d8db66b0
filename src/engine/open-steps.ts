import { isDue, unopenedNodes } from "../core/ready.ts";
import type { Request } from "../core/requests.ts";
import type { Node, Run } from "../core/run.ts";
import type { RunStore } from "../store/store.ts";

export const dueToOpen = (run: Run): Node[] => [...unopenedNodes(run)].filter((node) => isDue(node, Date.now()));

/** Judges conditions, grows children and asks approvals, until only work is left. Values are worked out outside the lock. */
export async function openSteps(store: RunStore): Promise<void> {
  for (let nodes = dueToOpen(store.run); nodes.length > 0; nodes = dueToOpen(store.run)) {
    const { openingOf } = await import("../steps/opening.ts");
    const { seq } = store.run;
    const requests: Request[] = [];
    for (const node of nodes)
      requests.push({ type: "open", step: node.id, seq, opening: await openingOf(store, node) });
    // One that has become stale meanwhile is refused, and comes round again if it is still due.
    store.change((submit) => requests.forEach(submit));
  }
}
