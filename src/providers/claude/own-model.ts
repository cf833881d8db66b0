// Whether the user has told Claude Code which model or endpoint to use. Short commands import this, so it stays light.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { userHome } from "../../files/places.ts";
import { repositoryRoot } from "../../files/repository-root.ts";
import { fieldsOf, type JsonObject, textOf } from "../events.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

export const CLOUD_SWITCH = /^CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS|ANTHROPIC_GOOGLE_CLOUD)$/;
const ANTHROPIC_API = /^https:\/\/api\.anthropic\.com\/?$/;

/** Claude Code goes on without a settings file that it cannot read, and so do we. */
function settingsIn(path: string): JsonObject {
  try {
    return fieldsOf(JSON.parse(readFileSync(path, "utf8").trim()));
  } catch {
    return {};
  }
}

interface Configuration {
  model: string;
  variables: JsonObject;
}

/** The model in Claude Code's settings and the variables that it works with. A later file wins, and any file over `env`. */
function configuration(env: Environment, cwd: string): Configuration {
  const files = [
    resolve(cwd, env.CLAUDE_CONFIG_DIR || join(env.HOME || userHome(), ".claude"), "settings.json"),
    join(cwd, ".claude", "settings.json"),
    join(cwd, ".claude", "settings.local.json"),
    // Claude Code also takes the local settings from the root of the repository.
    join(repositoryRoot(cwd), ".claude", "settings.local.json"),
  ].map(settingsIn);
  return {
    model: textOf(files.findLast((file) => file.model !== undefined)?.model),
    variables: Object.assign({ ...env }, ...files.map((file) => fieldsOf(file.env))),
  };
}

function namesEndpoint(variables: JsonObject): boolean {
  const url = textOf(variables.ANTHROPIC_BASE_URL);
  const isOn = (name: string): boolean => CLOUD_SWITCH.test(name) && /^(?:1|true|yes|on)$/i.test(`${variables[name]}`);
  return (url !== "" && !ANTHROPIC_API.test(url)) || Object.keys(variables).some(isOn);
}

/** Whether Claude Code, started with `env` in `cwd`, calls something other than Anthropic's own API. */
export const hasOwnEndpoint = (env: Environment, cwd: string): boolean =>
  namesEndpoint(configuration(env, cwd).variables);

const modelIn = ({ model, variables }: Configuration): string | undefined =>
  textOf(variables.ANTHROPIC_MODEL) || model || textOf(variables.ANTHROPIC_DEFAULT_MODEL) || undefined;

/** The model that the user has configured for it, if any. */
export const ownModel = (env: Environment, cwd: string): string | undefined => modelIn(configuration(env, cwd));

/** For a step that has no model. Claude Code's own default is Opus, which costs more than most steps need. */
export function defaultClaudeModel(env: Environment, cwd: string): string | undefined {
  const configured = configuration(env, cwd);
  return modelIn(configured) !== undefined || namesEndpoint(configured.variables) ? undefined : "sonnet";
}
