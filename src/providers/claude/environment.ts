// Builds Claude Code's environment for a provider from the settings, so that its endpoint and keys do not mix with the
// user's everyday ones.
import { CLOUD_SWITCH, hasOwnEndpoint } from "./own-model.ts";

type EnvVariables = Record<string, string>;

const CREDENTIAL = /^(?:ANTHROPIC_(?:API_KEY|AUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN)$/;
/** Variables that suit one endpoint and would be wrong for another. */
const FOR_AN_ENDPOINT = /^(?:ANTHROPIC_(?:\w*MODEL|CUSTOM_HEADERS)|CLAUDE_CODE_SUBAGENT_MODEL)$/;

const isEndpoint = (name: string): boolean => name === "ANTHROPIC_BASE_URL" || CLOUD_SWITCH.test(name);

/**
 * Claude Code sends every key that it finds, so a provider's key replaces all inherited keys. The same goes for its
 * endpoint.
 */
export function claudeEnvironment(inherited: EnvVariables, own: EnvVariables, cwd: string): EnvVariables {
  const hasKey = Object.keys(own).some((name) => CREDENTIAL.test(name));
  const hasEndpoint = Object.keys(own).some(isEndpoint);
  const isReplaced = (name: string): boolean =>
    CREDENTIAL.test(name) ? hasKey : hasEndpoint && (isEndpoint(name) || FOR_AN_ENDPOINT.test(name));
  const env = { ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !isReplaced(name))), ...own };
  // The `env` in Claude Code's settings files overrides the process's environment. PROVIDER_MANAGED_BY_HOST makes it
  // ignore the endpoint and keys in those files, but also the user's login, so it is not set if the login may be
  // needed.
  const { HOME, CLAUDE_CONFIG_DIR } = env;
  const isSelfContained = hasKey || (hasEndpoint && hasOwnEndpoint({ HOME, CLAUDE_CONFIG_DIR }, cwd));
  return isSelfContained ? { ...env, CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1" } : env;
}
