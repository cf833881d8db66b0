import type { Language } from "../core/workflow.ts";
import { providerNames } from "../providers/providers.ts";
import { describeTemplates } from "../template/catalogue.ts";
import { loadSettings } from "../template/settings.ts";
import { validateTemplate } from "../template/validate.ts";
import { templateSteps } from "./graph-steps.ts";
import { type Grounds, shortPath, templateFile } from "./names.ts";
import type { Catalogue, TemplateView } from "./shapes.ts";
import { stepRecords } from "./step-records.ts";

export async function catalogue(grounds: Grounds, language: Language): Promise<Catalogue> {
  const { providers } = await loadSettings(grounds.home);
  return {
    templates: (await describeTemplates({ ...grounds, language })).filter(({ hidden }) => !hidden),
    cwd: shortPath(grounds.cwd),
    providers: providerNames(providers),
  };
}

export async function templateView(grounds: Grounds, name: string, language: Language): Promise<TemplateView> {
  const { path, source } = templateFile(grounds, name, language);
  const where = { ...grounds, language };
  const { providers } = await loadSettings(grounds.home);
  const { workflow, faults } = await validateTemplate(path, where, providerNames(providers));
  const steps = templateSteps(workflow?.steps ?? []);
  const parents = new Set(steps.map(({ parent }) => parent));
  const working = steps.map(({ id }) => id).filter((id) => !parents.has(id));
  const record = stepRecords(grounds.home, name, working);
  return { name, path: shortPath(path), source, description: workflow?.description ?? "", steps, faults, record };
}
