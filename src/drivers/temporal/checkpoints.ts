// The checkpoints of a run on Temporal are the states of its shared tree, with one attempt's merge from each to the next.
import { type Checkpoint, checkpointOfBaseline, historyOf, type SpanIdentity } from "../../core/checkpoints.ts";
import type { Run } from "../../core/run.ts";
import type { CheckpointIds } from "../../workspace/tree-state.ts";
import { backendOf, type SharedWorkingTreeState } from "./protocol.ts";

export const checkpointOfTree = ({ branch, tip }: SharedWorkingTreeState): Checkpoint => ({ branch, ...tip });

/** Whatever is merged was allowed, because the changes of a `read` step's agent never leave its clone. */
export const isolatedSpan = (serial: number, step: string): SpanIdentity => ({
  serial,
  step,
  mayWrite: true,
  isolated: true,
});

/** Every state of the working tree that the run has recorded, the oldest first. */
export function statesOfRun(run: Run): CheckpointIds[] {
  const tip = run.authority && backendOf(run).tree?.tip;
  const recorded = historyOf(run, undefined)?.checkpoints ?? [];
  return [run.baseline && checkpointOfBaseline(run.baseline), ...recorded, tip].filter((each) => each !== undefined);
}
