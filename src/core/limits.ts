const MiB = 1024 * 1024;

/** Past one of these, the answer is a refusal that names it. */
export const LIMITS = {
  templateBytes: 4 * MiB,
  /** For one input, and for one report. */
  textBytes: 8 * MiB,
  /** After expansion. */
  steps: 20_000,
  /** Workflows within workflows, and runs started from within steps. */
  depth: 8,
} as const;

/** A longer diff is cut, in a brief and in the dashboard. */
export const MAX_DIFF_BYTES = 200_000;

export const DEFAULT_TIMEOUT_MS = 3_600_000;
