// Simulates the run in which every step passes at its first try, and records the text that each step would be given.
import { briefOf } from "../brief/brief.ts";
import { creationScope, scopeOf } from "../brief/step-scope.ts";
import { EMPTY_RESULT } from "../core/attempt-result.ts";
import { finishWhenOf, outputsOf, untilOf } from "../core/conclusions.ts";
import { commandText, recheckedStepOf } from "../core/known-commands.ts";
import { mayConclude, outputsNode } from "../core/ready-steps.ts";
import type { Evaluation } from "../core/requests.ts";
import { oweIfCleanUp } from "../core/reset-steps.ts";
import type { StepNode } from "../core/run.ts";
import {
  awaitsWhen,
  awaitsWrites,
  declaringNode,
  isInstance,
  kindOf,
  lineage,
  parentOf,
  sibling,
} from "../core/step-tree-queries.ts";
import {
  type AgentStep,
  type ApprovalStep,
  type CommandLine,
  type Expression,
  gotoOf,
  type TemplateString,
  type Workflow,
  type WorkflowStep,
} from "../core/workflow.ts";
import { isConditionTrue, render } from "../expressions/render.ts";
import { renderPatterns } from "../expressions/render-patterns.ts";
import { withAlteredSecrets } from "../expressions/scope.ts";
import { shellWord } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { explain, WfeError } from "../messages/wfe-error.ts";
import { mask, secretsIn } from "../secrets/mask.ts";
import { evaluateStep } from "../steps/evaluate-before-start.ts";
import type { RunContext } from "../store/run-context.ts";
import {
  isAllKnown,
  isKnown,
  type KnownVariableFlags,
  pathsIn,
  withPlaceholderInputs,
  withPlaceholders,
} from "./known-values.ts";
import { bindSimulated, isSkipped, nextSimulatedActions, placeholder, submit } from "./simulation.ts";
import type { RuntimeDependentSteps } from "./uncertain-steps.ts";

const masked = (text: string): string => mask(text, secretsIn(process.env));

/** An `until` that reads only known values is tried with this many rounds at most. Beyond that, it counts as unknown. */
const MAX_TRIED_ROUNDS = 1000;

const shownCommand = async (line: CommandLine, rendered: (word: TemplateString) => Promise<string>): Promise<string> =>
  "shell" in line ? line.shell : (await Promise.all(line.argv.map(rendered))).map(shellWord).join(" ");

const readsRound = (condition: Expression): boolean => pathsIn(condition)?.some(([name]) => name === "round") ?? false;

const resultOf = ({ id }: StepNode): { text: string } => ({ text: placeholder(`steps.${id}.result`) });

/**
 * A `when` that only a real run can evaluate counts as true here, and such a `for_each` list has one item. No agent
 * asks a question, and an approval gets its first choice. Each step has one round, and no workflow ends early.
 */
export class HappyPathSimulation implements RuntimeDependentSteps {
  readonly conditions = new Set<StepNode>();
  readonly lists = new Set<StepNode>();
  readonly earlyEnds = new Set<StepNode>();
  readonly fixedRounds = new Map<StepNode, number>();
  readonly cutShort = new Set<StepNode>();
  /** The `outputs` of each nested workflow step. The run's own are under the key `undefined`. */
  readonly outputs = new Map<StepNode | undefined, Record<string, string>>();
  /** Each step's brief, command line or question. Of a `for_each` step, only one instance is sure to have an entry. */
  readonly texts = new Map<StepNode, string>();
  readonly choices = new Map<StepNode, string[]>();
  /** The `protect` of each step whose `verify` is not blank. */
  readonly protects = new Map<StepNode, string[]>();
  /** The commit steps that repeat a `verify` which is not blank. */
  readonly rechecks = new Set<StepNode>();
  readonly #context: RunContext;
  /** Which inputs are known, for each nested workflow step. The run's own inputs are under the key `undefined`. */
  readonly #inputs = new Map<StepNode | undefined, KnownVariableFlags["inputs"]>();

  constructor(context: RunContext, inputs: KnownVariableFlags["inputs"]) {
    this.#context = context;
    this.#inputs.set(undefined, inputs);
  }

