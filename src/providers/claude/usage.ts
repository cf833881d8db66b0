// Works out a call's cost and tokens from Claude Code's `result` events.

import { mentionsClaude } from "../../core/model-names.ts";
import { addTokens, mergeTokens, type TokenCounts, tokensSince, totalTokens, type Usage } from "../../core/usage.ts";
import { amountOf, fieldsOf, type JsonObject } from "../events.ts";

/** Sums the tokens of all models, which includes subagents. A `result` event's own `usage` leaves them out. */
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
 * Claude Code prices an unknown model as one of its own, and then sets `costBasis` to "unknown". That key is missing in
 * older versions, and for a model that a resumed conversation has not called yet.
 */
function isPriceKnown([model, usage]: [string, unknown]): boolean {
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

  /**
   * The usage beyond `counted`, which is already recorded. Claude Code's totals cover the whole conversation but omit
   * what a killed process used, so the result is never less than the usage that this process reported as new.
   */
  since(counted: Usage = {}): Usage {
    const tokens = mergeTokens(tokensSince(tokensIn(this.byModel), counted.tokens), this.newTokens, Math.max);
    const models = Object.entries(this.byModel);
    const isKnown = models.length > 0 ? models.every(isPriceKnown) : !this.model || mentionsClaude(this.model);
    const totalUsd = isKnown ? this.totalUsd : undefined;
    return {
      costUsd: totalUsd === undefined ? undefined : Math.max(totalUsd - (counted.costUsd ?? 0), this.newUsd),
      tokens: totalTokens(tokens) > 0 ? tokens : undefined,
    };
  }
}
