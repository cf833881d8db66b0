// Claude's usage limit, as its API tells a subscriber of it.

/** Has `claude` log in as a subscriber, for whom it reads the time at which a limit resets. */
export function subscribe({ env }) {
  env.CLAUDE_CODE_OAUTH_TOKEN = env.ANTHROPIC_API_KEY;
  delete env.ANTHROPIC_API_KEY;
}

/** A turn for Claude's model: the limit is reached, and resets this many seconds after the request. */
export const usageLimit = (seconds) => () => ({
  status: 429,
  error: { type: "rate_limit_error", message: "limit" },
  headers: {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(Math.ceil(Date.now() / 1000) + seconds),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
  },
});
