// Works out what one call cost, from the running total that an ACP agent reports.
import type { CostAndTokenUsage, TokenCounts } from "../../core/token-usage.ts";

/** Tokens in proportion to what Anthropic charges for each kind, which is much the same for all its models. */
const priceWeight = ({ input, output, cache_read, cache_write }: TokenCounts): number =>
  input + 5 * output + 0.1 * cache_read + 1.25 * cache_write;

/**
 * `earlier` is what a loaded session has been charged. ACP says that its total goes on from there, but Claude's adapter
 * starts again from 0 with some versions of Claude Code. Given `claudeTokens`, the tokens of this call on that adapter,
 * the reading that is nearer to the session's earlier price per token is taken.
 */
export function costOfCall(totalUsd: number, earlier: CostAndTokenUsage, claudeTokens?: TokenCounts): number {
  const { costUsd: chargedUsd = 0, tokens } = earlier;
  if (totalUsd <= chargedUsd) return totalUsd;
  const gainedUsd = totalUsd - chargedUsd;
  if (!claudeTokens || !tokens) return gainedUsd;
  const expectedUsd = (chargedUsd * priceWeight(claudeTokens)) / priceWeight(tokens);
  return Math.abs(totalUsd - expectedUsd) < Math.abs(gainedUsd - expectedUsd) ? totalUsd : gainedUsd;
}
