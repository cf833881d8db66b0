// Adds wfe's hooks to Claude Code's settings.json, and removes them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Node } from "jsonc-parser";
import { shellWord } from "../../messages/escape-and-quote.ts";
import { inClaudeFolder, LAUNCHER, pluginFolder } from "../installed-paths.ts";
import { member, remove, type SettingsFileEditor } from "./settings-file.ts";

type HookGroupsByEvent = Record<string, { matcher?: string; hooks: { command: string }[] }[]>;

/** The plugin's hooks, with each command changed to call the installed launcher. */
function wantedHooks(): HookGroupsByEvent {
  const text = readFileSync(join(pluginFolder(), "hooks/hooks.json"), "utf8");
  const installed = (command: string): string => command.replace(/".*"/, () => shellWord(inClaudeFolder(LAUNCHER)));
  return JSON.parse(text, (key, value) => (key === "command" ? installed(value) : value)).hooks;
}

/** Every hook in the settings: its event, its command, and its JSON node with the group and list around it. */
function hooksIn(
  settings: SettingsFileEditor,
): { event: string; command: string; hook: Node; group: Node; list: Node }[] {
  return (settings.findTyped(["hooks"], "object")?.children ?? []).flatMap(({ children: [key, list] = [] }) =>
    (list?.type === "array" ? (list.children ?? []) : []).flatMap((group) =>
      (member(group, "hooks")?.children ?? []).map((hook) => ({
        event: String(key?.value),
        command: String(member(hook, "command")?.value),
        hook,
        group,
        list: list as Node,
      })),
    ),
  );
}

const ourHooks = (settings: SettingsFileEditor): ReturnType<typeof hooksIn> =>
  hooksIn(settings).filter(({ command }) => command.replaceAll(/['"]/g, "").endsWith(`${LAUNCHER} hook`));

export function stateOfHooks(settings: SettingsFileEditor): "current" | "outdated" | "missing" {
  const found = ourHooks(settings).map(({ event, group }) => [event, settings.read(group)]);
  const wanted = Object.entries(wantedHooks()).map(([event, [group]]) => [event, group]);
  if (found.length === 0) return "missing";
  // Claude Code may reorder keys when it saves the file.
  const isCurrent =
    found.length === wanted.length && wanted.every((one) => found.some((other) => isDeepStrictEqual(one, other)));
  return isCurrent ? "current" : "outdated";
}

/** Removes wfe's hooks, and each group, list and object that is left empty. */
export function removeHooks(settings: SettingsFileEditor): void {
  for (let [ours] = ourHooks(settings); ours; [ours] = ourHooks(settings)) {
    const { hook, group, list } = ours;
    const hooks = settings.find(["hooks"]) as Node;
    const hasSiblings = (node: Node): boolean => ((node === list ? hooks : node.parent)?.children?.length ?? 0) > 1;
    settings.text = remove(settings.text, [hook, group, list].find(hasSiblings) ?? hooks);
  }
}

export function addHooks(settings: SettingsFileEditor): void {
  if (stateOfHooks(settings) === "current") return;
  removeHooks(settings);
  for (const [event, [group]] of Object.entries(wantedHooks())) settings.add(["hooks", event], group, "item");
}

/** The command of a SessionStart hook that still calls `engine.py`, if there is one. */
export const oldNoticeHook = (settings: SettingsFileEditor): string | undefined =>
  hooksIn(settings).find(({ event, command }) => event === "SessionStart" && /\bengine\.py\b/.test(command))?.command;