  async simulate(): Promise<void> {
    const { run } = this.#context;
    this.#oweGotoTargets(run.top.nodes);
    for (let before = -1; before < run.seq; ) {
      before = run.seq;
      for (const node of nextSimulatedActions(run).evaluate) {
        submit(run, { type: "open", step: node.id, seq: run.seq, opening: await this.#evaluate(node) });
        if (kindOf(node) === "workflow" && node.progress.phase === "expanded")
          this.#oweGotoTargets(node.children?.nodes ?? []);
      }
      for (const node of [...run.tally.asking]) {
        const choice = this.choices.get(node)?.[0];
        submit(run, {
          type: "answer",
          step: node.id,
          approved: true,
          result: choice ? { text: choice } : resultOf(node),
        });
      }
      for (const node of nextSimulatedActions(run).start) {
        submit(run, { type: "start", step: node.id });
        await this.#recordText(node);
        submit(run, { type: "end", serial: run.serial, end: "completed", checked: true, result: resultOf(node) });
      }
    }
  }

  /** A clean-up that a goto names runs then, even if its work never began. So it must not be skipped here. */
  #oweGotoTargets(nodes: StepNode[]): void {
    const { run } = this.#context;
    for (const node of nodes) oweIfCleanUp(run, sibling(run, node, gotoOf(node.step)?.goto ?? ""));
  }

  #knownValues(node: StepNode): KnownVariableFlags {
    const parent = parentOf(declaringNode(node));
    const inputs = this.#inputs.get(parent) ?? new Map();
    const values = parent ? parent.progress.expansion?.inputs : this.#context.run.inputs;
    return { inputs, values, item: !this.lists.has(declaringNode(node)) };
  }

