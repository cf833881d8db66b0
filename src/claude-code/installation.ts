// Where the integration lies in Claude Code's folder, and which of its two installations is speaking.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { claudeFolder, packageFolder, userHome } from "../files/places.ts";

export const SKILL = "skills/workflow-engine";
export const LAUNCHER = `${SKILL}/scripts/wfe`;
export const READER = "agents/wfe-reader.md";

export const defaultClaudeFolder = (): string => join(userHome(), ".claude");

export const inClaudeFolder = (path: string): string => resolve(claudeFolder(), path);

/** The plugin lies in the package, and the plugin's own engine in the plugin. */
export function pluginFolder(): string {
  const inPackage = join(packageFolder(), "plugin");
  return existsSync(inPackage) ? inPackage : dirname(packageFolder());
}

/** The script that started this process for Claude Code, if one did. */
export const launcher = (): string | undefined => process.env.WFE_LAUNCHER || undefined;

/** Whether that script is the plugin's. */
const isPlugin = (): boolean => existsSync(join(launcher() ?? "/", "../../../../.claude-plugin/plugin.json"));

/** The type of subagent that cannot write, under the name by which Claude Code knows it. */
export function readerType(): string | undefined {
  if (isPlugin()) return "workflow-engine:wfe-reader";
  return existsSync(inClaudeFolder(READER)) ? "wfe-reader" : undefined;
}

/** Installed both ways, Claude Code runs every hook twice. The plugin's then stand back. */
export function isSecondHook(): boolean {
  const settings = inClaudeFolder("settings.json");
  if (!isPlugin() || !existsSync(inClaudeFolder(LAUNCHER)) || !existsSync(settings)) return false;
  // Without its zero bytes, UTF-16 reads as ASCII does.
  return new RegExp(`${LAUNCHER}'? hook"`).test(readFileSync(settings, "latin1").replaceAll("\0", ""));
}
