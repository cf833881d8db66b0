// The one list of providers. Each is loaded only when a step uses it.
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import type { Provider } from "./provider.ts";

type Configured = { command: string[] } | { acp: string[] };

const BUILT_IN = new Map<string, () => Promise<Provider>>([
  ["claude", async () => (await import("./claude/claude.ts")).claude],
  ["codex", async () => (await import("./codex/codex.ts")).codex],
]);

/** A provider from the settings wins over a built-in one of the same name. */
export async function findProvider(name: string, configured: ReadonlyMap<string, Configured>): Promise<Provider> {
  const setting = configured.get(name);
  if (setting && "command" in setting) return (await import("./command.ts")).commandProvider(name, setting.command);
  if (setting) return (await import("./acp/acp.ts")).acpProvider(name, setting.acp);
  const load = BUILT_IN.get(name);
  if (load) return load();
  const known = [...new Set([...BUILT_IN.keys(), ...configured.keys()])];
  throw new WfeError(
    "unknown-provider",
    words(`There is no provider "${name}".`, `没有名为“${name}”的提供方。`),
    words(
      `Use one of ${known.join(", ")}, or add it under "providers" in workflows/config.yaml.`,
      `可用的有 ${known.join("、")}；也可以在 workflows/config.yaml 的 providers 下添加。`,
    ),
  );
}
