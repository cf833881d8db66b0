// The cost and tokens of an agent's call.

/** The four counts do not overlap: `input` leaves out what was read from a cache or written to it. */
export interface TokenCounts {
  input: number;
  output: number;
  cache_read: number;
  cache_write: number;
}

/** A value that is unknown is left out. */
export interface CostAndTokenUsage {
  costUsd?: number;
  tokens?: TokenCounts;
}

export const usageOf = ({ costUsd, tokens }: CostAndTokenUsage): CostAndTokenUsage => ({
  costUsd,
  ...(tokens && { tokens }),
});

/** Combines two counts, kind by kind. */
export const mergeTokens = (
  a: TokenCounts,
  b: TokenCounts | undefined,
  merge: (a: number, b: number) => number,
): TokenCounts => ({
  input: merge(a.input, b?.input ?? 0),
  output: merge(a.output, b?.output ?? 0),
  cache_read: merge(a.cache_read, b?.cache_read ?? 0),
  cache_write: merge(a.cache_write, b?.cache_write ?? 0),
});

export const addTokens = (sum: TokenCounts | undefined, more: TokenCounts | undefined): TokenCounts | undefined =>
  more ? mergeTokens(more, sum, (a, b) => a + b) : sum;

/** What a conversation's running total has gained since `counted`. */
export const tokensSince = (total: TokenCounts, counted: TokenCounts | undefined): TokenCounts =>
  mergeTokens(total, counted, (a, b) => Math.max(0, a - b));

export const totalTokens = ({ input, output, cache_read, cache_write }: TokenCounts): number =>
  input + output + cache_read + cache_write;
