// All that an agent is told, the same from every driver.
import { declared, isInstance, lastChildren, lineage } from "../core/nodes.ts";
import type { Node } from "../core/run.ts";
import type { AgentStep } from "../core/workflow.ts";
import { oneLine } from "../messages/text.ts";
import { words } from "../messages/words.ts";
import { mask, secretsIn } from "../process/secrets.ts";
import { cwdOf, type Place } from "../store/place.ts";
import { wholeResult } from "../store/results.ts";
import { fill } from "../template/fill.ts";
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
  { run, warn, personaHome }: Place,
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
const sources = (node: Node): Node[] =>
  node.children && node.progress.phase !== "skipped" ? lastChildren(node).flatMap(sources) : [node];

function resultSection(place: Place, node: Node): string {
  const { phase, result = { text: "" } } = node.progress;
  const item = isInstance(node) ? declared(node).progress.expansion?.items?.[node.position] : undefined;
  const title = `### ${node.id}${item === undefined ? "" : ` (${oneLine(JSON.stringify(item), 120)})`}`;
  if (phase === "skipped") return `${title}\n\n${words("(skipped)", "（已跳过）")[place.run.language]}`;
  // A command's data is its output over again.
  const data = node.step.kind === "agent" ? wholeResult(place.path, result).data : undefined;
  const shownData =
    data === undefined || data === null ? "" : `\n\ndata: ${excerpt(place, { text: JSON.stringify(data) })}`;
  return `${title}\n\n${excerpt(place, result)}${shownData}`;
}

/** The first steps of a nested workflow depend on what their parent depends on. */
function dependencySections(place: Place, node: Node): string[] {
  const dependencies = lineage(node).find((each) => each.dependencies.length > 0)?.dependencies ?? [];
  return dependencies.flatMap((dependency) => {
    const sections = sources(dependency).map((source) => resultSection(place, source));
    // A thousand instances' results are shortened as one text.
    return sections.length > 1 ? excerpt(place, { text: sections.join("\n\n") }) : sections;
  });
}

const under = (title: string, sections: string[]): string[] =>
  sections.length > 0 ? [`## ${title}`, ...sections] : [];

const paragraphs = (parts: string[]): string =>
  parts.map((part, at) => (at === parts.length - 1 ? part : `${part}${part.endsWith("\n") ? "\n" : "\n\n"}`)).join("");

export async function briefOf(place: Place, node: Node, step: AgentStep): Promise<Brief> {
  const { run } = place;
  const say = (en: string, zh: string): string => words(en, zh)[run.language];
  const task = await fill(step.prompt, scopeOf(place, node));
  const notes = noteSections(place, node);
  const persona = personaOf(place, step);
  const text = paragraphs([
    await workplaceSection(place, node, step),
    ...persona.sections,
    ...under(say("Task", "任务"), [task]),
    ...under(say("Results of earlier steps", "前序步骤的结果"), dependencySections(place, node)),
    ...under(say("This is a repeat", "这是一次重做"), [...previousSection(place, node), ...notes]),
    `${reportingSection(run, node, step)}\n`,
  ]);
  const secrets = secretsIn(process.env);
  return { text: mask(text, secrets), prompt: mask(paragraphs([task, ...notes]), secrets), personaPath: persona.path };
}
