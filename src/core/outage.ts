// How long `--wait` sits out an unavailable provider.

/** Where a provider names no time for its return, the waits between tries start here and double up to the longest. */
const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 1_800_000;

/** When to try again, for a wait that begins at `since` after `rounds` others in a row. */
export const endOfWait = (resetAt: number | undefined, since: number, rounds: number): number =>
  resetAt !== undefined && resetAt > since
    ? resetAt + 1000
    : since + Math.min(FIRST_WAIT_MS * 2 ** rounds, LONGEST_WAIT_MS);
