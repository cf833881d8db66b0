// The one list of providers. Each is loaded only when a step uses it.

import { providersNamedIn } from "../core/agent-choice.ts";
import { words } from "../messages/localization.ts";
import { didYouMean, nearest } from "../messages/suggest.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { BUILT_IN_PROVIDERS, type BuiltInProviderName, type Settings } from "../settings/load-settings.ts";
import type { AgentProvider } from "./provider-interface.ts";

type ProviderConfigsByName = Settings["providers"];

const acpAgent = (program: string, flag: string) => async (): Promise<AgentProvider> =>
  (await import("./acp/acp.ts")).acpProvider(program, [program, flag]);

const BUILT_IN: Record<BuiltInProviderName, () => Promise<AgentProvider>> = {
  claude: async () => (await import("./claude/claude.ts")).claude,
  codex: async () => (await import("./codex/codex.ts")).codex,
  gemini: acpAgent("gemini", "--acp"),
  qwen: acpAgent("qwen", "--acp"),
  opencode: acpAgent("opencode", "acp"),
};

/** The names of the built-in providers, then of those in the settings. */
export const providerNames = (configured: ProviderConfigsByName): string[] => [
  ...new Set([...BUILT_IN_PROVIDERS, ...configured.keys()]),
];

function unknownProvider(name: string, configured: ProviderConfigsByName): WfeError {
  const known = providerNames(configured);
  const guess = nearest(name, known);
  const { en, zh } = guess ? didYouMean(guess) : words("", "");
  return new WfeError(
    "unknown-provider",
    words(`There is no provider "${name}".${en && ` ${en}`}`, `没有名为「${name}」的提供方。${zh}`),
    words(
      `Use one of ${known.join(", ")}, or add it under "providers" in workflows/config.yaml.`,
      `可用的有 ${known.join("、")}；也可以在 workflows/config.yaml 的 providers 下添加。`,
    ),
  );
}

/** Throws if the settings' default `provider`, or one in their `fallback`, does not exist. It loads no provider. */
export function checkDefaultProvider({ provider, fallback, providers }: Settings): void {
  for (const name of providersNamedIn({ provider, fallback }))
    if (!providerNames(providers).includes(name)) throw unknownProvider(name, providers);
}

/** A provider from the settings wins over a built-in one of the same name. */
export async function findProvider(name: string, configured: ProviderConfigsByName): Promise<AgentProvider> {
  const setting = configured.get(name);
  if (setting && "command" in setting)
    return (await import("./command-provider.ts")).commandProvider(name, setting.command);
  if (setting && "acp" in setting) return (await import("./acp/acp.ts")).acpProvider(name, setting.acp);
  const builtIn = setting?.use ?? BUILT_IN_PROVIDERS.find((each) => each === name);
  if (!builtIn) throw unknownProvider(name, configured);
  return BUILT_IN[builtIn]();
}
