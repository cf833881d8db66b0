// Claude Code's settings and environment: its model, endpoint and keys. Short commands import this, so keep it light.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { repositoryRoot, userHome } from "../../files/paths.ts";
import { fieldsOf, type JsonObject, listOf, textOf } from "../agent-output.ts";

const CLOUD_SWITCH = /^CLAUDE_CODE_USE_(?:BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS|ANTHROPIC_GOOGLE_CLOUD)$/;
const ANTHROPIC_API = /^https:\/\/api\.anthropic\.com\/?$/;

/** Ignores a settings file that cannot be read, as Claude Code does. */
function settingsIn(path: string): JsonObject {
  try {
    return fieldsOf(JSON.parse(readFileSync(path, "utf8").trim()));
  } catch {
    return {};
  }
}

interface ClaudeSettings {
  model: string;
  variables: JsonObject;
}

const configFolder = (env: NodeJS.ProcessEnv, cwd: string): string =>
  resolve(cwd, env.CLAUDE_CONFIG_DIR || join(env.HOME || userHome(), ".claude"));

/** Claude Code's settings files. A later one overrides an earlier one. */
function settingsFiles(env: NodeJS.ProcessEnv, cwd: string): JsonObject[] {
  return [
    join(configFolder(env, cwd), "settings.json"),
    join(cwd, ".claude", "settings.json"),
    join(cwd, ".claude", "settings.local.json"),
    // Claude Code also takes the local settings from the root of the repository.
    join(repositoryRoot(cwd), ".claude", "settings.local.json"),
  ].map(settingsIn);
}

/** The `hooks` of each settings file and of each enabled plugin, which are lists by event. */
export function configuredHooks(env: NodeJS.ProcessEnv, cwd: string): JsonObject[] {
  const files = settingsFiles(env, cwd);
  if (files.findLast((file) => file.disableAllHooks !== undefined)?.disableAllHooks === true) return [];
  const enabled: JsonObject = Object.assign({}, ...files.map((file) => fieldsOf(file.enabledPlugins)));
  const installed = fieldsOf(settingsIn(join(configFolder(env, cwd), "plugins", "installed_plugins.json")).plugins);
  const plugins = Object.keys(installed)
    .flatMap((name) => (enabled[name] ? listOf(installed[name]) : []))
    .map((plugin) => textOf(fieldsOf(plugin).installPath))
    .flatMap((folder) => ["hooks/hooks.json", ".claude-plugin/plugin.json"].map((file) => join(folder, file)));
  return [...files, ...plugins.map(settingsIn)].map((file) => fieldsOf(file.hooks));
}

/** Merges the settings files. Every file overrides `env`. */
function readClaudeSettings(env: NodeJS.ProcessEnv, cwd: string): ClaudeSettings {
  const files = settingsFiles(env, cwd);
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
export const hasOwnEndpoint = (env: NodeJS.ProcessEnv, cwd: string): boolean =>
  namesEndpoint(readClaudeSettings(env, cwd).variables);

const modelIn = ({ model, variables }: ClaudeSettings): string | undefined =>
  textOf(variables.ANTHROPIC_MODEL) || model || textOf(variables.ANTHROPIC_DEFAULT_MODEL) || undefined;

/** The model that the user has configured in Claude Code, if any. */
export const configuredModel = (env: NodeJS.ProcessEnv, cwd: string): string | undefined =>
  modelIn(readClaudeSettings(env, cwd));

/** The model for a step that names none. Claude Code's default is Opus, which costs more than most steps need. */
export function defaultClaudeModel(env: NodeJS.ProcessEnv, cwd: string): string | undefined {
  const configured = readClaudeSettings(env, cwd);
  return modelIn(configured) !== undefined || namesEndpoint(configured.variables) ? undefined : "sonnet";
}

type EnvVariables = Record<string, string>;

const CREDENTIAL = /^(?:ANTHROPIC_(?:API_KEY|AUTH_TOKEN)|CLAUDE_CODE_OAUTH_TOKEN)$/;
/** Variables that suit one endpoint and would be wrong for another. */
const FOR_AN_ENDPOINT = /^(?:ANTHROPIC_(?:\w*MODEL|CUSTOM_HEADERS)|CLAUDE_CODE_SUBAGENT_MODEL)$/;

const isEndpoint = (name: string): boolean => name === "ANTHROPIC_BASE_URL" || CLOUD_SWITCH.test(name);

/**
 * A provider's own key replaces all inherited keys, because Claude Code sends every key that it finds. Its own endpoint
 * replaces the inherited endpoint, models and headers, but not the keys.
 */
export function claudeEnvironment(inherited: EnvVariables, own: EnvVariables, cwd: string): EnvVariables {
  const hasKey = Object.keys(own).some((name) => CREDENTIAL.test(name));
  const hasEndpoint = Object.keys(own).some(isEndpoint);
  const isReplaced = (name: string): boolean =>
    CREDENTIAL.test(name) ? hasKey : hasEndpoint && (isEndpoint(name) || FOR_AN_ENDPOINT.test(name));
  const env = { ...Object.fromEntries(Object.entries(inherited).filter(([name]) => !isReplaced(name))), ...own };
  // The `env` in Claude Code's settings files overrides the process's environment. PROVIDER_MANAGED_BY_HOST makes it
  // ignore the endpoint and keys in those files, but also the user's login, so it is set only if no login is needed.
  const { HOME, CLAUDE_CONFIG_DIR } = env;
  const isSelfContained = hasKey || (hasEndpoint && hasOwnEndpoint({ HOME, CLAUDE_CONFIG_DIR }, cwd));
  return isSelfContained ? { ...env, CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: "1" } : env;
}
