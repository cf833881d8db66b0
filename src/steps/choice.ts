// Which agent program carries out a step. The user's flags win over the template, and that over the settings.
import type { Run } from "../core/run.ts";
import type { AgentStep } from "../core/workflow.ts";
import type { Provider } from "../providers/provider.ts";
import { findProvider } from "../providers/providers.ts";
import type { Settings } from "../template/settings.ts";

/** The user's settings, and the providers that a program has plugged in through the library. */
export interface DriverSettings extends Settings {
  plugged?: ReadonlyMap<string, Provider>;
}

export const providerNamed = async (name: string, settings: DriverSettings): Promise<Provider> =>
  settings.plugged?.get(name) ?? findProvider(name, settings.providers);

export const providerNameOf = (run: Run, step: AgentStep, settings: Settings): string =>
  run.options.provider ?? step.provider ?? settings.provider;
