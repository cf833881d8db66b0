// The provider and model of each agent step of a plan, for an unattended run that is started here without flags.
import { chooseModel } from "../core/agent-choice.ts";
import { WfeError } from "../messages/wfe-error.ts";
import type { Settings } from "../settings/load-settings.ts";
import { providerNameOf, resolveAgent } from "../steps/resolve-agent.ts";
import { cwdOf, type RunContext } from "../store/run-context.ts";
import type { RunPlan } from "./plan.ts";

export interface PlannedProviderAndModel {
  provider: string;
  /** Null if the agent program chooses the model. */
  model: string | null;
}

/** Maps each agent step's id to its provider and model. Warns of a provider that a run would refuse. */
export async function agentsOf(
  { steps }: RunPlan,
  { run, warn }: RunContext,
  settings: Settings,
): Promise<Map<string, PlannedProviderAndModel>> {
  const env = { ...process.env } as Record<string, string>;
  const agents = new Map<string, PlannedProviderAndModel>();
  for (const { id, step } of steps) {
    if (step.kind !== "agent") continue;
    const provider = providerNameOf(run, step, settings);
    const { model } = await resolveAgent(run, step, settings, env, cwdOf(run)).catch((error) => {
      if (!(error instanceof WfeError)) throw error;
      warn(error.what);
      return { model: chooseModel(run.options, step, settings, provider) };
    });
    agents.set(id, { provider, model: model ?? null });
  }
  return agents;
}
