// Whether the user has told Claude Code which model or endpoint to use. Short commands import this, so it stays light.
import { existsSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { userHome } from "../../files/places.ts";
import { type Fields, fieldsOf, textOf } from "../events.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export const CLOUD_SWITCH = /^CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS|ANTHROPIC_GOOGLE_CLOUD)$/;
const ANTHROPIC_API = /^https:\/\/api\.anthropic\.com\/?$/;

/** Claude Code goes on without a settings file that it cannot read, and so do we. */
function settingsIn(path: string): Fields {
  try {
    return fieldsOf(JSON.parse(readFileSync(path, "utf8").trim()));
  } catch {
    return {};
  }
}

/** Claude Code also takes the local settings from the root of the repository. Outside git, this is `cwd`. */
function repositoryRoot(cwd: string): string {
  for (let at = cwd; at !== dirname(at); at = dirname(at)) if (existsSync(join(at, ".git"))) return at;
  return cwd;
}

/** The model in Claude Code's settings and the variables that it works with. A later file wins, and any file over `env`. */
function configuration(env: Environment, cwd: string): { model: string; variables: Fields } {
  const files = [
    resolve(cwd, env.CLAUDE_CONFIG_DIR || join(env.HOME || userHome(), ".claude"), "settings.json"),
    join(cwd, ".claude", "settings.json"),
    join(cwd, ".claude", "settings.local.json"),
    join(repositoryRoot(cwd), ".claude", "settings.local.json"),
  ].map(settingsIn);
  return {
    model: textOf(files.findLast((file) => file.model !== undefined)?.model),
    variables: Object.assign({ ...env }, ...files.map((file) => fieldsOf(file.env))),
  };
}

function namesEndpoint(variables: Fields): boolean {
  const url = textOf(variables.ANTHROPIC_BASE_URL);
  const isOn = (name: string): boolean => CLOUD_SWITCH.test(name) && /^(?:1|true|yes|on)$/i.test(`${variables[name]}`);
  return (url !== "" && !ANTHROPIC_API.test(url)) || Object.keys(variables).some(isOn);
}

/** Whether Claude Code, started with `env` in `cwd`, calls something other than Anthropic's own API. */
export const hasOwnEndpoint = (env: Environment, cwd: string): boolean =>
  namesEndpoint(configuration(env, cwd).variables);

/** The model that the user has configured for it, if any. */
export function ownModel(env: Environment, cwd: string): string | undefined {
  const { model, variables } = configuration(env, cwd);
  return textOf(variables.ANTHROPIC_MODEL) || model || textOf(variables.ANTHROPIC_DEFAULT_MODEL) || undefined;
}

export const hasOwnModel = (env: Environment, cwd: string): boolean =>
  ownModel(env, cwd) !== undefined || hasOwnEndpoint(env, cwd);

/** For a step that has no model. Claude Code's own default is Opus, which costs more than most steps need. */
export const defaultClaudeModel = (env: Environment, cwd: string): string | undefined =>
  hasOwnModel(env, cwd) ? undefined : "sonnet";
