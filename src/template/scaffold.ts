// Makes the texts of a new template for `wfe new`: a starter, or a copy of another template and its prompt files.
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { LIMITS } from "../core/limits.ts";
import type { Language } from "../core/workflow.ts";
import { readNamedFile } from "../files/decode.ts";
import { expandTilde, packageFolder } from "../files/paths.ts";
import { words } from "../messages/localization.ts";
import { FaultCollector } from "../yaml/fault-collector.ts";
import type { YamlScalar } from "../yaml/tree.ts";
import { readTemplate } from "./build-workflow.ts";
import { matchingTemplates, stemOf, type TemplateSearchOptions } from "./find.ts";
import type { WrittenStep } from "./key-declarations.ts";
import { readPromptFiles } from "./prompt-files.ts";

const STARTER = words(
  `description: Do a task, then have it reviewed
inputs:
  - name: task
    required: true
    description: What to do
steps:
  - id: work
    prompt_template: |
      {{ task }}
    retry: { max_attempts: 2, on_failure: pause }
    # verify: npm test  # The step counts as done only if this passes.
    # protect: [":tests"]  # If the step changes tests, the original ones must pass too.

  - id: review
    depends_on: [work]
    access: read
    prompt_template: |
      Check that this was done, and done well: {{ task }}
      Reject it if not, and say what must change.
    on_failure: { goto: work, max_loops: 2, then: pause }
`,
  `description: 完成任务，再交给复审
inputs:
  - name: task
    required: true
    description: 要做的事
steps:
  - id: work
    prompt_template: |
      {{ task }}
    retry: { max_attempts: 2, on_failure: pause }
    # verify: npm test  # 此命令通过后，步骤才算完成
    # protect: [":tests"]  # 若步骤改动了测试，最初的测试也必须通过

  - id: review
    depends_on: [work]
    access: read
    prompt_template: |
      检查这件事是否已经做好：{{ task }}
      如果没有，请驳回，并写明需要改什么。
    on_failure: { goto: work, max_loops: 2, then: pause }
`,
);

const schemaLine = (): string =>
  `# yaml-language-server: $schema=${pathToFileURL(join(packageFolder(), "dist", "template.schema.json"))}\n`;

const asYamlScalar = (text: string): string =>
  /^[\p{L}.][\p{L}\p{N}_./-]*$/u.test(text) ? text : JSON.stringify(text);

export const starterText = (path: string, language: Language): string =>
  `${schemaLine()}name: ${asYamlScalar(stemOf(path))}\n${STARTER[language]}`;

export const promptsFolderOf = (path: string): string => join(dirname(path), `${stemOf(path)}.prompts`);

export interface NewTemplateFiles {
  text: string;
  /** The text of each prompt file, by its name in the template's `promptsFolderOf`. */
  prompts: Map<string, string>;
}

/** Prompt files from different folders may have the same name, and some file systems ignore its case. */
function freeName(name: string, taken: string[]): string {
  const isTaken = (other: string): boolean => taken.some((each) => each.toLowerCase() === other.toLowerCase());
  let free = name;
  for (let count = 2; isTaken(free); count++) free = `${count}-${name}`;
  return free;
}

/**
 * The template at `source` with its comments, and with its `name` and relative paths changed to suit `path`. Its prompt
 * files are part of it, and so are copied. Nested templates, and prompt files with an absolute path, stay shared.
 */
export function copyOf(source: string, path: string, search: TemplateSearchOptions): NewTemplateFiles {
  let text = readNamedFile(source, LIMITS.templateBytes).replace(/^# *yaml-language-server:.*\n/, "");
  const faults = new FaultCollector(source, text);
  const written = readTemplate(faults);
  const changes = new Map<YamlScalar, string>(written?.name && [[written.name, stemOf(path)]]);
  for (const { workflow } of written?.steps ?? []) {
    const [inner] = workflow ? matchingTemplates(workflow.text, search, dirname(source)) : [];
    if (workflow && inner?.source === "path") changes.set(workflow, relative(dirname(path), inner.path));
  }
  const steps: WrittenStep[] = written?.steps ?? [];
  readPromptFiles(steps, faults);
  const names = new Map<FaultCollector, string>();
  for (const { prompt_file: reference, promptFaults: file } of steps) {
    if (!reference || !file || isAbsolute(expandTilde(reference.text))) continue;
    const name = names.get(file) ?? freeName(basename(file.path), [...names.values()]);
    names.set(file, name);
    changes.set(reference, join(basename(promptsFolderOf(path)), name));
  }
  for (const [{ at, end }, value] of [...changes].sort(([a], [b]) => b.at - a.at)) {
    text = text.slice(0, at) + asYamlScalar(value) + (text[end - 1] === "\n" ? "\n" : "") + text.slice(end);
  }
  return { text: schemaLine() + text, prompts: new Map([...names].map(([file, name]) => [name, file.text])) };
}
