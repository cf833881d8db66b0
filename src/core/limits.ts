const MiB = 1024 * 1024;

/** A request that exceeds one of these limits is refused, with a message that names the limit. */
export const LIMITS = {
  templateBytes: 4 * MiB,
  /** The size of one input, and of one report. */
  textBytes: 8 * MiB,
  /** The steps of a run, counting `for_each` instances and the steps of nested workflows. */
  steps: 20_000,
  /** How deep workflows may nest, and likewise runs that steps of other runs start. */
  depth: 8,
  /** The choices of a question or an approval, and the length of each. */
  choices: 20,
  choiceCharacters: 500,
} as const;

/** A longer diff is cut, in a brief and in the dashboard. */
export const MAX_DIFF_BYTES = 200_000;

export const DEFAULT_TIMEOUT_MS = 3_600_000;
