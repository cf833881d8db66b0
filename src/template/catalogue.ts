import { LIMITS } from "../core/limits.ts";
import { asWritten } from "../core/step.ts";
import type { Workflow } from "../core/workflow.ts";
import { readText } from "../files/decode.ts";
import { listTemplates, type TemplateFile, type Where } from "./find.ts";
import { examineTemplate } from "./load.ts";

/** Ready to be printed as JSON. One that is not `valid` has no description and no inputs. */
export interface ListedTemplate extends TemplateFile {
  hidden: boolean;
  valid: boolean;
  description: string;
  /** `required`: a run cannot start without it, so never where there is a default. */
  inputs: { name: string; required: boolean; default?: string; description?: string; choices?: string[] }[];
}

async function workflowAt(path: string, where: Where): Promise<Workflow | undefined> {
  let text: string;
  try {
    text = readText(path, LIMITS.templateBytes);
  } catch {
    return undefined;
  }
  return (await examineTemplate(text, path, where)).workflow;
}

/** Every template with what it does and takes. A faulty one is marked, and hides no other from the list. */
export async function describeTemplates(where: Where): Promise<ListedTemplate[]> {
  const listed: ListedTemplate[] = [];
  for (const file of listTemplates(where)) {
    const workflow = await workflowAt(file.path, where);
    const inputs = (workflow?.inputs ?? []).map(({ default: preset, ...input }) =>
      preset ? { ...input, required: false, default: asWritten(preset) } : input,
    );
    listed.push({ ...file, valid: workflow !== undefined, description: workflow?.description ?? "", inputs });
  }
  return listed;
}
