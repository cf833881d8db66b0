// Checks the options that a program passes to the library, and turns them into the engine's.
import { resolve } from "node:path";
import { ACCESS_LEVELS } from "../core/access.ts";
import type { RunOptions } from "../core/run.ts";
import { wfeHome } from "../files/paths.ts";
import { WfeError } from "../messages/error.ts";
import { chooseLanguage, type Localized, withoutRepeats, words } from "../messages/words.ts";
import { loadSettings } from "../settings/settings.ts";
import type { DriverSettings } from "../steps/resolve-agent.ts";
import type * as Api from "./api.d.ts";
import { functionProvider } from "./function-provider.ts";

export interface LibraryContext {
  home: string;
  settings: DriverSettings;
  warn(message: Localized): void;
}

export async function libraryContextOf({
  home: given,
  onWarning,
  providers = {},
}: Api.DriveOptions): Promise<LibraryContext> {
  const home = given === undefined ? wfeHome() : resolve(given);
  const settings = await loadSettings(home);
  const plugged = new Map(Object.entries(providers).map(([name, provider]) => [name, functionProvider(provider)]));
  const warn = withoutRepeats((message) => onWarning?.(message[chooseLanguage(settings.language)]));
  return { home, settings: { ...settings, plugged }, warn };
}

function assertUsage(holds: boolean, rule: Localized): void {
  if (!holds) throw new WfeError("usage", rule);
}

export function runOptionsOf({ provider, model, jobs, maxCostUsd, access }: Api.DriveOptions): RunOptions {
  assertUsage(
    jobs === undefined || (Number.isInteger(jobs) && jobs >= 1),
    words("jobs must be a whole number of at least 1.", "jobs 必须是不小于 1 的整数。"),
  );
  assertUsage(
    maxCostUsd === undefined || (Number.isFinite(maxCostUsd) && maxCostUsd >= 0),
    words("maxCostUsd must be a number of at least 0.", "maxCostUsd 必须是不小于 0 的数字。"),
  );
  assertUsage(
    access === undefined || ACCESS_LEVELS.includes(access),
    words("access must be read, edit or full.", "access 必须是 read、edit 或 full。"),
  );
  return Object.fromEntries(
    Object.entries({ provider, model, jobs, maxCostUsd, access }).filter(([, value]) => value !== undefined),
  );
}

/** The answers to approvals. `approved` must be a boolean, because the string "false" would otherwise approve. */
export function answersOf({
  answers = {},
}: NonNullable<Parameters<typeof Api.resume>[1]>): [string, { approved: boolean; comment?: string }][] {
  const given = Object.entries(answers);
  assertUsage(
    given.every(([, { approved }]) => typeof approved === "boolean"),
    words("approved must be true or false.", "approved 必须是 true 或 false。"),
  );
  return given;
}
