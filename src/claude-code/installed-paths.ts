// Where wfe's files lie in Claude Code's folder, and whether the plugin or `wfe install` set up the caller.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { claudeFolder, packageFolder, userHome } from "../files/paths.ts";

export const SKILL = "skills/workflow-engine";
export const LAUNCHER = `${SKILL}/scripts/wfe`;
export const READER = "agents/wfe-reader.md";

export const defaultClaudeFolder = (): string => join(userHome(), ".claude");

export const inClaudeFolder = (path: string): string => resolve(claudeFolder(), path);

/** The plugin's folder. In the npm package it is `plugin/`; the copy of wfe that the plugin ships lies inside it. */
export function pluginFolder(): string {
  const inPackage = join(packageFolder(), "plugin");
  return existsSync(inPackage) ? inPackage : dirname(packageFolder());
}

/** The script that started this process for Claude Code, if one did. */
export const launcher = (): string | undefined => process.env.WFE_LAUNCHER || undefined;

/** Whether this process was started by the plugin's launcher script. */
const isPlugin = (): boolean => existsSync(join(launcher() ?? "/", "../../../../.claude-plugin/plugin.json"));

/** The name under which Claude Code knows wfe's read-only subagent, if that is installed. */
export function readerType(): string | undefined {
  if (isPlugin()) return "workflow-engine:wfe-reader";
  return existsSync(inClaudeFolder(READER)) ? "wfe-reader" : undefined;
}

/** True in the plugin's hook if `wfe install` set up hooks too. Claude Code runs both, and only one may act. */
export function isDuplicateHook(): boolean {
  const settings = inClaudeFolder("settings.json");
  if (!isPlugin() || !existsSync(inClaudeFolder(LAUNCHER)) || !existsSync(settings)) return false;
  // The settings may be UTF-16, which reads as ASCII once its zero bytes are removed.
  return new RegExp(`${LAUNCHER}'? hook"`).test(readFileSync(settings, "latin1").replaceAll("\0", ""));
}
