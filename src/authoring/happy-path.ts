// Takes a rehearsal through the run in which every step passes, and notes what each would be given.
import { briefOf } from "../brief/brief.ts";
import { scopeOf } from "../brief/values.ts";
import { awaitsWhen, declared, kindOf, lineage, parentOf } from "../core/nodes.ts";
import { readyNodes, unevaluatedNodes } from "../core/ready.ts";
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
import { bindInputs } from "../template/inputs.ts";
import type { Doubts } from "./calls.ts";
import { placeholder, simulatedFolder, submit } from "./simulation.ts";
import { isAllKnown, isKnown, type Knowledge, withOpenInputs, withPlaceholders } from "./unknowns.ts";

const resultOf = ({ id }: StepNode): { text: string } => ({ text: placeholder(`steps.${id}.result`) });

/** A condition that is not known counts as true, and a list that is not known has one item. */
export class HappyPath implements Doubts {
  readonly conditions = new Set<StepNode>();
  readonly lists = new Set<StepNode>();
  /** An agent's brief, a command's line or an approval's question. Of a list, only the first item has one. */
  readonly texts = new Map<StepNode, string>();
  readonly #place: RunContext;
  /** By workflow step; the run's own are under `undefined`. */
  readonly #inputs = new Map<StepNode | undefined, Knowledge["inputs"]>();

  constructor(context: RunContext, inputs: Knowledge["inputs"]) {
    this.#place = context;
    this.#inputs.set(undefined, inputs);
  }

  async play(): Promise<void> {
    const { run } = this.#place;
    for (let before = -1; before < run.seq; ) {
      before = run.seq;
      for (const node of [...unevaluatedNodes(run)])
        submit(run, { type: "open", step: node.id, seq: run.seq, opening: await this.#opening(node) });
      for (const node of [...run.tally.asking]) {
        await this.#note(node);
        submit(run, { type: "answer", step: node.id, approved: true, result: resultOf(node) });
      }
      for (const node of [...readyNodes(run)]) {
        submit(run, { type: "start", step: node.id });
        await this.#note(node);
        submit(run, { type: "end", serial: run.serial, end: "completed", checked: true, result: resultOf(node) });
      }
    }
  }

  #knowledge(node: StepNode): Knowledge {
    const inputs = this.#inputs.get(parentOf(declared(node))) ?? new Map();
    return { inputs, item: !this.lists.has(declared(node)) };
  }

  #fill(node: StepNode, text: TemplateString): Promise<string> {
    return render(withPlaceholders(text, this.#knowledge(node)), scopeOf(this.#place, node));
  }

  #warn({ id }: StepNode, fault: unknown): undefined {
    const cause = typeof fault === "string" ? fault : explain(fault, this.#place.run.language);
    this.#place.warn(words(`Step "${id}" would fail: ${cause}`, `步骤「${id}」将会失败：${cause}`));
  }

  async #opening(node: StepNode): Promise<Evaluation> {
    const { step } = node;
    const isCondition = awaitsWhen(node);
    const expression = isCondition ? step.when?.condition : kindOf(node) === "each" ? step.forEach : undefined;
    if (!expression) return step.kind === "workflow" ? this.#enter(node, step) : { question: "" };
    if (isKnown(expression, this.#knowledge(node))) {
      const opening = await evaluateStep(this.#place, node);
      if (!("error" in opening)) return opening;
      this.#warn(node, opening.error);
    }
    (isCondition ? this.conditions : this.lists).add(node);
    return isCondition ? { when: true } : { expansion: { items: [placeholder("item")] } };
  }

  async #enter(node: StepNode, step: WorkflowStep): Promise<Evaluation> {
    const texts = Object.entries(step.with);
    const knowledge = this.#knowledge(node);
    const { workflow, known } = withOpenInputs(
      step.workflow,
      new Map(texts.map(([name, text]) => [name, isAllKnown(text, knowledge)])),
    );
    this.#inputs.set(node, known);
    try {
      const given = new Map<string, string>();
      for (const [name, text] of texts) given.set(name, await this.#fill(node, text));
      const scope = scopeOf(this.#place, node);
      const { inputs } = await bindInputs(workflow, given, scope);
      const cwd = withPlaceholders(workflow.cwd ?? [], { inputs: known, item: false });
      return { expansion: { inputs, workplace: { cwd: await simulatedFolder(cwd, { ...scope, inputs }) } } };
    } catch (error) {
      this.#warn(node, error);
      for (const name of known.keys()) known.set(name, false);
      return { expansion: { inputs: Object.fromEntries([...known.keys()].map((name) => [name, placeholder(name)])) } };
    }
  }

  async #textOf(node: StepNode): Promise<string> {
    const { step } = node;
    if (step.kind === "agent") {
      const prompt = withPlaceholders(step.prompt, this.#knowledge(node));
      return (await briefOf(this.#place, node, { ...step, prompt })).text;
    }
    if (step.kind !== "command") return step.kind === "approval" ? this.#fill(node, step.question) : "";
    if ("shell" in step.run) return step.run.shell;
    return (await Promise.all(step.run.argv.map((word) => this.#fill(node, word)))).map(shellWord).join(" ");
  }

  async #note(node: StepNode): Promise<void> {
    if (!lineage(node).every(isShown)) return;
    try {
      this.texts.set(node, mask(await this.#textOf(node), secretsIn(process.env)));
    } catch (error) {
      if (!(error instanceof WfeError)) throw error;
      this.#warn(node, error);
    }
  }
}

/** The instance that stands for its list: the first that is not skipped. */
export const exampleOf = (parent: StepNode): StepNode | undefined =>
  parent.children?.nodes.find(({ progress }) => progress.phase !== "skipped");

const isShown = (node: StepNode): boolean => declared(node) === node || exampleOf(declared(node)) === node;
