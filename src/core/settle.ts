// What follows by itself from the state of a run: policies, parents that end, and gotos that stop waiting.
import type { RunEvent } from "./events.ts";
import { dueGotos } from "./goto.ts";
import { descendants, isWithin } from "./nodes.ts";
import { afterFailure } from "./policy.ts";
import type { Node, Run } from "./run.ts";

/** Ends the open attempts among these nodes on the engine's own order. */
export function withdraw(nodes: Iterable<Node>): RunEvent[] {
  return [...nodes].flatMap(({ id, progress: { attempt } }): RunEvent[] =>
    attempt ? [{ type: "ended", step: id, serial: attempt.serial, end: "withdrawn" }] : [],
  );
}

export function applyPolicy(run: Run, node: Node, at: number, granted = false): RunEvent[] {
  const action = afterFailure(run, node, at);
  if (action.action !== "retry") return [{ type: "decided", step: node.id, action }];
  // A parent's retry keeps what its children completed, and tries the aborted ones again.
  const aborted = descendants(node).filter((child) => child.progress.stop?.action === "abort");
  return [
    { type: "decided", step: node.id, action, ...(granted && { granted }) },
    ...aborted.map((child): RunEvent => ({ type: "revived", step: child.id, loops: false })),
  ];
}

/** Rule 12: a parent completes with its children, and fails with one that aborted, once the others have ended. */
function close(run: Run, parent: Node): RunEvent[] {
  const ended = { type: "ended", step: parent.id, serial: parent.progress.attempt?.serial ?? 0 } as const;
  const inside = new Set([parent]);
  if (parent.children?.unfinished === 0) {
    const reworkWaits = run.gotos.some((goto) => run.nodes.get(goto.target)?.group === parent.children);
    return reworkWaits ? [] : [{ ...ended, end: "completed" }];
  }
  if ([...run.tally.busy].some((node) => isWithin(node, inside))) return [];
  const child = [...run.tally.stopped].find(
    ({ group, progress }) => group === parent.children && progress.stop?.action === "abort",
  );
  const { last, result } = child?.progress ?? {};
  const end = last?.end === "rejected" || last?.end === "crashed" ? last.end : "failed";
  return [
    ...withdraw([...run.tally.asking].filter((node) => isWithin(node, inside))),
    {
      ...ended,
      end,
      result: { text: `${child?.id}: ${result?.text ?? ""}`, ...(result?.file && { file: result.file }) },
      byChild: true,
    },
  ];
}

/** The next events that need no request, or none once the run is at rest. */
export function settle(run: Run, at: number): RunEvent[] {
  if (run.cancelled !== undefined) return [];
  for (const node of run.tally.busy) {
    if (node.progress.phase === "undecided" && !node.progress.last?.deferred) return applyPolicy(run, node, at);
  }
  for (const parent of run.tally.closing) {
    const events = close(run, parent);
    if (events.length > 0) return events;
  }
  const due = dueGotos(run);
  return due.length > 0 ? [{ type: "sent-back", from: due.map((goto) => goto.from) }] : [];
}
