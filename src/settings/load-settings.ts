// Loads the user's settings. The parser is imported only when there is a file to parse.
import { existsSync } from "node:fs";
import { LIMITS } from "../core/limits.ts";
import type { Language } from "../core/workflow.ts";
import { readText } from "../files/decode.ts";
import { settingsFile } from "../files/paths.ts";
import type { Localized } from "../messages/localization.ts";
import type { Settings } from "./types.ts";

export * from "./types.ts";

const textOf = (path: string): string => (existsSync(path) ? readText(path, LIMITS.templateBytes) : "");

/** Reads the settings in `<home>`. An error in them throws `settings-invalid`; warnings go to `warn`. */
export async function loadSettings(home: string, warn?: (warning: Localized) => void): Promise<Settings> {
  const path = settingsFile(home);
  const text = textOf(path);
  const written = text && (await (await import("./parse-settings.ts")).readSettings(text, path, warn));
  return {
    provider: "claude",
    jobs: 4,
    maxRuns: 2,
    language: undefined,
    notify: undefined,
    providers: new Map(),
    ...written,
  };
}

/** The `language` setting, even from faulty settings. Never throws, since the message about a fault needs a language. */
export async function languageSetting(home: string): Promise<Language | undefined> {
  try {
    const text = textOf(settingsFile(home));
    return text ? (await import("./parse-settings.ts")).readLanguage(text) : undefined;
  } catch {
    return undefined;
  }
}
