// Simulates the run in which every step passes at its first try, and records the text that each step would be given.
import { briefOf } from "../brief/brief.ts";
import { scopeOf } from "../brief/values.ts";
import { awaitsWhen, declared, kindOf, lineage, parentOf } from "../core/nodes.ts";
import type { Evaluation } from "../core/requests.ts";
import type { StepNode } from "../core/run.ts";
import type { TemplateString, WorkflowStep } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import { explain, WfeError } from "../messages/error.ts";
import { shellWord } from "../messages/text.ts";
import { words } from "../messages/words.ts";
import { mask, secretsIn } from "../secrets/mask.ts";
import { evaluateStep } from "../steps/evaluate.ts";
import type { RunContext } from "../store/context.ts";
import type { UnknownExpressions } from "./count-agent-calls.ts";
import { isAllKnown, isKnown, type KnownValues, withPlaceholderInputs, withPlaceholders } from "./known-values.ts";
import { bindSimulated, nextSimulatedActions, placeholder, submit } from "./simulation.ts";

const resultOf = ({ id }: StepNode): { text: string } => ({ text: placeholder(`steps.${id}.result`) });

/** A `when` that only a real run can evaluate counts as true here, and such a `for_each` list has one item. */
export class HappyPathSimulation implements UnknownExpressions {
  readonly conditions = new Set<StepNode>();
  readonly lists = new Set<StepNode>();
  /** Each step's brief, command line or question. Of a `for_each` step, only one instance has an entry. */
  readonly texts = new Map<StepNode, string>();
  readonly #context: RunContext;
  /** Which inputs are known, for each nested workflow step. The run's own inputs are under the key `undefined`. */
  readonly #inputs = new Map<StepNode | undefined, KnownValues["inputs"]>();

  constructor(context: RunContext, inputs: KnownValues["inputs"]) {
    this.#context = context;
    this.#inputs.set(undefined, inputs);
  }

  async simulate(): Promise<void> {
    const { run } = this.#context;
    for (let before = -1; before < run.seq; ) {
      before = run.seq;
      for (const node of nextSimulatedActions(run).evaluate)
        submit(run, { type: "open", step: node.id, seq: run.seq, opening: await this.#evaluate(node) });
      for (const node of [...run.tally.asking]) {
        await this.#recordText(node);
        submit(run, { type: "answer", step: node.id, approved: true, result: resultOf(node) });
      }
      for (const node of nextSimulatedActions(run).start) {
        submit(run, { type: "start", step: node.id });
        await this.#recordText(node);
        submit(run, { type: "end", serial: run.serial, end: "completed", checked: true, result: resultOf(node) });
      }
    }
  }

  #knownValues(node: StepNode): KnownValues {
    const inputs = this.#inputs.get(parentOf(declared(node))) ?? new Map();
    return { inputs, item: !this.lists.has(declared(node)) };
  }

  #render(node: StepNode, text: TemplateString): Promise<string> {
    return render(withPlaceholders(text, this.#knownValues(node)), scopeOf(this.#context, node));
  }

  #warn({ id }: StepNode, fault: unknown): undefined {
    const cause = typeof fault === "string" ? fault : explain(fault, this.#context.run.language);
    this.#context.warn(words(`Step "${id}" would fail: ${cause}`, `步骤「${id}」将会失败：${cause}`));
  }

  async #evaluate(node: StepNode): Promise<Evaluation> {
    const { step } = node;
    const isCondition = awaitsWhen(node);
    const expression = isCondition ? step.when?.condition : kindOf(node) === "each" ? step.forEach : undefined;
    if (!expression) return step.kind === "workflow" ? this.#evaluateWorkflow(node, step) : { question: "" };
    if (isKnown(expression, this.#knownValues(node))) {
      const evaluation = await evaluateStep(this.#context, node);
      if (!("error" in evaluation)) return evaluation;
      this.#warn(node, evaluation.error);
    }
    (isCondition ? this.conditions : this.lists).add(node);
    return isCondition ? { when: true } : { expansion: { items: [placeholder("item")] } };
  }

  /** Binds the inputs of a nested workflow, with placeholders for the values that are not known. */
  async #evaluateWorkflow(node: StepNode, step: WorkflowStep): Promise<Evaluation> {
    const texts = Object.entries(step.with);
    const knownValues = this.#knownValues(node);
    const { workflow, known } = withPlaceholderInputs(
      step.workflow,
      new Map(texts.map(([name, text]) => [name, isAllKnown(text, knownValues)])),
    );
    this.#inputs.set(node, known);
    try {
      const given = new Map<string, string>();
      for (const [name, text] of texts) given.set(name, await this.#render(node, text));
      const { inputs, cwd } = await bindSimulated(workflow, given, scopeOf(this.#context, node));
      return { expansion: { inputs, workplace: { cwd } } };
    } catch (error) {
      this.#warn(node, error);
      for (const name of known.keys()) known.set(name, false);
      return { expansion: { inputs: Object.fromEntries([...known.keys()].map((name) => [name, placeholder(name)])) } };
    }
  }

  async #textOf(node: StepNode): Promise<string> {
    const { step } = node;
    if (step.kind === "agent") {
      const prompt = withPlaceholders(step.prompt, this.#knownValues(node));
      return (await briefOf(this.#context, node, { ...step, prompt })).text;
    }
    if (step.kind !== "command") return step.kind === "approval" ? this.#render(node, step.question) : "";
    if ("shell" in step.run) return step.run.shell;
    return (await Promise.all(step.run.argv.map((word) => this.#render(node, word)))).map(shellWord).join(" ");
  }

  async #recordText(node: StepNode): Promise<void> {
    if (!lineage(node).every(isShown)) return;
    try {
      this.texts.set(node, mask(await this.#textOf(node), secretsIn(process.env)));
    } catch (error) {
      if (!(error instanceof WfeError)) throw error;
      this.#warn(node, error);
    }
  }
}

/** The instance that a plan shows for a `for_each` step: the first that is not skipped. */
export const exampleOf = (parent: StepNode): StepNode | undefined =>
  parent.children?.nodes.find(({ progress }) => progress.phase !== "skipped");

const isShown = (node: StepNode): boolean => declared(node) === node || exampleOf(declared(node)) === node;
