// Loads a template: finds its file, reads it with the templates that it includes, and applies its personas' defaults.
import { join } from "node:path";
import { LIMITS } from "../core/limits.ts";
import type { Language, Workflow } from "../core/workflow.ts";
import { readText } from "../files/decode.ts";
import { packageFolder } from "../files/places.ts";
import { WfeError } from "../messages/error.ts";
import { chooseLanguage, type Localized, words } from "../messages/words.ts";
import { type Fault, locate, showFault, showFaults } from "../yaml/show-faults.ts";
import { findTemplate, stemOf, type TemplateSearch } from "./find.ts";
import { NestedTemplateReader, withTimeouts } from "./nested-templates.ts";
import { withPersonaDefaults } from "./persona-defaults.ts";

export interface LoadedTemplate {
  workflow: Workflow;
  /** The file's name without its extension. */
  name: string;
  path: string;
  language: Language;
  warnings: Localized[];
}

/** An extra check that runs on each template file that was read, and may add to that file's faults. */
type TemplateFileCheck = (file: NestedTemplateReader["files"][number], language: Language) => void;

/**
 * Chooses a run's language. Each step's `type` is left out of the evidence, because the bundled personas' folders have
 * Chinese names in both languages.
 */
function languageOf(text: string, path: string, { language, hints = [] }: TemplateSearch): Language {
  const isBundled = path.startsWith(join(packageFolder(), "templates", "en", "/"));
  return chooseLanguage(language, isBundled ? hints : [...hints, text.replace(/\btype"?: *[^\s,}]+/g, "")]);
}

/**
 * Reads a template's text as if it were the file at `path`, and returns its faults instead of throwing them. `workflow`
 * is undefined if any fault is an error.
 */
export async function examineTemplate(
  text: string,
  path: string,
  search: TemplateSearch,
  extraCheck?: TemplateFileCheck,
): Promise<{ workflow: Workflow | undefined; language: Language; faults: Fault[] }> {
  const language = languageOf(text, path, search);
  const reader = new NestedTemplateReader({ ...search, language });
  const read = await reader.read(text, path);
  for (const file of reader.files) extraCheck?.(file, language);
  const faults = await locate(reader.files.map((file) => file.faults));
  const isValid = read && faults.every(({ severity }) => severity !== "error");
  return { workflow: isValid ? withTimeouts(read.workflow) : undefined, language, faults };
}

export const hiddenWarning = (hidden: string, path: string): Localized =>
  words(
    `${hidden} is hidden by ${path}. To use the project's template, give its path.`,
    `${hidden} 被 ${path} 遮蔽。若要使用项目中的模板，请直接写它的路径。`,
  );

/** Finds a template by name or path and reads it. Throws `template-invalid` with every fault. */
export async function loadTemplate(ref: string, search: TemplateSearch): Promise<LoadedTemplate> {
  const { path, source, hides } = findTemplate(ref, search);
  const { workflow, language, faults } = await examineTemplate(readText(path, LIMITS.templateBytes), path, search);
  if (!workflow) throw new WfeError("template-invalid", showFaults(faults));
  const reference = source === "path" ? path : ref;
  const completed = withPersonaDefaults({ ...workflow, reference }, { ...search, language });
  const hidden = hides.map((file) => hiddenWarning(file, path));
  const warnings = [...hidden, ...faults.map(showFault), ...completed.warnings];
  return { workflow: completed.workflow, name: stemOf(path), path, language, warnings };
}
