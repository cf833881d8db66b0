// What the engine needs of a place in which attempts work. The shared tree, an isolated tree on this machine and a Temporal
// worker's clone each provide it.
import type { AttemptResult } from "../core/attempt-result.ts";
import type { Checkpoint } from "../core/checkpoints.ts";

/** A tree before and after some work. */
export interface CheckpointChange {
  from: Checkpoint;
  to: Checkpoint;
}

export interface Workspace {
  /** Makes the tree ready for one attempt. A result ends that attempt before it begins, as when `setup` fails. */
  acquire(): Promise<AttemptResult | undefined>;
  /** Keeps the tree's present state where the run can read it without the tree. */
  capture(): Promise<void>;
  /** Brings in work that was done in another tree. If it returns conflicting paths, it has changed nothing. */
  merge(change: CheckpointChange): Promise<string[]>;
  /** Makes HEAD, the index and the files those of `state`. */
  restore(state: Checkpoint): Promise<void>;
}
