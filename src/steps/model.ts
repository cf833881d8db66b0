// Which model carries out a step. Short commands import this, so it loads no provider.

import { isClaudeModel } from "../core/model-names.ts";
import type { Run } from "../core/run.ts";
import type { AgentStep } from "../core/workflow.ts";
import { defaultClaudeModel, type Environment } from "../providers/claude/own-model.ts";
import type { AgentProvider } from "../providers/provider.ts";
import type { Settings } from "../settings/settings.ts";

/**
 * The model for a step on the provider called `name`: the flag's, the step's, that provider's in the settings, or the
 * settings' own. A model that the template chose for one provider means nothing to another, and is passed over.
 */
export function chosenModel(
  run: Run,
  step: AgentStep,
  settings: Settings,
  name: string,
  provider: Pick<AgentProvider, "isForeignModel"> = {},
): string | undefined {
  const setting = settings.providers.get(name);
  // Claude Code reads this variable by itself, so it needs no passing on.
  const own = setting?.model ?? setting?.env?.ANTHROPIC_MODEL;
  const { model = "" } = step;
  // Also where the step names this provider: `sonnet` may have come from the template's defaults or from a persona.
  const displacesOwn = own !== undefined && isClaudeModel(model) && !isClaudeModel(own);
  const isForAnother = step.provider === undefined ? provider.isForeignModel?.(model) : step.provider !== name;
  const general = own === undefined && name === settings.provider ? settings.model : undefined;
  return run.options.model ?? (displacesOwn || isForAnother ? undefined : step.model) ?? setting?.model ?? general;
}

/** The model for a step on `claude`, started with `env` in `cwd`. Undefined where Claude Code's own choice stands. */
export const claudeModelOf = (
  run: Run,
  step: AgentStep,
  settings: Settings,
  env: Environment,
  cwd: string,
): string | undefined => chosenModel(run, step, settings, "claude") ?? defaultClaudeModel(env, cwd);
