import { type TokenCounts, totalTokens } from "../core/usage.ts";
import { type Localized, words } from "./words.ts";

export const dollars = (amount: number): string => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;

/** A run's cost. An unknown one never shows as 0. */
export function costWords({ costUsd, unpriced }: { costUsd: number; unpriced: number }): Localized {
  if (unpriced === 0) return words(dollars(costUsd), dollars(costUsd));
  if (costUsd === 0) return words("cost unknown", "费用未知");
  return words(`at least ${dollars(costUsd)}`, `至少 ${dollars(costUsd)}`);
}

/** The sum of all kinds, to three digits: 950, 1.1k, 12.3M. */
export function tokenCount(tokens: TokenCounts): string {
  const count = Number(totalTokens(tokens).toPrecision(3));
  return count >= 1e6 ? `${count / 1e6}M` : count >= 1e3 ? `${count / 1e3}k` : `${count}`;
}

export const tokenWords = (tokens: TokenCounts): Localized =>
  words(`${tokenCount(tokens)} tokens`, `${tokenCount(tokens)} token`);
