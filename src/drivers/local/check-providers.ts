import { budgetOf } from "../../core/ready-steps.ts";
import type { Run } from "../../core/run.ts";
import { accessOf } from "../../core/step-access-levels.ts";
import { unfinishedSteps } from "../../core/step-tree-queries.ts";
import type { AgentStep } from "../../core/workflow.ts";
import { type Localized, words } from "../../messages/localization.ts";
import type { Settings } from "../../settings/load-settings.ts";
import { providerNameOf, resolveAgent } from "../../steps/resolve-agent.ts";
import { cwdOf } from "../../store/run-context.ts";

const COMMANDS_ARE_NOT_CAPPED = words(
  "--access limits only agents: the template's own run and verify commands run as they are written.",
  "--access 只约束智能体：模板中的 run 和 verify 命令仍照常执行。",
);

const unpriced = (model: string): Localized =>
  words(
    `The price of ${model} may be unknown. Calls without a price do not count towards the budget, which then cannot be kept.`,
    `${model} 的价格可能未知。没有价格的调用不计入预算，届时预算无法保证。`,
  );

/** Checks a run before it costs anything. Throws for a provider that cannot be used, and warns of the others' limits. */
export async function preflight(run: Run, settings: Settings, warn: (message: Localized) => void): Promise<void> {
  const steps = unfinishedSteps(run);
  if ((run.options.access ?? "full") !== "full" && steps.some((step) => step.kind === "command"))
    warn(COMMANDS_ARE_NOT_CAPPED);
  const uses = new Map<string, AgentStep[]>();
  for (const step of steps.filter((step) => step.kind === "agent")) {
    const name = providerNameOf(run, step, settings);
    uses.set(name, uses.get(name) ?? []);
    uses.get(name)?.push(step);
  }
  const [inherited, cwd] = [{ ...process.env } as Record<string, string>, cwdOf(run)];
  const warnings = new Map<string, Localized>();
  for (const used of uses.values()) {
    const accesses = new Set(used.map((step) => accessOf(run, step)));
    for (const step of new Map(used.map((each) => [each.model, each])).values()) {
      const { provider, model, env } = await resolveAgent(run, step, settings, inherited, cwd);
      const doubtful = budgetOf(run) === undefined ? undefined : provider.unpricedModel?.(model, env, cwd);
      for (const each of [...(provider.caveats?.(accesses, env, cwd) ?? []), ...(doubtful ? [unpriced(doubtful)] : [])])
        warnings.set(each.en, each);
    }
  }
  for (const warning of warnings.values()) warn(warning);
}
