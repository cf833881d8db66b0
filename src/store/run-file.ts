// The run file: every field that `engine.py` wrote, for people and their scripts, and then the `state` that wfe loads.
import { executionGroups } from "../core/dependency-graph.ts";
import type { Run, SerializedRunState, StepNode } from "../core/run.ts";
import { toState } from "../core/run-state-conversion.ts";
import { statusOf, stepStatusOf } from "../core/run-status.ts";
import { allNodes, isInstance, parentOf } from "../core/step-tree-queries.ts";
import { asWritten, type Expression, type TemplateString } from "../core/workflow.ts";
import { checksum } from "../files/hash.ts";
import { localTime } from "../messages/time.ts";
import { FORMAT, isRecord } from "./format-version.ts";
import type { ByteRange } from "./journal.ts";

/** A longer input is not repeated in every step's prompt. */
const MAX_SHOWN_INPUT = 16_384;

/** The prompt with the inputs and `today` substituted. Other expressions stay as `{{ … }}`. */
function partlyRenderedPrompt(run: Run, node: StepNode, prompt: TemplateString): string {
  const knownValue = ({ path = [] }: Expression): string | undefined => {
    const [name] = path;
    if (name === undefined || path.length > 1 || parentOf(node)) return undefined;
    const value = Object.hasOwn(run.inputs, name) ? run.inputs[name] : name === "today" ? run.today : undefined;
    return value !== undefined && value.length <= MAX_SHOWN_INPUT ? value : undefined;
  };
  return asWritten(prompt.map((part) => (typeof part === "string" ? part : (knownValue(part) ?? part))));
}

function stepView(run: Run, node: StepNode): object {
  const { step, progress } = node;
  const { onFailure } = step;
  const agent = step.kind === "agent" ? step : undefined;
  return {
    agent: agent?.agent ?? "",
    type: agent?.type ?? "",
    prompt: agent && !isInstance(node) ? partlyRenderedPrompt(run, node, agent.prompt) : "",
    depends_on: node.dependencies.map((dependency) => dependency.id),
    status: stepStatusOf(run, node),
    attempts: progress.tries,
    max_attempts: step.maxAttempts,
    on_failure: typeof onFailure === "string" ? onFailure : { goto: onFailure.goto, max_loops: onFailure.maxLoops },
    result: progress.result?.text ?? null,
    started_at: progress.startedAt === undefined ? null : localTime(progress.startedAt),
    completed_at: progress.endedAt === undefined ? null : localTime(progress.endedAt),
  };
}

/** `journal` is the position of the last journal entry that this state includes. */
export function runFileText(run: Run, journal: ByteRange): string {
  const nodes = allNodes(run);
  const view = {
    ...run.adopted,
    template: run.template,
    description: run.workflow.description,
    inputs: run.inputs,
    status: statusOf(run),
    created_at: run.createdAt,
    updated_at: localTime(run.updatedAt),
    execution_groups: executionGroups(run.workflow.steps),
    steps: Object.fromEntries(nodes.map((node) => [node.id, stepView(run, node)])),
    ...Object.fromEntries([...run.loops].map(([id, count]) => [`_loop_${id}`, count])),
    format: FORMAT,
    step_order: nodes.map((node) => node.id),
    cwd: run.cwd ?? null,
    journal,
  };
  const state = JSON.stringify(toState(run));
  const check = checksum(JSON.stringify(view) + state);
  return `${JSON.stringify(view, null, 2).slice(0, -2)},\n  "state": ${state},\n  "check": "${check}"\n}\n`;
}

/** The state saved in a run file, and the position of the last journal entry that it includes. */
export function readSnapshot({ state, check, ...view }: Record<string, unknown>) {
  if (!isRecord(state) || !isRecord(view.journal)) throw new Error('it lacks "state" or "journal"');
  // A wrong checksum means that a value was changed by hand. Whitespace and line ends do not count.
  const edited = check !== checksum(JSON.stringify(view) + JSON.stringify(state));
  return { state: state as unknown as SerializedRunState, journal: view.journal as unknown as ByteRange, edited };
}
