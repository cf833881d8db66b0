import { join } from "node:path";
import { LIMITS } from "../core/limits.ts";
import type { Language, Workflow } from "../core/workflow.ts";
import { readText } from "../files/decode.ts";
import { packageFolder } from "../files/places.ts";
import { WfeError } from "../messages/error.ts";
import { chooseLanguage, type Localized, words } from "../messages/words.ts";
import { type Fault, locate, showFault, showFaults } from "../yaml/show-faults.ts";
import { findTemplate, stemOf, type TemplateSearch } from "./find.ts";
import { Nesting, withTimeouts } from "./nesting.ts";
import { withPersonaDefaults } from "./persona-defaults.ts";

export interface LoadedTemplate {
  workflow: Workflow;
  /** The file's stem. */
  name: string;
  path: string;
  language: Language;
  warnings: Localized[];
}

/** Looks further into each file that was read, and adds to its faults. */
type Inspect = (file: Nesting["files"][number], language: Language) => void;

/** The bundled personas' folders have Chinese names in both languages, so a step's `type` tells nothing. */
function languageOf(text: string, path: string, { language, hints = [] }: TemplateSearch): Language {
  const isBundled = path.startsWith(join(packageFolder(), "templates", "en", "/"));
  return chooseLanguage(language, isBundled ? hints : [...hints, text.replace(/\btype"?: *[^\s,}]+/g, "")]);
}

/**
 * Reads a template's text as if it stood at `path`, and gives its faults as data. There is a workflow unless one of
 * them is an error.
 */
export async function examineTemplate(
  text: string,
  path: string,
  where: TemplateSearch,
  inspect?: Inspect,
): Promise<{ workflow: Workflow | undefined; language: Language; faults: Fault[] }> {
  const language = languageOf(text, path, where);
  const nesting = new Nesting({ ...where, language });
  const read = await nesting.read(text, path);
  for (const file of nesting.files) inspect?.(file, language);
  const faults = await locate(nesting.files.map((file) => file.faults));
  const isSound = read && faults.every(({ severity }) => severity !== "error");
  return { workflow: isSound ? withTimeouts(read.workflow) : undefined, language, faults };
}

export const hiddenWarning = (hidden: string, path: string): Localized =>
  words(
    `${hidden} is hidden by ${path}. To use the project's template, give its path.`,
    `${hidden} 被 ${path} 遮蔽。若要使用项目中的模板，请直接写它的路径。`,
  );

/** Finds a template by name or path and reads it. Throws `template-invalid` with every fault. */
export async function loadTemplate(ref: string, where: TemplateSearch): Promise<LoadedTemplate> {
  const { path, source, hides } = findTemplate(ref, where);
  const { workflow, language, faults } = await examineTemplate(readText(path, LIMITS.templateBytes), path, where);
  if (!workflow) throw new WfeError("template-invalid", showFaults(faults));
  const reference = source === "path" ? path : ref;
  const completed = withPersonaDefaults({ ...workflow, reference }, { ...where, language });
  const hidden = hides.map((file) => hiddenWarning(file, path));
  const warnings = [...hidden, ...faults.map(showFault), ...completed.warnings];
  return { workflow: completed.workflow, name: stemOf(path), path, language, warnings };
}
