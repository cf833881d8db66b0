// Writes the text of a new template for `wfe new`: a starter, or a copy of another template.
import { dirname, join, relative } from "node:path";
import { pathToFileURL } from "node:url";
import { LIMITS } from "../core/limits.ts";
import type { Language } from "../core/workflow.ts";
import { readText } from "../files/decode.ts";
import { packageFolder } from "../files/paths.ts";
import { words } from "../messages/localization.ts";
import { FaultCollector } from "../yaml/fault-collector.ts";
import type { YamlScalar } from "../yaml/tree.ts";
import { readTemplate } from "./build-workflow.ts";
import { matchingTemplates, stemOf, type TemplateSearchOptions } from "./find.ts";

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

/** The template at `source` with its comments, and with its `name` and relative paths changed to suit `path`. */
export function copiedText(source: string, path: string, search: TemplateSearchOptions): string {
  let text = readText(source, LIMITS.templateBytes).replace(/^# *yaml-language-server:.*\n/, "");
  const written = readTemplate(new FaultCollector(source, text));
  const changes = new Map<YamlScalar, string>(written?.name && [[written.name, stemOf(path)]]);
  for (const { workflow } of written?.steps ?? []) {
    const [inner] = workflow ? matchingTemplates(workflow.text, search, dirname(source)) : [];
    if (workflow && inner?.source === "path") changes.set(workflow, relative(dirname(path), inner.path));
  }
  for (const [{ at, end }, value] of [...changes].sort(([a], [b]) => b.at - a.at)) {
    text = text.slice(0, at) + asYamlScalar(value) + (text[end - 1] === "\n" ? "\n" : "") + text.slice(end);
  }
  return schemaLine() + text;
}
