// What a run would do, and at most cost, worked out without one.
import { executionGroups } from "../core/graph.ts";
import { LIMITS } from "../core/limits.ts";
import { kindOf } from "../core/nodes.ts";
import type { Node } from "../core/run.ts";
import type { Step } from "../core/workflow.ts";
import { creationScope } from "../engine/create.ts";
import { WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import type { Place } from "../store/place.ts";
import { bindInputs, mustBeGiven } from "../template/inputs.ts";
import { type Calls, countCalls, type Range } from "./calls.ts";
import { exampleOf, Foresight } from "./foresee.ts";
import { imaginedFolder, plainId } from "./rehearsal.ts";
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
  calls: Calls;
}

async function bind(place: Place, given: ReadonlyMap<string, string>): Promise<Map<string, boolean>> {
  const { run } = place;
  const { workflow, known } = withOpenInputs(run.workflow, new Map([...given.keys()].map((name) => [name, true])));
  const { inputs, warnings } = await bindInputs(workflow, given, creationScope(place));
  for (const warning of warnings) place.warn(warning);
  run.inputs = inputs;
  const cwd = withPlaceholders(workflow.cwd ?? [], { inputs: known, item: false });
  run.cwd = await imaginedFolder(cwd, { ...creationScope(place), inputs });
  return known;
}

function* planned(nodes: Node[], parent: Partial<PlannedStep>, sight: Foresight, calls: Calls): Generator<PlannedStep> {
  const groups = executionGroups(nodes.map((node) => node.step));
  const stages = new Map(groups.flatMap((ids, at) => ids.map((id) => [id, at + 1] as const)));
  const stageOf = ({ step }: Node): number => stages.get(step.id) ?? 0;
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
export async function planOf(place: Place, given: ReadonlyMap<string, string>): Promise<Plan> {
  const { run } = place;
  const sight = new Foresight(place, await bind(place, given));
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
