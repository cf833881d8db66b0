import { existsSync } from "node:fs";
import { LIMITS } from "../core/limits.ts";
import type { Language } from "../core/workflow.ts";
import { readText } from "../files/decode.ts";
import { settingsFile } from "../files/places.ts";
import type { Localized } from "../messages/words.ts";

export const BUILT_IN_PROVIDERS = ["claude", "codex", "gemini", "qwen", "opencode"] as const;

export type BuiltInProvider = (typeof BUILT_IN_PROVIDERS)[number];

/** A provider of the user's own. The values of `env` are as written, with their `$NAME`s. */
export type ProviderSetting = ({ use: BuiltInProvider } | { command: string[] } | { acp: string[] }) & {
  model?: string;
  env?: Record<string, string>;
};

export interface Settings {
  provider: string;
  /** For steps that name none, on the default provider. */
  model?: string;
  jobs: number;
  language: Language | undefined;
  notify: string[] | undefined;
  providers: Map<string, ProviderSetting>;
}

const defaults = (): Settings => ({
  provider: "claude",
  jobs: 4,
  language: undefined,
  notify: undefined,
  providers: new Map(),
});

const PLAIN_LINE = /^(?:provider: +((?!null\b)[a-z][a-z-]*)|jobs: +([1-9]\d{0,3})|language: +(zh|en))(?: +#.*| *)$/;

/** Most settings are a line or two that cannot be misread, and these are spared the YAML library's start. */
function plainSettings(text: string): Partial<Settings> | undefined {
  const settings: Partial<Settings> = {};
  for (const line of text.split("\n")) {
    const [, provider, jobs, language] = PLAIN_LINE.exec(line) ?? [];
    if (provider && !settings.provider) settings.provider = provider;
    else if (jobs && !settings.jobs) settings.jobs = Number(jobs);
    else if (language && !settings.language) settings.language = language as Language;
    else if (!/^ *(#.*)?$/.test(line)) return undefined;
  }
  return settings;
}

const textOf = (path: string): string => (existsSync(path) ? readText(path, LIMITS.templateBytes) : "");

/** `<home>`'s settings over the defaults. Faults throw `settings-invalid`; warnings go to `warn`. */
export async function loadSettings(home: string, warn?: (warning: Localized) => void): Promise<Settings> {
  const path = settingsFile(home);
  const text = textOf(path);
  const written = plainSettings(text) ?? (await (await import("./settings-file.ts")).readSettings(text, path, warn));
  return { ...defaults(), ...written };
}

/** The language alone, as far as it can be made out. Never throws: the error itself needs a language. */
export async function languageSetting(home: string): Promise<Language | undefined> {
  try {
    const text = textOf(settingsFile(home));
    const plain = [...text.matchAll(/^language: +(zh|en)(?: +#.*| *)$/gm)].at(-1)?.[1];
    if (plain || !text.includes("language")) return plain as Language | undefined;
    return (await loadSettings(home)).language;
  } catch {
    return undefined;
  }
}
