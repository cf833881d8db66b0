import { resolve } from "node:path";
import { GitVariables } from "../brief/git-variables.ts";
import { scopeOf } from "../brief/step-scope.ts";
import type { StepNode } from "../core/run.ts";
import { accessOf, isCapped } from "../core/step-access-levels.ts";
import type { AgentStep, TemplateString } from "../core/workflow.ts";
import { isWithinLimits, writeLimitsOf } from "../core/write-limits.ts";
import { render } from "../expressions/render.ts";
import { matchesPatterns } from "../files/path-patterns.ts";
import { expandTilde } from "../files/paths.ts";
import type { EditLimits } from "../providers/edit-limits.ts";
import type { AgentPermissions } from "../providers/tool-call-permissions.ts";
import { runFolder, scratchFolder } from "../store/paths.ts";
import type { RunContext } from "../store/run-context.ts";
import { findRepository } from "../workspace/find-repository.ts";

async function editLimitsOf(context: RunContext, node: StepNode, cwd: string): Promise<EditLimits | undefined> {
  const limits = writeLimitsOf(node);
  if (!limits) return undefined;
  // Spans in which nothing changed are dropped, so on a first try git need not be asked.
  const hasChanged = context.run.trees?.some(({ spans }) =>
    spans.some(({ step, to }) => step === node.id && to !== undefined),
  );
  const changed = hasChanged ? await new GitVariables(context, node).changedBy(node) : [];
  return {
    root: findRepository(cwd)?.root ?? cwd,
    limits,
    scratch: scratchFolder(context.path),
    toPutBack: changed.filter((path) => !isWithinLimits(limits, path, matchesPatterns)),
  };
}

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
    writes: await editLimitsOf(context, node, cwd),
  };
}
