import { resolve } from "node:path";
import { scopeOf } from "../brief/values.ts";
import { accessOf, isCapped } from "../core/access.ts";
import type { StepNode } from "../core/run.ts";
import type { AgentStep, TemplateString } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import { expandTilde } from "../files/places.ts";
import type { Grant } from "../providers/access.ts";
import type { RunContext } from "../store/context.ts";
import { runFolder } from "../store/paths.ts";

/** What the template and the run's `--access` permit a step's agent, under any driver. */
export async function grantOf(context: RunContext, node: StepNode, step: AgentStep, cwd: string): Promise<Grant> {
  const filled = async (entries: TemplateString[] = []): Promise<string[]> => {
    const texts = await Promise.all(entries.map((entry) => render(entry, scopeOf(context, node))));
    return texts.map((text) => text.trim()).filter(Boolean);
  };
  // A persona may come with a cloned repository, and must not get past the user's ceiling.
  const fromPersona = (context.run.options.access ?? "full") === "full" ? (step.personaAllow ?? []) : [];
  return {
    access: accessOf(context.run, step),
    dirs: (await filled(step.dirs)).map((dir) => resolve(cwd, expandTilde(dir))),
    allow: isCapped(context.run, step) ? [] : [...(await filled(step.allow)), ...fromPersona],
    cwd,
    runFolder: runFolder(context.path),
  };
}
