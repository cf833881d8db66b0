// Loads a template: finds its file, reads it with the templates that it includes, and applies its personas' defaults.
import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { LIMITS } from "../core/limits.ts";
import type { Language, Step, Workflow } from "../core/workflow.ts";
import { readNamedFile } from "../files/decode.ts";
import { packageFolder } from "../files/paths.ts";
import { chooseLanguage, type Localized, words } from "../messages/localization.ts";
import { asWfeError, WfeError } from "../messages/wfe-error.ts";
import { FaultCollector } from "../yaml/fault-collector.ts";
import { SPLIT_ADVICE, TOO_MANY_STEPS } from "../yaml/parse.ts";
import { type LocatedFault, locateFaults, showFault, showFaults } from "../yaml/show-faults.ts";
import type { YamlScalar } from "../yaml/tree.ts";
import { buildWorkflow, readTemplate } from "./build-workflow.ts";
import { findTemplate, matchingTemplates, stemOf, type TemplateSearchOptions, templateNotFound } from "./find.ts";
import type { WrittenStep, WrittenTemplate } from "./key-declarations.ts";
import { withPersonaDefaults } from "./persona-defaults.ts";
import { readPromptFiles } from "./prompt-files.ts";

/** A workflow and its size, which counts all the workflows that it includes. */
interface SizedWorkflow {
  workflow: Workflow;
  steps: number;
  characters: number;
  depth: number;
}

/** One file of a template. `workflow` is set if neither it nor a file that it includes has an error. */
interface TemplateFile {
  faults: FaultCollector;
  written: WrittenTemplate;
  workflow?: Workflow;
}

/** Nested templates are limited in total, since a run file holds a copy for each step that names one. */
const MAX_NESTED_CHARACTERS = 8 * LIMITS.templateBytes;

const identityOf = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);

/** Passes each workflow step's `timeout` down to the steps within it that set none. */
function withTimeouts(workflow: Workflow, inherited?: number): Workflow {
  const steps = workflow.steps.map((step): Step => {
    const timeoutMs = step.timeoutMs ?? inherited;
    if (step.kind !== "workflow")
      return step.kind === "approval" || timeoutMs === step.timeoutMs ? step : { ...step, timeoutMs };
    const { timeoutMs: _, ...rest } = step;
    return { ...rest, workflow: withTimeouts(step.workflow, timeoutMs) };
  });
  return { ...workflow, steps };
}

/** Reads a template and those that it includes, each file once, within the limits of a run. */
class NestedTemplateReader {
  /** Every file that has been read, the outermost first. */
  readonly files: (TemplateFile | { faults: FaultCollector })[] = [];
  /** The text of the outermost template's prompt files. */
  readonly promptTexts: string[] = [];
  readonly #search: TemplateSearchOptions;
  readonly #readFiles = new Map<string, SizedWorkflow | undefined>();

  constructor(search: TemplateSearchOptions) {
    this.#search = search;
  }

  /** Returns undefined if this file or an included one has an error. `outer` lists the files that include this one. */
  async read(text: string, path: string, outer: string[] = []): Promise<SizedWorkflow | undefined> {
    const faults = new FaultCollector(path, text);
    const written = readTemplate(faults);
    const file: TemplateFile | undefined = written && { faults, written };
    this.files.push(file ?? { faults });
    if (!written || !file) return undefined;
    const steps = written.steps ?? [];
    const size = { steps: steps.length, characters: text.length, depth: 0 };
    const firstPastLimit = steps[LIMITS.steps];
    if (firstPastLimit) return faults.error(firstPastLimit.node, TOO_MANY_STEPS, SPLIT_ADVICE);
    const prompts = readPromptFiles(steps, faults);
    this.files.push(...prompts.map((prompt) => ({ faults: prompt })));
    if (outer.length === 0) this.promptTexts.push(...prompts.map((prompt) => prompt.text));
    size.characters += steps.reduce((sum, step: WrittenStep) => sum + (step.promptFaults?.text.length ?? 0), 0);
    const nested = new Map<WrittenStep, Workflow>();
    let areIncludesValid = true;
    for (const step of steps) {
      if (!step.workflow || faults.isFull("error")) continue;
      const inner = await this.#readIncluded(step.workflow, [...outer, identityOf(path)], faults);
      areIncludesValid &&= inner !== undefined;
      if (!inner) continue;
      nested.set(step, inner.workflow);
      Object.assign(step, { outputNames: inner.workflow.outputs && Object.keys(inner.workflow.outputs) });
      size.steps += inner.steps;
      size.characters += inner.characters;
      size.depth = Math.max(size.depth, inner.depth + 1);
      if (size.steps > LIMITS.steps) return faults.error(step.workflow, TOO_MANY_STEPS, SPLIT_ADVICE);
      if (size.characters > MAX_NESTED_CHARACTERS) {
        const what = words(
          "the nested templates together are past the limit of 32 MiB",
          "嵌套的模板合计超过了 32 MiB 的上限",
        );
        return faults.error(step.workflow, what, SPLIT_ADVICE);
      }
    }
    const workflow = buildWorkflow(written, nested, faults);
    const schemas = steps.flatMap((step) => step.output_schema ?? []);
    if (schemas.length > 0) await (await import("./output-schema.ts")).checkOutputSchemas(schemas, faults);
    if (!areIncludesValid || [faults, ...prompts].some(({ errors }) => errors > 0)) return undefined;
    file.workflow = workflow;
    return { workflow, ...size };
  }

