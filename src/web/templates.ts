import type { Language } from "../core/workflow.ts";
import { providerNames } from "../providers/providers.ts";
import { loadSettings } from "../settings/settings.ts";
import { describeTemplates } from "../template/catalogue.ts";
import { validateTemplate } from "../template/validate.ts";
import { templateSteps } from "./graph-steps.ts";
import { type DashboardContext, shortPath, templateFile } from "./names.ts";
import type { TemplateCatalogue, TemplateView } from "./shapes.ts";
import { templateStats } from "./step-stats.ts";

export async function catalogue(context: DashboardContext, language: Language): Promise<TemplateCatalogue> {
  const { providers } = await loadSettings(context.home);
  return {
    templates: (await describeTemplates({ ...context, language })).filter(({ hidden }) => !hidden),
    cwd: shortPath(context.cwd),
    providers: providerNames(providers),
  };
}

export async function templateView(context: DashboardContext, name: string, language: Language): Promise<TemplateView> {
  const { path, source } = templateFile(context, name, language);
  const where = { ...context, language };
  const { providers } = await loadSettings(context.home);
  const { workflow, faults } = await validateTemplate(path, where, providerNames(providers));
  const steps = templateSteps(workflow?.steps ?? []);
  const parents = new Set(steps.map(({ parent }) => parent));
  const working = steps.map(({ id }) => id).filter((id) => !parents.has(id));
  const record = templateStats(context.home, name, working);
  return { name, path: shortPath(path), source, description: workflow?.description ?? "", steps, faults, record };
}