  #render(node: StepNode, text: TemplateString): Promise<string> {
    const scope = withAlteredSecrets("mask", scopeOf(this.#context, node));
    return render(withPlaceholders(text, this.#knownValues(node)), scope);
  }

  async #patterns(node: StepNode, entries: TemplateString[]): Promise<string[]> {
    const texts = entries.map((entry) => withPlaceholders(entry, this.#knownValues(node)));
    const patterns = await renderPatterns(texts, scopeOf(this.#context, node));
    return patterns.map(masked);
  }

  /** The template's `setup`, as a command line. */
  async setup(): Promise<string | undefined> {
    const { run } = this.#context;
    const knownValues = { inputs: this.#inputs.get(undefined) ?? new Map(), item: false };
    const scope = { ...creationScope(this.#context), inputs: run.inputs };
    const rendered = (word: TemplateString) => render(withPlaceholders(word, knownValues), scope);
    return run.workflow.setup && masked(await shownCommand(run.workflow.setup, rendered));
  }

  #warn({ id }: StepNode, fault: unknown): undefined {
    const cause = typeof fault === "string" ? fault : explain(fault, this.#context.run.language);
    this.#context.warn(words(`Step "${id}" would fail: ${cause}`, `步骤「${id}」将会失败：${cause}`));
  }

  async #evaluate(node: StepNode): Promise<Evaluation> {
    const [{ step }, { run }] = [node, this.#context];
    if (outputsNode(run) === node) {
      await this.#recordOutputs(undefined, run.workflow.outputs, node);
      return { outputs: EMPTY_RESULT };
    }
    if (mayConclude(node)) {
      await this.#recordOutputs(node, outputsOf(node), node.children?.nodes[0]);
      await this.#recordRounds(node);
      await this.#recordEarlyEnd(node);
      return { conclusion: {} };
    }
    const isCondition = awaitsWhen(node);
    if (!isCondition && awaitsWrites(node)) {
      const writes = await this.#patterns(node, step.writes ?? []).catch((error) => this.#warn(node, error));
      return { writes: writes ?? [placeholder("writes")] };
    }
    const expression = isCondition ? step.when?.condition : kindOf(node) === "each" ? step.forEach : undefined;
    if (!expression && step.kind === "approval") return this.#evaluateApproval(node, step);
    if (!expression) return step.kind === "workflow" ? this.#evaluateWorkflow(node, step) : {};
    if (isKnown(expression, this.#knownValues(node))) {
      const evaluation = await evaluateStep(this.#context, node);
      if (!("error" in evaluation)) return evaluation;
      this.#warn(node, evaluation.error);
    }
    (isCondition ? this.conditions : this.lists).add(node);
    return isCondition ? { when: true } : { expansion: { items: [placeholder("item")] } };
  }

  /** `inner` is any step of the workflow that has the outputs. */
  async #recordOutputs(owner: StepNode | undefined, outputs: Workflow["outputs"], inner?: StepNode): Promise<void> {
    if (!outputs || !inner || (owner && !lineage(owner).every(isShown))) return;
    const entries: [string, string][] = [];
    for (const [name, text] of Object.entries(outputs)) {
      const value = await this.#render(inner, text).catch((error) => {
        const cause = explain(error, this.#context.run.language);
        this.#context.warn(words(`The output "${name}" would fail: ${cause}`, `输出「${name}」将会失败：${cause}`));
      });
      entries.push([name, masked(value ?? placeholder(name))]);
    }
    this.outputs.set(owner, Object.fromEntries(entries));
  }

  /** The value of an `until` or `finish_when` in this round. Undefined if only a real run can tell. */
  async #holds(node: StepNode, condition: Expression, round: number): Promise<boolean | undefined> {
    if (!isKnown(condition, { ...this.#knownValues(node), isAfterWork: true })) return undefined;
    const scope = { ...scopeOf(this.#context, node), round };
    return isConditionTrue(condition, scope).catch((error) => this.#warn(node, error));
  }

  async #recordRounds(node: StepNode): Promise<void> {
    const until = untilOf(node);
    if (!until) return;
    for (let round = 1; round <= Math.min(until.maxRounds, MAX_TRIED_ROUNDS); round++) {
      const holds = await this.#holds(node, until.condition, round);
      if (holds === undefined) break;
      if (holds || round === until.maxRounds) this.fixedRounds.set(node, round);
      if (holds) return;
    }
    if (this.fixedRounds.has(node)) {
      const never = words(`its "until" is false in each of its rounds`, "它的「until」在每一轮都不成立");
      this.#warn(node, never[this.#context.run.language]);
    }
    if (this.fixedRounds.has(node) || readsRound(until.condition)) this.cutShort.add(node);
  }

  async #recordEarlyEnd(node: StepNode): Promise<void> {
    const condition = finishWhenOf(node);
    if (!condition) return;
    const holds = readsRound(condition) ? undefined : await this.#holds(node, condition, 1);
    if (holds !== false) this.earlyEnds.add(node);
    if (holds || readsRound(condition)) this.cutShort.add(node);
  }

  async #evaluateApproval(node: StepNode, step: ApprovalStep): Promise<Evaluation> {
    try {
      const texts = await Promise.all([step.question, ...(step.choices ?? [])].map((text) => this.#render(node, text)));
      const [question = "", ...rendered] = texts.map(masked);
      const choices = [...new Set(rendered.map((choice) => choice.trim()))].filter(Boolean);
      this.texts.set(node, question);
      if (choices.length > 0) this.choices.set(node, choices);
      return { question, choices: this.choices.get(node) };
    } catch (error) {
      if (!(error instanceof WfeError)) throw error;
      if (lineage(node).every(isShown)) this.#warn(node, error);
      return { question: "" };
    }
  }

  /** Binds the inputs of a nested workflow, with placeholders for the values that are not known. */
  async #evaluateWorkflow(node: StepNode, step: WorkflowStep): Promise<Evaluation> {
    const texts = Object.entries(step.with);
    const knownValues = this.#knownValues(node);
    const passed = new Map(texts.map(([name, text]) => [name, isAllKnown(text, knownValues)]));
    const { workflow, known } = withPlaceholderInputs(step.workflow, passed);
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
    return step.kind === "command" ? shownCommand(step.run, (word) => this.#render(node, word)) : "";
  }

  /** Records the checks of this step that may be referred to a person. */
  async #recordChecks(node: StepNode, step: AgentStep): Promise<void> {
    const { verify, protect = [] } = step;
    const argv =
      verify && "argv" in verify ? await Promise.all(verify.argv.map((word) => this.#render(node, word))) : [];
    if (!verify || ("argv" in verify && !commandText(argv))) return;
    this.protects.set(node, await this.#patterns(node, protect));
    const [rechecked, parent] = [recheckedStepOf(step), parentOf(declaringNode(node))];
    const isTarget = (other: StepNode) => other.step.id === rechecked && parentOf(declaringNode(other)) === parent;
    if (rechecked !== undefined && [...this.protects.keys()].some(isTarget)) this.rechecks.add(node);
  }

  async #recordText(node: StepNode): Promise<void> {
    if (!lineage(node).every(isShown)) return;
    try {
      this.texts.set(node, masked(await this.#textOf(node)));
      if (node.step.kind === "agent") await this.#recordChecks(node, node.step);
    } catch (error) {
      if (!(error instanceof WfeError)) throw error;
      this.#warn(node, error);
    }
  }
}

/** The instance that a plan shows for a `for_each` step: the first that is not skipped. */
export const exampleOf = (parent: StepNode): StepNode | undefined =>
  parent.children?.nodes.find((instance) => !isSkipped(instance));

const isShown = (node: StepNode): boolean => !isInstance(node) || exampleOf(declaringNode(node)) === node;
