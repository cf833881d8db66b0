/** Whether this is one of Claude Code's aliases, such as `opus[1m]`, or the id of a model on Anthropic's API. */
export const isClaudeModel = (model: string): boolean =>
  /^(?:sonnet|opus|opusplan|haiku|fable|claude-.*)(?:\[1m\])?$/i.test(model);
