// What a call has used, from Claude Code's results.

import { mentionsClaude } from "../../core/model-names.ts";
import { addTokens, mergeTokens, type TokenCounts, tokensSince, totalTokens, type Usage } from "../../core/usage.ts";
import { amountOf, fieldsOf, type JsonObject } from "../events.ts";

/** Summed over the models, which covers subagents too. A result's own `usage` leaves those out. */
function tokensIn(byModel: JsonObject): TokenCounts {
  const sum = (key: string): number =>
    Object.values(byModel).reduce<number>((total, usage) => total + (amountOf(fieldsOf(usage)[key]) ?? 0), 0);
  return {
    input: sum("inputTokens"),
    output: sum("outputTokens"),
    cache_read: sum("cacheReadInputTokens"),
    cache_write: sum("cacheCreationInputTokens"),
  };
}

/**
 * Claude Code gives a model that it does not know the price of one of its own, and says so in `costBasis`. That key is
 * missing in older versions, and for a model that a resumed conversation has not called yet.
 */
function isPriced([model, usage]: [string, unknown]): boolean {
  const { costBasis } = fieldsOf(usage);
  return costBasis === undefined ? mentionsClaude(model) : costBasis !== "unknown";
}

export class ClaudeUsage {
  /** The conversation's model, as Claude Code names it at its start. */
  model = "";
  private totalUsd: number | undefined;
  private byModel: JsonObject = {};
  private newUsd = 0;
  private newTokens: TokenCounts | undefined;

  add(result: JsonObject): void {
    this.totalUsd = amountOf(result.total_cost_usd) ?? this.totalUsd;
    this.byModel = { ...this.byModel, ...fieldsOf(result.modelUsage) };
    const recent = fieldsOf(result.model_usage_since_last_result);
    for (const usage of Object.values(recent)) this.newUsd += amountOf(fieldsOf(usage).costUSD) ?? 0;
    this.newTokens = addTokens(this.newTokens, tokensIn(recent));
  }

  /** The totals cover the whole conversation, of which `counted` is on record, but lack what a killed process had used. */
  since(counted: Usage = {}): Usage {
    const tokens = mergeTokens(tokensSince(tokensIn(this.byModel), counted.tokens), this.newTokens, Math.max);
    const models = Object.entries(this.byModel);
    const isKnown = models.length > 0 ? models.every(isPriced) : !this.model || mentionsClaude(this.model);
    const totalUsd = isKnown ? this.totalUsd : undefined;
    return {
      costUsd: totalUsd === undefined ? undefined : Math.max(totalUsd - (counted.costUsd ?? 0), this.newUsd),
      tokens: totalTokens(tokens) > 0 ? tokens : undefined,
    };
  }
}
