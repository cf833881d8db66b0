// A workflow's graph for other programs: as Mermaid, and as JSON.
import { gotoOf, type Language, type Step, type Workflow } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import {
  boundsLabels,
  choiceLabels,
  conditionLabels,
  finalActionOf,
  kindLabelOf,
  writtenBounds,
  writtenChoices,
} from "./step-labels.ts";

const SHAPES = { agent: ["(", ")"], command: ["[", "]"], approval: ["{{", "}}"] };

/** Mermaid reads HTML, Markdown and formulas in a label, so all punctuation that could start one becomes a code. */
const escaped = (text: string): string =>
  oneLine(text).replace(/[^\p{L}\p{N} ,./=?!-]/gu, (character) => `#${character.codePointAt(0)};`);

/** Mermaid's nodes are named by position, because a step's id may be any text, even the keyword `end`. */
function linesOf(steps: Step[], prefix: string, language: Language): string[] {
  const names = new Map(steps.map(({ id }, at) => [id, `${prefix}${at + 1}`]));
  const nodes = steps.flatMap((step) => {
    const name = names.get(step.id) ?? "";
    const labels = [
      ...conditionLabels(step, language),
      ...choiceLabels(writtenChoices(step), language),
      ...boundsLabels(writtenBounds(step), language),
    ];
    const parts = [step.id, kindLabelOf(step, language), ...labels].map(escaped);
    if (step.kind !== "workflow") return name + SHAPES[step.kind].join(`"${parts.join("<br/>")}"`);
    const inner = linesOf(step.workflow.steps, `${name}_`, language);
    return [`subgraph ${name} ["${parts.join(" · ")}"]`, ...inner, "end"];
  });
  const edges = steps.flatMap((step) => {
    const [name, goto] = [names.get(step.id), gotoOf(step)];
    return [
      ...[...new Set(step.dependsOn)].map((id) => `${names.get(id)} --> ${name}`),
      ...(goto ? [`${name} -. "↩ ×${goto.maxLoops}" .-> ${names.get(goto.goto)}`] : []),
    ];
  });
  return [...nodes, ...edges].map((line) => `  ${line}`);
}

export const mermaidOf = ({ steps }: Workflow, language: Language): string =>
  ["flowchart TD", ...linesOf(steps, "s", language)].join("\n");

/** Each step, followed by its nested steps. All ids are full paths, as in `parent/child`. */
export function stepsJson(steps: Step[], parent?: string): object[] {
  const fullId = (id: string): string => (parent === undefined ? id : `${parent}/${id}`);
  return steps.flatMap((step) => {
    const goto = gotoOf(step);
    const own = {
      id: fullId(step.id),
      kind: step.kind,
      parent,
      depends_on: step.dependsOn.map(fullId),
      when: step.when?.condition.source,
      for_each: step.forEach?.source,
      choices: writtenChoices(step),
      ...writtenBounds(step),
      max_attempts: step.maxAttempts,
      ...(goto && { goto: fullId(goto.goto), max_loops: goto.maxLoops }),
      on_failure: finalActionOf(step),
    };
    return step.kind === "workflow" ? [own, ...stepsJson(step.workflow.steps, own.id)] : [own];
  });
}
