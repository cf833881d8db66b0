// `wfe merge` of a run's branch.

/** Stored with a run whose branch has been merged. */
export interface MergeRecord {
  at: number;
}
