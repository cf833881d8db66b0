// Plays one case of a test file through the real core and the real expressions.
import { scopeOf } from "../brief/values.ts";
import { inFileOrder } from "../core/nodes.ts";
import { readyNodes, unopenedNodes } from "../core/ready.ts";
import type { Ending, Request } from "../core/requests.ts";
import type { End, Node } from "../core/run.ts";
import type { Fillable, Step } from "../core/workflow.ts";
import { creationScope } from "../engine/create.ts";
import { explain, WfeError } from "../messages/error.ts";
import { words } from "../messages/words.ts";
import { parseJson, schemaFault } from "../steps/data.ts";
import { openingOf } from "../steps/opening.ts";
import type { Place } from "../store/place.ts";
import { fill } from "../template/fill.ts";
import { bindInputs } from "../template/inputs.ts";
import type { Scope } from "../template/scope.ts";
import { branchTaken } from "./branches.ts";
import { imaginedFolder, placeholder, plainId, submit } from "./rehearsal.ts";
import type { Case, Turn } from "./test-file.ts";

/** A template may allow a billion tries, and a script whose last turn fails would use them all. */
const MOST_ATTEMPTS = 100_000;

/** Every text that an attempt renders. */
function textsOf(step: Step): Fillable[] {
  const line = step.kind === "command" ? step.run : step.kind === "agent" ? step.verify : undefined;
  const own = step.kind === "agent" ? [step.prompt, ...(step.allow ?? []), ...(step.dirs ?? [])] : [];
  return [...own, ...(line && "argv" in line ? line.argv : []), ...Object.values(step.env ?? {})];
}

export class Play {
  /** Every attempt of an agent, command or approval step. */
  readonly path: { id: string; end: End }[] = [];
  readonly branches = new Set<string>();
  /** The keys of the script that no step has used. */
  readonly unused: Set<string>;
  readonly #place: Place;
  readonly #case: Case;
  readonly #played = new Map<string, number>();

  constructor(place: Place, played: Case) {
    this.#place = place;
    this.#case = played;
    this.unused = new Set(played.script.keys());
  }

  /** All steps that are ready start together, and end in the order of the file. Throws where the case is at fault. */
  async toEnd(): Promise<void> {
    const { run } = this.#place;
    const scope = this.#withoutFiles({ ...creationScope(this.#place), inputs: {} });
    run.inputs = (await bindInputs(run.workflow, this.#case.inputs, scope)).inputs;
    run.cwd = await imaginedFolder(run.workflow.cwd ?? [], { ...scope, inputs: run.inputs });
    for (let before = -1; before < run.seq; ) {
      before = run.seq;
      for (const node of [...unopenedNodes(run)]) {
        const opening = await openingOf(this.#place, node, this.#scopeOf(node));
        this.#submit({ type: "open", step: node.id, seq: run.seq, opening });
      }
      if (before === run.seq) await this.#wave();
      if (run.serial <= MOST_ATTEMPTS) continue;
      throw new WfeError(
        "limit",
        words(`The case has not ended after ${MOST_ATTEMPTS} attempts.`, `该用例尝试了 ${MOST_ATTEMPTS} 次仍未结束。`),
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

  #submit(request: Request): void {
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

  #scopeOf(node: Node): Scope {
    return this.#withoutFiles(scopeOf(this.#place, node));
  }

  #nextTurn(node: Node): Partial<Turn> {
    const key = [node.id, plainId(node)].find((id) => this.#case.script.has(id));
    const turns = key === undefined ? [] : (this.#case.script.get(key) ?? []);
    const played = this.#played.get(node.id) ?? 0;
    this.#played.set(node.id, played + 1);
    if (key !== undefined) this.unused.delete(key);
    return turns[Math.min(played, turns.length - 1)] ?? {};
  }

  async #endingOf(node: Node): Promise<Ending> {
    const { id, step } = node;
    const { language } = this.#place.run;
    try {
      const scope = this.#scopeOf(node);
      for (const text of textsOf(step)) await fill(text, scope);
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
