import { accessOf } from "../core/access.ts";
import { isDone } from "../core/nodes.ts";
import type { Run, RunOptions } from "../core/run.ts";
import type { Access, AgentStep, Step } from "../core/workflow.ts";
import type { Words } from "../messages/words.ts";
import { providerNamed, providerNameOf } from "../steps/choice.ts";
import type { Settings } from "../template/settings.ts";

const agentSteps = (steps: Step[]): AgentStep[] =>
  steps.flatMap((step) =>
    step.kind === "workflow" ? agentSteps(step.workflow.steps) : step.kind === "agent" ? step : [],
  );

/** Before anything is spent: refuses a provider that does not exist, and says what the others cannot promise. */
export async function preflight(run: Run, settings: Settings, warn: (message: Words) => void): Promise<void> {
  const uses = new Map<string, Set<Access>>();
  for (const step of agentSteps(run.top.nodes.filter((node) => !isDone(node)).map((node) => node.step))) {
    const name = providerNameOf(run, step, settings);
    uses.set(name, (uses.get(name) ?? new Set<Access>()).add(accessOf(run, step)));
  }
  for (const [name, accesses] of uses) {
    for (const caveat of (await providerNamed(name, settings)).caveats?.(accesses) ?? []) warn(caveat);
  }
}

/** The run as it will be once a resume has given it these options. */
export const withOptions = (run: Run, options: RunOptions = {}): Run => ({
  ...run,
  options: { ...run.options, ...options },
});
