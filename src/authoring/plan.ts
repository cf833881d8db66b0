// What a run would do, and at most cost, worked out without one.

import { creationScope } from "../brief/values.ts";
import { executionGroups } from "../core/graph.ts";
import { LIMITS } from "../core/limits.ts";
import { kindOf } from "../core/nodes.ts";
import type { StepNode } from "../core/run.ts";
import type { Step } from "../core/workflow.ts";
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import type { RunContext } from "../store/context.ts";
import { bindInputs, mustBeGiven } from "../template/inputs.ts";
import { type CallCount, countCalls, type Range } from "./calls.ts";
import { exampleOf, HappyPath } from "./happy-path.ts";
import { plainId, simulatedFolder } from "./simulation.ts";
import { withOpenInputs, withPlaceholders } from "./unknowns.ts";

export interface PlannedStep {
  /** Without the numbers of instances. */
  id: string;
  step: Step;
  /** Its depth in its workflow, from 1, after those of its parents. */
  stage: number[];
  runs: "yes" | "no" | "maybe";
  /** Of a `for_each` step; `null` where the list is not known. */
  items?: number | null;
  calls?: Range;
  /** The brief, the command or the question. */
  text?: string;
}

export interface Plan {
  /** The required inputs that were not given. */
  missing: string[];
  /** Stage by stage, each workflow step followed by its own. */
  steps: PlannedStep[];
  calls: CallCount;
}

async function bind(context: RunContext, given: ReadonlyMap<string, string>): Promise<Map<string, boolean>> {
  const { run } = context;
  const { workflow, known } = withOpenInputs(run.workflow, new Map([...given.keys()].map((name) => [name, true])));
  const { inputs, warnings } = await bindInputs(workflow, given, creationScope(context));
  for (const warning of warnings) context.warn(warning);
  run.inputs = inputs;
  const cwd = withPlaceholders(workflow.cwd ?? [], { inputs: known, item: false });
  run.cwd = await simulatedFolder(cwd, { ...creationScope(context), inputs });
  return known;
}

function* planned(
  nodes: StepNode[],
  parent: Partial<PlannedStep>,
  sight: HappyPath,
  calls: CallCount,
): Generator<PlannedStep> {
  const groups = executionGroups(nodes.map((node) => node.step));
  const stages = new Map(groups.flatMap((ids, at) => ids.map((id) => [id, at + 1] as const)));
  const stageOf = ({ step }: StepNode): number => stages.get(step.id) ?? 0;
  for (const node of nodes.toSorted((a, b) => stageOf(a) - stageOf(b))) {
    const id = plainId(node);
    const isEach = kindOf(node) === "each";
    const shown = isEach ? exampleOf(node) : node;
    const isDoubtful = parent.runs === "maybe" || [node, shown].some((each) => each && sight.conditions.has(each));
    const instances = node.children?.nodes.filter(({ progress }) => progress.phase !== "skipped").length ?? 0;
    const step: PlannedStep = {
      id,
      step: node.step,
      stage: [...(parent.stage ?? []), stageOf(node)],
      runs: !shown || node.progress.phase === "skipped" ? "no" : isDoubtful ? "maybe" : "yes",
      ...(isEach && { items: sight.lists.has(node) ? null : instances }),
      calls: calls.perStep.get(id),
      text: shown && sight.texts.get(shown),
    };
    yield step;
    if (shown?.children) yield* planned(shown.children.nodes, step, sight, calls);
  }
}

/** Plays the rehearsal at `place` to its end. */
export async function planOf(context: RunContext, given: ReadonlyMap<string, string>): Promise<Plan> {
  const { run } = context;
  const sight = new HappyPath(context, await bind(context, given));
  await sight.play();
  if (run.top.unfinished > 0 || [...run.nodes.values()].some(({ progress }) => progress.last?.end === "crashed")) {
    throw new WfeError(
      "limit",
      words(`The run would pass the limit of ${LIMITS.steps} steps.`, `运行将超过 ${LIMITS.steps} 个步骤的上限。`),
      words("Give it a shorter list.", "请缩短列表。"),
    );
  }
  const calls = countCalls(run, sight);
  const missing = run.workflow.inputs.filter((input) => mustBeGiven(input) && !given.has(input.name));
  return { missing: missing.map(({ name }) => name), steps: [...planned(run.top.nodes, {}, sight, calls)], calls };
}
