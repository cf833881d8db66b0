import { accessOf } from "../core/access.ts";
import { isDone } from "../core/nodes.ts";
import type { Run } from "../core/run.ts";
import { withNested } from "../core/step.ts";
import type { Access } from "../core/workflow.ts";
import { type Words, words } from "../messages/words.ts";
import { providerNamed, providerNameOf } from "../steps/choice.ts";
import type { Settings } from "../template/settings.ts";

const COMMANDS_ARE_NOT_CAPPED = words(
  "--access limits only agents: the template's own run and verify commands run as they are written.",
  "--access 只约束智能体：模板中的 run 和 verify 命令仍照常执行。",
);

/** Before anything is spent: refuses a provider that does not exist, and says what the others cannot promise. */
export async function preflight(run: Run, settings: Settings, warn: (message: Words) => void): Promise<void> {
  const uses = new Map<string, Set<Access>>();
  const steps = withNested(run.top.nodes.filter((node) => !isDone(node)).map((node) => node.step));
  if ((run.options.access ?? "full") !== "full" && steps.some((step) => step.kind === "command"))
    warn(COMMANDS_ARE_NOT_CAPPED);
  for (const step of steps.filter((step) => step.kind === "agent")) {
    const name = providerNameOf(run, step, settings);
    uses.set(name, (uses.get(name) ?? new Set<Access>()).add(accessOf(run, step)));
  }
  for (const [name, accesses] of uses) {
    for (const caveat of (await providerNamed(name, settings)).caveats?.(accesses) ?? []) warn(caveat);
  }
}
