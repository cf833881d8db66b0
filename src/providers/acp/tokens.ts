import type { TokenCounts } from "../../core/usage.ts";
import { amountOf, fieldsOf } from "../events.ts";

/**
 * Converts ACP's `usage` to counts that do not overlap. Agents differ on whether `inputTokens` includes cached tokens
 * and whether `outputTokens` includes thinking tokens; `totalTokens` shows which they mean.
 */
export function tokensOf(usage: unknown): TokenCounts | undefined {
  const count = (key: string): number => amountOf(fieldsOf(usage)[key]) ?? 0;
  const [total, given, output] = [count("totalTokens"), count("inputTokens"), count("outputTokens")];
  if (given + output === 0) return undefined;
  const [cache_read, cache_write] = [count("cachedReadTokens"), count("cachedWriteTokens")];
  const cached = cache_read + cache_write;
  const includesCache = [0, count("thoughtTokens")].includes(total - given - output);
  const input = includesCache ? Math.max(0, given - cached) : given;
  return { input, output: Math.max(output, total - input - cached), cache_read, cache_write };
}
