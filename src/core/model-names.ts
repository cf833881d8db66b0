/** Whether this is one of Claude Code's aliases, such as `opus[1m]`, or the id of a model on Anthropic's API. */
export const isClaudeModel = (model: string): boolean =>
  /^(?:sonnet|opus|opusplan|haiku|fable|claude-.*)(?:\[1m\])?$/i.test(model);

/** Also true of the ids that clouds and gateways give Claude's models, such as `us.anthropic.claude-…`. */
export const mentionsClaude = (model: string): boolean => isClaudeModel(model) || /claude/i.test(model);
