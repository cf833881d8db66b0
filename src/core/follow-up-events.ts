// Events that need no request: failure policies apply, parents end with their children, pending gotos reset their steps,
// and clean-ups become due.
import { cleanUpEvents } from "./clean-ups.ts";
import type { RunEvent } from "./events.ts";
import { afterFailure } from "./failure-policy.ts";
import { dueGotos } from "./goto.ts";
import type { Run, StepNode } from "./run.ts";
import { descendants, inFileOrder, isCancelled, isWithin, joinResults, nodeOf, serialOf } from "./step-tree-queries.ts";

/** Ends these steps' open attempts because the engine no longer wants them. This uses no try. */
export function withdraw(nodes: Iterable<StepNode>): RunEvent[] {
  return [...nodes].flatMap(({ id, progress: { attempt } }): RunEvent[] =>
    attempt ? [{ type: "ended", step: id, serial: attempt.serial, end: "withdrawn" }] : [],
  );
}

export function applyPolicy(run: Run, node: StepNode, at: number, granted = false): RunEvent[] {
  const action = afterFailure(run, node, at);
  if (action.action !== "retry") return [{ type: "decided", step: node.id, action }];
  // A parent's retry keeps what its children completed, and tries the aborted ones again.
  const aborted = descendants(node).filter((child) => child.progress.stop?.action === "abort");
  return [
    { type: "decided", step: node.id, action, ...(granted && { granted }) },
    ...aborted.map((child): RunEvent => ({ type: "revived", step: child.id, loops: false })),
  ];
}

/** A parent completes when all its children have. If one aborts, the parent fails once the running ones have ended. */
function close(run: Run, parent: StepNode): RunEvent[] {
  const ended = { type: "ended", step: parent.id, serial: serialOf(parent) } as const;
  const inside = new Set([parent]);
  if (parent.children?.unfinished === 0) {
    const reworkWaits = run.gotos.some((goto) => run.nodes.get(goto.target)?.group === parent.children);
    return reworkWaits ? [] : [{ ...ended, end: "completed" }];
  }
  if ([...run.tally.busy].some((node) => isWithin(node, inside))) return [];
  const aborted = inFileOrder([...run.tally.stopped]).filter(
    ({ group, progress }) => group === parent.children && progress.stop?.action === "abort",
  );
  const ends = aborted.map(({ progress }) => progress.last?.end);
  const end = (["rejected", "failed", "crashed"] as const).find((each) => ends.includes(each)) ?? "failed";
  return [
    ...withdraw([...run.tally.asking].filter((node) => isWithin(node, inside))),
    { ...ended, end, result: joinResults(aborted), byChild: true },
  ];
}

/** The next events that need no request. It is called until it gives none. */
export function settle(run: Run, at: number): RunEvent[] {
  for (const node of run.tally.busy) {
    const { phase, last } = node.progress;
    if (phase === "undecided" && !last?.deferred && !isCancelled(run, node)) return applyPolicy(run, node, at);
  }
  for (const parent of run.tally.closing) {
    const events = isCancelled(run, parent) ? [] : close(run, parent);
    if (events.length > 0) return events;
  }
  const due = dueGotos(run).filter(({ source }) => !isCancelled(run, nodeOf(run, source)));
  return due.length > 0 ? [{ type: "sent-back", from: due.map((goto) => goto.from) }] : cleanUpEvents(run);
}
