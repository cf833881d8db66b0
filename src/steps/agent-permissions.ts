import { resolve } from "node:path";
import { scopeOf } from "../brief/step-scope.ts";
import type { StepNode } from "../core/run.ts";
import { accessOf, isCapped } from "../core/step-access-levels.ts";
import type { AgentStep, TemplateString } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import { expandTilde } from "../files/paths.ts";
import type { AgentPermissions } from "../providers/tool-call-permissions.ts";
import { runFolder } from "../store/paths.ts";
import type { RunContext } from "../store/run-context.ts";

/** What the template and the run's `--access` permit a step's agent, under any driver. */
export async function permissionsOf(
  context: RunContext,
  node: StepNode,
  step: AgentStep,
  cwd: string,
): Promise<AgentPermissions> {
  const rendered = async (entries: TemplateString[] = []): Promise<string[]> => {
    const texts = await Promise.all(entries.map((entry) => render(entry, scopeOf(context, node))));
    return texts.map((text) => text.trim()).filter(Boolean);
  };
  // A persona may come from a cloned repository, so its `allow` must not exceed the user's `--access`.
  const fromPersona = (context.run.options.access ?? "full") === "full" ? (step.personaAllow ?? []) : [];
  return {
    access: accessOf(context.run, step),
    dirs: (await rendered(step.dirs)).map((dir) => resolve(cwd, expandTilde(dir))),
    allow: isCapped(context.run, step) ? [] : [...(await rendered(step.allow)), ...fromPersona],
    cwd,
    runFolder: runFolder(context.path),
  };
}
