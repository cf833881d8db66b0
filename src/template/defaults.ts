// The keys that a step can take from its template's `defaults`.
import { ACCESS_LEVELS } from "../core/access.ts";
import { described, duration, oneOf, text, texts } from "../yaml/schema.ts";

export const AGENT_DEFAULTS = {
  provider: described("What runs the agent: claude, codex, gemini, qwen, opencode, or a name from the settings.", text),
  model: described("The model, as the provider names it.", text),
  access: described("What the agent may do. Default: full.", oneOf(...ACCESS_LEVELS)),
  dirs: described("Further folders that the agent may use.", texts),
};

export const DEFAULTS = {
  ...AGENT_DEFAULTS,
  timeout: described("The limit for one attempt: 90s, 10m, 2h. Default: 1h.", duration(1)),
};
