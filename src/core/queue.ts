// The queue of runs.

/** Stored with a run that was started with `--queue`. */
export interface QueueEntry {
  queuedAt: number;
}
