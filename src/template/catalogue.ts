import { LIMITS } from "../core/limits.ts";
import { asWritten } from "../core/step.ts";
import { readText } from "../files/decode.ts";
import { listTemplates, type TemplateFile, type TemplateSearch } from "./find.ts";
import { examineTemplate } from "./load.ts";

/** Ready to be printed as JSON. One that is not `valid` has no description and no inputs. */
export interface ListedTemplate extends TemplateFile {
  hidden: boolean;
  valid: boolean;
  description: string;
  /** `required`: a run cannot start without it, so never where there is a default. */
  inputs: { name: string; required: boolean; default?: string; description?: string; choices?: string[] }[];
}

type Description = Pick<ListedTemplate, "valid" | "description" | "inputs">;

const INVALID: Description = { valid: false, description: "", inputs: [] };

/** A server lists them again and again. Only those that call no other template are known by their own text. */
const described = new Map<string, { text: string; description: Description }>();

async function describe(path: string, where: TemplateSearch): Promise<Description> {
  let text: string;
  try {
    text = readText(path, LIMITS.templateBytes);
  } catch {
    return INVALID;
  }
  const known = described.get(path);
  if (known?.text === text) return known.description;
  const { workflow } = await examineTemplate(text, path, where);
  if (!workflow) return INVALID;
  const inputs = workflow.inputs.map(({ default: preset, ...input }) =>
    preset ? { ...input, required: false, default: asWritten(preset) } : input,
  );
  const description = { valid: true, description: workflow.description, inputs };
  if (workflow.steps.every(({ kind }) => kind !== "workflow")) described.set(path, { text, description });
  return description;
}

/** Every template with what it does and takes. A faulty one is marked, and hides no other from the list. */
export async function describeTemplates(where: TemplateSearch): Promise<ListedTemplate[]> {
  const listed: ListedTemplate[] = [];
  for (const file of listTemplates(where)) listed.push({ ...file, ...(await describe(file.path, where)) });
  return listed;
}
