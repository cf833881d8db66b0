// Checks how a template's steps hang together: dependencies, cycles, gotos, and who may read whom.
import { executionGroups } from "../core/graph.ts";
import { words } from "../messages/words.ts";
import type { Faults } from "../yaml/faults.ts";
import type { WrittenStep } from "./keys.ts";
import type { VariableChecker } from "./variables.ts";

type Steps = ReadonlyMap<string, WrittenStep>;
type Graph = ReadonlyMap<string, string[]>;
type StepRead = { reader: string; read: string };

/** Each step's dependencies that exist. */
function graphOf(steps: Steps, faults: Faults): Graph {
  const graph = new Map<string, string[]>();
  for (const [id, step] of steps) {
    const known = new Set<string>();
    for (const other of step.depends_on ?? []) {
      const { text } = other;
      if (steps.has(text)) known.add(text);
      else {
        const several = text.split(/[,，、\s]+/);
        faults.error(
          other,
          words(`step "${id}" depends on "${text}", which does not exist`, `步骤「${id}」依赖的「${text}」不存在`),
          several.length > 1 && several.every((each) => steps.has(each))
            ? words(`write [${several.join(", ")}]`, `请写成 [${several.join(", ")}]（半角逗号）`)
            : faults.choose(text, steps.keys()),
        );
      }
    }
    graph.set(id, [...known]);
  }
  return graph;
}

/** Every step that has no place in the order depends on another such, so following them must come round. */
function reportCycles(graph: Graph, placed: ReadonlySet<string>, steps: Steps, faults: Faults): void {
  const visited = new Set<string>();
  for (const start of graph.keys()) {
    const trail: string[] = [];
    let id: string | undefined = start;
    for (; id !== undefined && !placed.has(id) && !visited.has(id); id = graph.get(id)?.find((to) => !placed.has(to))) {
      visited.add(id);
      trail.push(id);
    }
    if (id === undefined || !trail.includes(id)) continue;
    const cycle = [...trail.slice(trail.indexOf(id)), id];
    const shown = (cycle.length > 12 ? [...cycle.slice(0, 8), "…", ...cycle.slice(-3)] : cycle).join(" → ");
    const place = steps.get(id)?.depends_on?.find(({ text }) => text === cycle[1]);
    if (!place) continue;
    faults.error(
      place,
      words(`the dependencies form a cycle: ${shown}`, `依赖关系形成了环：${shown}`),
      words(
        "remove one; to send work back, use on_failure: { goto: … }",
        "请去掉一处依赖；如需返工，请用 on_failure: { goto: … }",
      ),
    );
  }
}

/** The questions whose `read` is no ancestor of `reader`. One pass over the graph answers for 32 read steps. */
function notAncestors<Q extends StepRead>(questions: Q[], graph: Graph, order: string[]): Q[] {
  const rank = new Map(order.map((id, at) => [id, at]));
  const rankOf = (id: string): number => rank.get(id) ?? 0;
  const parents = order.map((id) => (graph.get(id) ?? []).map(rankOf));
  const byRead = new Map<number, Q[]>();
  for (const question of questions) {
    if (!rank.has(question.reader) || !rank.has(question.read)) continue;
    const read = rankOf(question.read);
    if (!byRead.get(read)?.push(question)) byRead.set(read, [question]);
  }
  const reads = [...byRead.keys()].sort((a, b) => a - b);
  const wrong: Q[] = [];
  const marks = new Int32Array(order.length);
  for (let from = 0; from < reads.length; from += 32) {
    const batch = reads.slice(from, from + 32);
    const asked = batch.flatMap((read, bit) => (byRead.get(read) ?? []).map((question) => ({ question, bit })));
    const last = asked.reduce((most, { question }) => Math.max(most, rankOf(question.reader)), 0);
    marks.fill(0);
    for (const [bit, read] of batch.entries()) marks[read] = 1 << bit;
    for (let at = batch[0] ?? 0; at <= last; at++) {
      for (const parent of parents[at] ?? []) marks[at] = (marks[at] ?? 0) | (marks[parent] ?? 0);
    }
    for (const { question, bit } of asked) {
      const reached = (marks[rankOf(question.reader)] ?? 0) & (1 << bit);
      if (!reached || question.reader === question.read) wrong.push(question);
    }
  }
  return wrong;
}

function checkGotos(steps: Steps, graph: Graph, order: string[], faults: Faults): void {
  const gotos = [...steps].flatMap(([reader, { on_failure: policy }]) => {
    const target = typeof policy === "object" ? policy.goto : undefined;
    if (!target || target.text === reader) return [];
    if (steps.has(target.text)) return { reader, read: target.text, target };
    const what = words(`goto names "${target.text}", which does not exist`, `goto 指向的「${target.text}」不存在`);
    return faults.error(target, what, faults.choose(target.text, steps.keys())) ?? [];
  });
  for (const { reader, read, target } of notAncestors(gotos, graph, order)) {
    faults.error(
      target,
      words(
        `step "${reader}" cannot go back to "${read}", which it does not depend on`,
        `步骤「${reader}」不依赖「${read}」，无法退回到那里`,
      ),
      words(
        "name this step or one before it, or add to its depends_on",
        "请指向本步骤或它的上游步骤，或补上 depends_on",
      ),
    );
  }
}

export function checkOrder(steps: Steps, readings: VariableChecker["stepReadings"], faults: Faults): void {
  const graph = graphOf(steps, faults);
  const order = executionGroups([...graph].map(([id, dependsOn]) => ({ id, dependsOn }))).flat();
  if (order.length < graph.size) reportCycles(graph, new Set(order), steps, faults);
  // With a dependency misspelt, the step's ancestors are unknown, and its other faults would only be echoes.
  const doubtful = new Set(
    [...steps].flatMap(([id, { depends_on, misread }]) =>
      misread?.includes("depends_on") || depends_on?.some(({ text }) => !steps.has(text)) ? id : [],
    ),
  );
  for (const id of order) if (graph.get(id)?.some((parent) => doubtful.has(parent))) doubtful.add(id);
  const sure = order.filter((id) => !doubtful.has(id));
  checkGotos(steps, graph, sure, faults);
  for (const { reader, read, place } of notAncestors(readings, graph, sure)) {
    faults.error(
      place(),
      words(
        `step "${reader}" reads "${read}", which it does not depend on`,
        `步骤「${reader}」读取了「${read}」，却不依赖它`,
      ),
      reader === read
        ? words(
            "remove it: a repeated step is told its last result anyway",
            "请删除：重做的步骤本来就会得知自己上次的结果",
          )
        : words(`add "${read}" to its depends_on`, `请把「${read}」加入它的 depends_on`),
    );
  }
}
