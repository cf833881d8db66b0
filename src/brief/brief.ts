// Builds the brief: all the text that an agent is given for a step. It is the same under every driver.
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
import { workingDirectorySection } from "./working-directory.ts";

export interface Brief {
  text: string;
  /** What `wfe next` prints as `prompt`: the rendered task and, on a repeat, the findings or the error. */
  prompt: string;
  /** The file of the persona that `text` includes. */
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

/** The steps whose results make up a node's result: the node itself or, if it has children, the last of them. */
const resultSources = (node: StepNode): StepNode[] =>
  node.children && node.progress.phase !== "skipped" ? lastChildren(node).flatMap(resultSources) : [node];

function resultSection(context: RunContext, node: StepNode): string {
  const { phase, result = { text: "" } } = node.progress;
  const item = isInstance(node) ? declared(node).progress.expansion?.items?.[node.position] : undefined;
  const title = `### ${node.id}${item === undefined ? "" : ` (${oneLine(JSON.stringify(item), 120)})`}`;
  if (phase === "skipped") return `${title}\n\n${words("(skipped)", "（已跳过）")[context.run.language]}`;
  // Only an agent's data is shown, since a command's data would repeat its output.
  const data = node.step.kind === "agent" ? wholeResult(context.path, result).data : undefined;
  const shownData =
    data === undefined || data === null ? "" : `\n\ndata: ${excerpt(context, { text: JSON.stringify(data) })}`;
  return `${title}\n\n${excerpt(context, result)}${shownData}`;
}

/**
 * The results of the step's dependencies. The first steps of a nested workflow get those of their parent's
 * dependencies.
 */
function dependencySections(context: RunContext, node: StepNode): string[] {
  const dependencies = lineage(node).find((each) => each.dependencies.length > 0)?.dependencies ?? [];
  return dependencies.flatMap((dependency) => {
    const sections = resultSources(dependency).map((source) => resultSection(context, source));
    // The results of a step's instances are shortened together, since there may be a thousand of them.
    return sections.length > 1 ? excerpt(context, { text: sections.join("\n\n") }) : sections;
  });
}

const withHeading = (title: string, sections: string[]): string[] =>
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
    await workingDirectorySection(context, node, step),
    ...persona.sections,
    ...withHeading(say("Task", "任务"), [task]),
    ...withHeading(say("Results of earlier steps", "前序步骤的结果"), dependencySections(context, node)),
    ...withHeading(say("This is a repeat", "这是一次重做"), [...previousSection(context, node), ...notes]),
    `${reportingSection(run, node, step)}\n`,
  ]);
  const secrets = secretsIn(process.env);
  return { text: mask(text, secrets), prompt: mask(paragraphs([task, ...notes]), secrets), personaPath: persona.path };
}
