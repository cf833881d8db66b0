// The `env` of a provider in the settings. Its `$NAME`s are filled in only where the provider is used, and never stored.
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import type { Settings } from "../template/settings.ts";
import type { Environment } from "./claude/own-model.ts";

/** `$NAME`, `${NAME}`, or `$$` for a dollar sign. */
const REFERENCE = /\$(?:\$|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)\})/g;
/** Variables whose values also stand in ordinary text, which masking them would mangle. */
const NO_SECRET = /(?:MODEL|REGION|PROFILE|PROJECT|PROJECT_ID|PROXY)$/i;

const namesIn = (value: string): string[] =>
  [...value.matchAll(REFERENCE)].flatMap(([, bare, braced]) => bare ?? braced ?? []);

function unsetVariable(provider: string, key: string, name: string): WfeError {
  return new WfeError(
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
}

/** The variables that the provider sets, filled in from `env`. Refuses a `$NAME` that is unset or empty. */
export function variablesOf(provider: string, settings: Settings, env: Environment): Record<string, string> {
  const filled = Object.entries(settings.providers.get(provider)?.env ?? {}).map(([key, value]) => {
    const unset = namesIn(value).find((name) => !env[name]);
    if (unset) throw unsetVariable(provider, key, unset);
    return [key, value.replace(REFERENCE, (_, bare?: string, braced?: string) => env[bare ?? braced ?? ""] ?? "$")];
  });
  return Object.fromEntries(filled);
}

/**
 * What the providers' `env` holds, under names by which `secretsIn` can judge it: a written value under its own name,
 * and a value from `env` under a name that marks it as a secret, whatever its variable is called.
 */
export function providerSecrets({ providers }: Settings, env: Environment): Record<string, string> {
  const values = [...providers.values()]
    .flatMap((provider) => Object.entries(provider.env ?? {}))
    .flatMap(([key, value]) => {
      const names = namesIn(value);
      if (names.length === 0) return [{ key, value }];
      return NO_SECRET.test(key) ? [] : names.map((name) => ({ key: `SECRET_${key}`, value: env[name] ?? "" }));
    });
  return Object.fromEntries(values.map(({ key, value }, index) => [`WFE_${index}_${key}`, value]));
}