  async #readIncluded(ref: YamlScalar, outer: string[], faults: FaultCollector): Promise<SizedWorkflow | undefined> {
    const from = dirname(faults.path);
    const [file] = matchingTemplates(ref.text, this.#search, from);
    let text: string;
    try {
      if (!file) throw templateNotFound(ref.text, this.#search, from);
      text = this.#readFiles.has(identityOf(file.path)) ? "" : readNamedFile(file.path, LIMITS.templateBytes);
    } catch (error) {
      const { what, remedy = what } = asWfeError(error);
      return faults.error(ref, what, remedy);
    }
    const identity = identityOf(file.path);
    if (outer.includes(identity)) {
      const circle = [...outer.slice(outer.indexOf(identity)), identity].map(stemOf).join(" → ");
      return faults.error(
        ref,
        words(`the workflow includes itself: ${circle}`, `工作流包含了它自己：${circle}`),
        words(
          "to repeat work, use for_each or on_failure: { goto: … }",
          "如需重复，请用 for_each 或 on_failure: { goto: … }",
        ),
      );
    }
    if (outer.length + (this.#readFiles.get(identity)?.depth ?? 0) > LIMITS.depth) {
      return faults.error(
        ref,
        words(`workflows are nested past the limit of ${LIMITS.depth}`, `工作流嵌套超过了 ${LIMITS.depth} 层的上限`),
        words("move the inner steps into an outer template", "请把内层步骤移到外层模板中"),
      );
    }
    if (!this.#readFiles.has(identity)) this.#readFiles.set(identity, await this.read(text, file.path, outer));
    return this.#readFiles.get(identity);
  }
}

export interface LoadedTemplate {
  workflow: Workflow;
  /** The file's name without its extension. */
  name: string;
  path: string;
  language: Language;
  warnings: Localized[];
}

/** A step's `type` is no evidence of the language: the bundled personas' folders have Chinese names in English too. */
function languageOf(text: string, path: string, { language, hints = [] }: TemplateSearchOptions): Language {
  const isBundled = path.startsWith(join(packageFolder(), "templates", "en", "/"));
  return chooseLanguage(language, isBundled ? hints : [...hints, text.replace(/\btype"?: *[^\s,}]+/g, "")]);
}

/** Reads `text` as the template at `path`. `workflow` is undefined after an error. `extraCheck` runs on each file. */
export async function examineTemplate(
  text: string,
  path: string,
  search: TemplateSearchOptions,
  extraCheck?: (file: TemplateFile, language: Language) => void,
): Promise<{ workflow: Workflow | undefined; language: Language; faults: LocatedFault[] }> {
  const language = languageOf(text, path, search);
  const reader = new NestedTemplateReader({ ...search, language });
  const read = await reader.read(text, path);
  // A prompt file's text counts as the template's. The language decides which bundled templates are included.
  const hints = [...(search.hints ?? []), ...reader.promptTexts];
  if (languageOf(text, path, { ...search, hints }) !== language)
    return examineTemplate(text, path, { ...search, hints }, extraCheck);
  for (const file of reader.files) if ("written" in file) extraCheck?.(file, language);
  const faults = await locateFaults(reader.files.map((file) => file.faults));
  const isValid = read && faults.every(({ severity }) => severity !== "error");
  return { workflow: isValid ? withTimeouts(read.workflow) : undefined, language, faults };
}

export const hiddenWarning = (hidden: string, path: string): Localized =>
  words(
    `${hidden} is hidden by ${path}. To use the project's template, give its path.`,
    `${hidden} 被 ${path} 遮蔽。若要使用项目中的模板，请直接写它的路径。`,
  );

/** Finds a template by name or path and reads it. Throws `template-invalid` with every fault. */
export async function loadTemplate(ref: string, search: TemplateSearchOptions): Promise<LoadedTemplate> {
  const { path, source, hides } = findTemplate(ref, search);
  const { workflow, language, faults } = await examineTemplate(readNamedFile(path, LIMITS.templateBytes), path, search);
  if (!workflow) throw new WfeError("template-invalid", showFaults(faults));
  const reference = source === "path" ? path : ref;
  const completed = withPersonaDefaults({ ...workflow, reference }, { ...search, language });
  const hidden = hides.map((file) => hiddenWarning(file, path));
  const warnings = [...hidden, ...faults.map(showFault), ...completed.warnings];
  return { workflow: completed.workflow, name: stemOf(path), path, language, warnings };
}
