// The `env` of a provider in the settings. Each `$NAME` in it is expanded when the provider is used, and never stored.

import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { secretsIn } from "../secrets/mask.ts";
import type { Settings } from "../settings/load-settings.ts";

/** `$NAME`, `${NAME}`, or `$$` for a dollar sign. */
const REFERENCE = /\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g;
/** These variables are not secrets. Their values also occur in ordinary text, which masking would mangle. */
const NO_SECRET = /(?:MODEL|REGION|PROFILE|PROJECT|PROJECT_ID|PROXY|^PATH|^LANG)$/i;

const namesIn = (value: string): string[] =>
  [...value.matchAll(REFERENCE)].flatMap(([, bare, braced]) => bare ?? braced ?? []);

const expandVariables = (value: string, env: NodeJS.ProcessEnv): string =>
  value.replace(REFERENCE, (whole, bare = "", braced = "") => (whole === "$$" ? "$" : (env[bare || braced] ?? "")));

const unsetVariable = (provider: string, key: string, name: string): WfeError =>
  new WfeError(
    "settings-invalid",
    words(
      `Provider "${provider}" takes ${key} from $${name}, which is not set.`,
      `提供方「${provider}」的 ${key} 取自 $${name}，但该环境变量未设置。`,
    ),
    words(
      `Set it where wfe is started (export ${name}=…), or change the provider's "env" in workflows/config.yaml.`,
      `请在启动 wfe 的环境中设置它（export ${name}=…），或修改 workflows/config.yaml 中该提供方的 env。`,
    ),
  );

/** The error for the first `$NAME` in the provider's `env` that is unset or empty in `env`, if there is one. */
export function missingVariable(provider: string, settings: Settings, env: NodeJS.ProcessEnv): WfeError | undefined {
  for (const [key, value] of Object.entries(settings.providers.get(provider)?.env ?? {})) {
    const unset = namesIn(value).find((name) => !env[name]);
    if (unset) return unsetVariable(provider, key, unset);
  }
  return undefined;
}

/** The provider's `env`, with each `$NAME` expanded from `env`. Throws if one is missing. */
export function variablesOf(provider: string, settings: Settings, env: NodeJS.ProcessEnv): Record<string, string> {
  const missing = missingVariable(provider, settings, env);
  if (missing) throw missing;
  const written = Object.entries(settings.providers.get(provider)?.env ?? {});
  return Object.fromEntries(written.map(([key, value]) => [key, expandVariables(value, env)]));
}

/** A literal value is a secret if its key looks like one. A `$NAME` is a secret unless its key is in `NO_SECRET`. */
function secretsOf(key: string, value: string, env: NodeJS.ProcessEnv): string[] {
  const names = namesIn(value);
  if (names.length === 0) return secretsIn({ [key]: value });
  const secretsInPart = (part?: string): string[] => secretsIn({ [NO_SECRET.test(key) ? key : `SECRET_${key}`]: part });
  // Only the whole value shows whether it is a path, such as `/Users/$USER/x`, or a URL with a password.
  const whole = expandVariables(value, env);
  const inWhole = secretsInPart(whole);
  return inWhole.includes(whole.trim()) ? names.flatMap((name) => secretsInPart(env[name])) : inWhole;
}

/** The secrets in the providers' `env` (or `only` one's), as `WFE_SECRET_n` variables for `secretsIn` to find. */
export function providerSecrets(settings: Settings, env: NodeJS.ProcessEnv, only?: string): Record<string, string> {
  const secrets = [...settings.providers]
    .flatMap(([name, provider]) => ((only ?? name) === name ? Object.entries(provider.env ?? {}) : []))
    .flatMap(([key, value]) => secretsOf(key, value, env));
  return Object.fromEntries(secrets.map((secret, index) => [`WFE_SECRET_${index}`, secret]));
}
