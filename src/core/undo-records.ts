// What a run records of an undo, so that the undo can itself be undone. These shapes are part of the stored format.
import type { Checkpoint, LeftOutFile } from "./checkpoints.ts";

export interface CommitSummary {
  id: string;
  subject: string;
}

/** What an undo did to one repository. */
export interface UndoneTree {
  /** Set for the repository of a nested workflow. */
  root?: string;
  before: Checkpoint;
  after: Checkpoint;
  /** The run's commits that it removed or reverted, the newest first. */
  commits: CommitSummary[];
  /** The commit with which it reverted some of them. */
  revert?: string;
}

export interface UndoFacts {
  /** The attempts whose changes were taken back. */
  serials: number[];
  /** In a tree of the run's own: the positions of the checkpoints whose changes were taken back, but are no attempt's. */
  unowned: number[];
  trees: UndoneTree[];
}

/** `Steps` is the state of the run's steps before the undo. */
export interface UndoRecord<Steps> extends UndoFacts {
  state: Steps;
  /** Each repository's `left` before the undo, in the order of `run.trees`. */
  left: LeftOutFile[][];
}
