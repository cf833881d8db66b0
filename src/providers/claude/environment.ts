// Claude Code's environment for a provider of the user's own, which must not mix with their everyday endpoint and keys.
import { CLOUD_SWITCH, hasOwnEndpoint } from "./own-model.ts";

type EnvVariables = Record<string, string>;

const CREDENTIAL = /^(?:ANTHROPIC_(?:API_KEY|AUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN)$/;
/** What was set for one endpoint, and is wrong for another. */
const FOR_AN_ENDPOINT = /^(?:ANTHROPIC_(?:\w*MODEL|CUSTOM_HEADERS)|CLAUDE_CODE_SUBAGENT_MODEL)$/;

const isEndpoint = (name: string): boolean => name === "ANTHROPIC_BASE_URL" || CLOUD_SWITCH.test(name);

/** Claude Code sends every key that it finds, so a provider's own key replaces the others, and likewise its endpoint. */
export function claudeEnvironment(inherited: EnvVariables, own: EnvVariables, cwd: string): EnvVariables {
  const hasKey = Object.keys(own).some((name) => CREDENTIAL.test(name));
  const hasEndpoint = Object.keys(own).some(isEndpoint);
  const isReplaced = (name: string): boolean =>
    CREDENTIAL.test(name) ? hasKey : hasEndpoint && (isEndpoint(name) || FOR_AN_ENDPOINT.test(name));
  const env = { ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !isReplaced(name))), ...own };
  // The `env` in Claude Code's settings wins over the process's. This switch keeps the endpoint and keys there from
  // counting, and the user's login too, so it is left off for a provider that may need that login.
  const { HOME, CLAUDE_CONFIG_DIR } = env;
  const standsAlone = hasKey || (hasEndpoint && hasOwnEndpoint({ HOME, CLAUDE_CONFIG_DIR }, cwd));
  return standsAlone ? { ...env, CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1" } : env;
}
