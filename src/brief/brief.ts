// All that an agent is told, the same from every driver.
import { declared, isInstance, lastChildren, lineage } from "../core/nodes.ts";
import type { StepNode } from "../core/run.ts";
import type { AgentStep } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import { oneLine } from "../messages/text.ts";
import { words } from "../messages/words.ts";
import { mask, secretsIn } from "../secrets/mask.ts";
import { cwdOf, type RunContext } from "../store/context.ts";
import { wholeResult } from "../store/results.ts";
import { findPersona } from "../template/persona.ts";
import { excerpt } from "./excerpt.ts";
import { noteSections, previousSection } from "./repeat.ts";
import { reportingSection } from "./reporting.ts";
import { scopeOf } from "./values.ts";
import { workplaceSection } from "./workplace.ts";

export interface Brief {
  text: string;
  /** The rendered prompt, on a repeat followed by the findings or the error: what `next` gives. */
  prompt: string;
  /** The file of the persona that the text holds. */
  personaPath?: string;
}

function personaOf(
  { run, warn, personaHome }: RunContext,
  { agent, type }: AgentStep,
): { sections: string[]; path?: string } {
  if (!agent) return { sections: [] };
  const persona = findPersona(
    { agent, type },
    { home: personaHome ?? run.home, cwd: run.startedIn ?? cwdOf(run), language: run.language },
  );
  const greeting = words(`You are ${agent}.`, `你是 ${agent}。`)[run.language];
  if ("text" in persona) return { sections: [greeting, persona.text], path: persona.path };
  const tried = persona.tried.map((path) => `\n  ${path}`).join("");
  warn(
    words(
      `No persona for "${agent}"; the step runs without one. Tried:${tried}`,
      `未找到「${agent}」的角色文件，该步骤将不带角色运行。已查找：${tried}`,
    ),
  );
  return { sections: [greeting] };
}

/** The steps whose results make up the node's: itself, or for a parent its last children. */
const sources = (node: StepNode): StepNode[] =>
  node.children && node.progress.phase !== "skipped" ? lastChildren(node).flatMap(sources) : [node];

function resultSection(context: RunContext, node: StepNode): string {
  const { phase, result = { text: "" } } = node.progress;
  const item = isInstance(node) ? declared(node).progress.expansion?.items?.[node.position] : undefined;
  const title = `### ${node.id}${item === undefined ? "" : ` (${oneLine(JSON.stringify(item), 120)})`}`;
  if (phase === "skipped") return `${title}\n\n${words("(skipped)", "（已跳过）")[context.run.language]}`;
  // A command's data is its output over again.
  const data = node.step.kind === "agent" ? wholeResult(context.path, result).data : undefined;
  const shownData =
    data === undefined || data === null ? "" : `\n\ndata: ${excerpt(context, { text: JSON.stringify(data) })}`;
  return `${title}\n\n${excerpt(context, result)}${shownData}`;
}

/** The first steps of a nested workflow depend on what their parent depends on. */
function dependencySections(context: RunContext, node: StepNode): string[] {
  const dependencies = lineage(node).find((each) => each.dependencies.length > 0)?.dependencies ?? [];
  return dependencies.flatMap((dependency) => {
    const sections = sources(dependency).map((source) => resultSection(context, source));
    // A thousand instances' results are shortened as one text.
    return sections.length > 1 ? excerpt(context, { text: sections.join("\n\n") }) : sections;
  });
}

const under = (title: string, sections: string[]): string[] =>
  sections.length > 0 ? [`## ${title}`, ...sections] : [];

const paragraphs = (parts: string[]): string =>
  parts.map((part, at) => (at === parts.length - 1 ? part : `${part}${part.endsWith("\n") ? "\n" : "\n\n"}`)).join("");

export async function briefOf(context: RunContext, node: StepNode, step: AgentStep): Promise<Brief> {
  const { run } = context;
  const say = (en: string, zh: string): string => words(en, zh)[run.language];
  const task = await render(step.prompt, scopeOf(context, node));
  const notes = noteSections(context, node);
  const persona = personaOf(context, step);
  const text = paragraphs([
    await workplaceSection(context, node, step),
    ...persona.sections,
    ...under(say("Task", "任务"), [task]),
    ...under(say("Results of earlier steps", "前序步骤的结果"), dependencySections(context, node)),
    ...under(say("This is a repeat", "这是一次重做"), [...previousSection(context, node), ...notes]),
    `${reportingSection(run, node, step)}\n`,
  ]);
  const secrets = secretsIn(process.env);
  return { text: mask(text, secrets), prompt: mask(paragraphs([task, ...notes]), secrets), personaPath: persona.path };
}
