// Plays one case of a test file through the real core and the real expressions.
import { creationScope, scopeOf } from "../brief/values.ts";
import type { AttemptResult, AttemptStatus } from "../core/attempt-result.ts";
import { inFileOrder } from "../core/nodes.ts";
import { readyNodes, unevaluatedNodes } from "../core/ready.ts";
import type { RunRequest } from "../core/requests.ts";
import type { StepNode } from "../core/run.ts";
import type { Step, TemplateString } from "../core/workflow.ts";
import { render } from "../expressions/render.ts";
import type { Scope } from "../expressions/scope.ts";
import { explain, WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import { parseJson, schemaFault } from "../steps/data.ts";
import { evaluateStep } from "../steps/evaluate.ts";
import type { RunContext } from "../store/context.ts";
import { bindInputs } from "../template/inputs.ts";
import { branchTaken } from "./branches.ts";
import { placeholder, plainId, simulatedFolder, submit } from "./simulation.ts";
import type { Case, Turn } from "./test-file.ts";

/** A template may allow a billion tries, and a script whose last turn fails would use them all. */
const MAX_ATTEMPTS = 100_000;

/** Every text that an attempt renders. */
function textsOf(step: Step): TemplateString[] {
  const line = step.kind === "command" ? step.run : step.kind === "agent" ? step.verify : undefined;
  const own = step.kind === "agent" ? [step.prompt, ...(step.allow ?? []), ...(step.dirs ?? [])] : [];
  return [...own, ...(line && "argv" in line ? line.argv : []), ...Object.values(step.env ?? {})];
}

export class Play {
  /** Every attempt of an agent, command or approval step. */
  readonly path: { id: string; end: AttemptStatus }[] = [];
  readonly branches = new Set<string>();
  /** The keys of the script that no step has used. */
  readonly unused: Set<string>;
  readonly #place: RunContext;
  readonly #case: Case;
  readonly #played = new Map<string, number>();

  constructor(context: RunContext, played: Case) {
    this.#place = context;
    this.#case = played;
    this.unused = new Set(played.script.keys());
  }

  /** All steps that are ready start together, and end in the order of the file. Throws where the case is at fault. */
  async toEnd(): Promise<void> {
    const { run } = this.#place;
    const scope = this.#withoutFiles({ ...creationScope(this.#place), inputs: {} });
    run.inputs = (await bindInputs(run.workflow, this.#case.inputs, scope)).inputs;
    run.cwd = await simulatedFolder(run.workflow.cwd ?? [], { ...scope, inputs: run.inputs });
    for (let before = -1; before < run.seq; ) {
      before = run.seq;
      for (const node of [...unevaluatedNodes(run)]) {
        const opening = await evaluateStep(this.#place, node, this.#scopeOf(node));
        this.#submit({ type: "open", step: node.id, seq: run.seq, opening });
      }
      if (before === run.seq) await this.#wave();
      if (run.serial <= MAX_ATTEMPTS) continue;
      throw new WfeError(
        "limit",
        words(`The case has not ended after ${MAX_ATTEMPTS} attempts.`, `该用例尝试了 ${MAX_ATTEMPTS} 次仍未结束。`),
        words(
          "A step's last outcome repeats: end its list with completed.",
          "步骤的最后一个结果会一直重复，请以 completed 结尾。",
        ),
      );
    }
  }

  async #wave(): Promise<void> {
    const { run } = this.#place;
    for (const { id } of [...readyNodes(run)]) this.#submit({ type: "start", step: id });
    for (const node of inFileOrder([...run.tally.busy, ...run.tally.asking])) {
      const { attempt, phase } = node.progress;
      // An approval is withdrawn when the work before it is sent back.
      if (!attempt || run.nodes.get(node.id) !== node) continue;
      const { end, result = { text: "" } } = await this.#endingOf(node);
      this.path.push({ id: node.id, end });
      if (phase === "asking") this.#submit({ type: "answer", step: node.id, approved: end === "completed", result });
      else this.#submit({ type: "end", serial: attempt.serial, end, result, checked: true });
    }
  }

  #submit(request: RunRequest): void {
    const { run } = this.#place;
    for (const event of submit(run, request)) {
      const branch = branchTaken(run, event);
      if (branch) this.branches.add(branch);
    }
  }

  /** `run.dir` and the values from git would touch the disk. */
  #withoutFiles(scope: Scope): Scope {
    const { run: scripted } = this.#case;
    const run: Scope["run"] = (field) =>
      field === "dir" ? placeholder("run.dir") : (scripted[field] ?? scope.run(field));
    return { ...scope, run };
  }

  #scopeOf(node: StepNode): Scope {
    return this.#withoutFiles(scopeOf(this.#place, node));
  }

  #nextTurn(node: StepNode): Partial<Turn> {
    const key = [node.id, plainId(node)].find((id) => this.#case.script.has(id));
    const turns = key === undefined ? [] : (this.#case.script.get(key) ?? []);
    const played = this.#played.get(node.id) ?? 0;
    this.#played.set(node.id, played + 1);
    if (key !== undefined) this.unused.delete(key);
    return turns[Math.min(played, turns.length - 1)] ?? {};
  }

  async #endingOf(node: StepNode): Promise<AttemptResult> {
    const { id, step } = node;
    const { language } = this.#place.run;
    try {
      const scope = this.#scopeOf(node);
      for (const text of textsOf(step)) await render(text, scope);
    } catch (error) {
      return { end: "crashed", result: { text: explain(error, language) } };
    }
    const { outcome = "completed", result, data: scripted } = this.#nextTurn(node);
    const schema = "outputSchema" in step ? step.outputSchema : undefined;
    const isJson = step.kind === "command" && schema !== undefined;
    const data = isJson && scripted === undefined ? parseJson(result ?? "") : scripted;
    const text = result ?? (isJson ? JSON.stringify(data) : undefined) ?? "";
    const fault = outcome === "completed" && schema !== undefined && (await schemaFault(schema, data, language));
    if (!fault) return { end: outcome, result: { text, data } };
    throw new WfeError(
      "bad-input",
      words(`Step "${id}" cannot complete. ${fault}`, `步骤「${id}」无法完成。${fault}`),
      words(
        `Give it data that fits, under steps: ${id}: { data: … }`,
        `请在 steps 下给出符合要求的数据：${id}: { data: … }`,
      ),
    );
  }
}
