import { briefOf } from "../brief/brief.ts";
import type { StepChangeReader } from "../brief/git-variables.ts";
import { creationScope, scopeOf } from "../brief/step-scope.ts";
import { chooseProvider, type ProviderDefaults } from "../core/agent-choice.ts";
import { type AttemptResult, type AttemptStatus, EMPTY_RESULT, type StepResult } from "../core/attempt-result.ts";
import type { ReferralSubject } from "../core/checks.ts";
import { isCommitStep } from "../core/known-commands.ts";
import { choiceMeantBy } from "../core/questions.ts";
import { mayConclude } from "../core/ready-steps.ts";
import type { RunRequest } from "../core/requests.ts";
import type { StepNode } from "../core/run.ts";
import { inFileOrder, isStepOrChild, lineage, serialOf } from "../core/step-tree-queries.ts";
import { type AgentStep, commandLineOf, type Step, type TemplateString } from "../core/workflow.ts";
import { isWithinLimits, writeLimitsOf } from "../core/write-limits.ts";
import { render, renderForReader } from "../expressions/render.ts";
import type { ExpressionScope } from "../expressions/scope.ts";
import { matchesPatterns } from "../files/path-patterns.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import { explain, WfeError } from "../messages/wfe-error.ts";
import { parseJson, schemaFault } from "../steps/check-output-data.ts";
import { evaluateStep } from "../steps/evaluate-before-start.ts";
import type { RunContext } from "../store/run-context.ts";
import { branchTaken } from "./branch-coverage.ts";
import { referralAbout, type ScriptedAttempt, type TemplateTestCase } from "./read-test-file.ts";
import { bindSimulated, idWithoutIndexes, nextSimulatedActions, placeholder, submit } from "./simulation.ts";

/** A template may allow a billion tries, and a step whose last scripted outcome is a failure would use them all. */
const MAX_ATTEMPTS = 100_000;

/** A case must pass on every machine, so the user's settings play no part. */
const PROVIDER_DEFAULTS: ProviderDefaults = { provider: "claude" };

/** How a scripted attempt ends, and what the user does meanwhile. */
type ScriptedEnding = AttemptResult & Pick<ScriptedAttempt, "answer" | "note" | "referred"> & { cancels?: boolean };

/** The template strings that an attempt of this step renders. */
function templateStringsOf(step: Step): TemplateString[] {
  const line = commandLineOf(step);
  const own =
    step.kind === "agent" ? [step.prompt, ...(step.allow ?? []), ...(step.dirs ?? []), ...(step.protect ?? [])] : [];
  return [...own, ...(line && "argv" in line ? line.argv : []), ...Object.values(step.env ?? {})];
}

/** The text with which an approval is granted. One that has choices gets the first, unless the case names another. */
function grantedText({ id, progress }: StepNode, scripted: string | undefined): string {
  const choices = progress.attempt?.choices;
  if (!choices) return scripted ?? "";
  const choice = scripted === undefined ? choices[0] : choiceMeantBy(choices, scripted);
  if (choice !== undefined) return choice;
  throw new WfeError(
    "bad-input",
    words(`Step "${id}" has no choice "${scripted}".`, `步骤「${id}」没有选项「${scripted}」。`),
    words(`Use one of: ${choices.join(", ")}`, `可选：${choices.join("、")}`),
  );
}

export class TestCaseRunner {
  /** Every attempt of an agent, command or approval step, in the order in which they ended. */
  readonly path: { id: string; end: AttemptStatus }[] = [];
  /** The keys of the branches that the case has taken. */
  readonly branches = new Set<string>();
  /** The step ids that the case gives outcomes for, but that have not run. */
  readonly unused: Set<string>;
  /** The last brief of each step or instance whose brief the case looks at, and the id under which it does. */
  readonly #briefs = new Map<string, { key: string; text: string }>();
  /** The provider of each agent step's or instance's last attempt, and its id without indexes. */
  readonly #providers = new Map<string, { key: string; name: string }>();
  readonly #context: RunContext;
  readonly #case: TemplateTestCase;
  readonly #attemptCounts = new Map<string, number>();
  /** The scripted attempts that have been made, with the ids of their steps. */
  readonly #made: [string, Partial<ScriptedAttempt>][] = [];

  constructor(context: RunContext, testCase: TemplateTestCase) {
    this.#context = context;
    this.#case = testCase;
    this.unused = new Set(testCase.script.keys());
  }

  /** Runs the case to its end. Throws a `WfeError` if the case itself is wrong. */
  async runToEnd(): Promise<void> {
    const { run } = this.#context;
    const { inputs, cwd } = await bindSimulated(run.workflow, this.#case.inputs, this.#scopeOf());
    [run.inputs, run.cwd] = [inputs, cwd];
    for (let before = -1; before < run.seq; ) {
      before = run.seq;
      for (const node of nextSimulatedActions(run).evaluate) await this.#evaluate(node);
      if (before === run.seq) await this.#runReadySteps();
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

  /** A sentence for each expected text that a brief lacks. */
  briefFaults(): Localized[] {
    return [...this.#case.briefs].flatMap(([key, expected]) => {
      const briefs = [...this.#briefs].filter(([id, brief]) => id === key || brief.key === key);
      if (briefs.length === 0) return words(`"${key}" got no brief.`, `「${key}」没有收到任务书。`);
      return expected.flatMap((part) => {
        const [id] = briefs.find(([, { text }]) => !text.includes(part)) ?? [];
        const lacking = oneLine(part);
        return id
          ? words(`The last brief of "${id}" lacks: ${lacking}`, `「${id}」的最后一份任务书中没有：${lacking}`)
          : [];
      });
    });
  }

  /** A sentence for each step whose last attempt had another provider than expected. */
  providerFaults(): Localized[] {
    return [...this.#case.providers].flatMap(([key, expected]) => {
      const used = [...this.#providers].filter(([id, provider]) => id === key || provider.key === key);
      if (used.length === 0) return words(`"${key}" called no provider.`, `「${key}」没有调用任何提供方。`);
      const [id, other] = used.find(([, { name }]) => name !== expected) ?? [];
      if (!other) return [];
      return words(
        `The last attempt of "${id}" ran on ${other.name}, not ${expected}.`,
        `「${id}」的最后一次尝试用的是 ${other.name}，而不是 ${expected}。`,
      );
    });
  }

  async #evaluate(node: StepNode): Promise<void> {
    const opening = await evaluateStep(this.#context, node, (each) => this.#scopeOf(each));
    this.#submit({ type: "open", step: node.id, seq: this.#context.run.seq, opening });
  }

  /** Starts all ready steps together, and ends them in the order of the template. */
  async #runReadySteps(): Promise<void> {
    const { run } = this.#context;
    for (const { id } of nextSimulatedActions(run).start) this.#submit({ type: "start", step: id });
    // All briefs are made first, so that none holds a note or an answer that came after its attempt began.
    for (const node of run.tally.busy) {
      const { step, progress } = node;
      if (step.kind !== "agent" || !progress.attempt) continue;
      const name = progress.attempt.fallback?.provider ?? chooseProvider(run.options, step, PROVIDER_DEFAULTS);
      this.#providers.set(node.id, { key: idWithoutIndexes(node), name });
      await this.#recordBrief(node, step);
    }
    for (const node of inFileOrder([...run.tally.busy, ...run.tally.asking])) {
      const { attempt } = node.progress;
      // A goto earlier in this loop may have reset the step, or withdrawn its approval.
      if (!attempt || run.nodes.get(node.id) !== node) continue;
      // A referred check that the case leaves open waits for good.
      if (attempt.referral) continue;
      this.path.push({ id: node.id, end: this.#end(node, await this.#resultOf(node)) });
      // As in a real run, an early end comes before the answer to an approval that is open beside it.
      for (const each of lineage(node)) if (mayConclude(each)) await this.#evaluate(each);
    }
  }

  /** Ends the step's open attempt as scripted, and returns how it has ended. */
  #end(node: StepNode, { note, answer, referred, cancels, ...ending }: ScriptedEnding): AttemptStatus {
    const { end, result = EMPTY_RESULT } = ending;
    if (note) this.#submit({ type: "tell", note: { text: note } });
    if (cancels) this.#submit({ type: "cancel", reason: result.text || placeholder("reason") });
    // Only a clean-up's attempt outlives a cancel.
    if (!node.progress.attempt) return "withdrawn";
    if (referred) return this.#refer(node, result, referred, answer);
    if (node.progress.phase === "asking")
      this.#submit({ type: "answer", step: node.id, approved: end === "completed", result });
    else this.#submit({ type: "end", serial: serialOf(node), ...ending, result, checked: true });
    if (end === "question" && answer) this.#submit({ type: "reply", step: node.id, result: { text: answer } });
    return end;
  }

  /** Refers the attempt's check to a person, who decides as scripted. Returns how the attempt ends. */
  #refer(node: StepNode, result: StepResult, ruling: ScriptedAttempt["referred"], comment = ""): AttemptStatus {
    const subject: ReferralSubject =
      referralAbout(node.step) === "commit" ? { about: "commit", tree: "" } : { about: "tests", files: [] };
    const referral = { subject, question: placeholder("question"), ifRejected: placeholder("rejection") };
    const passed = { type: "end", end: "completed", result, checked: true } as const;
    this.#submit({ ...passed, serial: serialOf(node), referral });
    if (ruling === "waiting") return "question";
    this.#submit({ type: "answer", step: node.id, approved: ruling === "approved", result: { text: comment } });
    if (ruling === "rejected") return isCommitStep(node.step) ? "rejected" : "failed";
    if (node.progress.phase !== "pending") return "completed";
    // A commit step has yet to commit what was accepted, which calls no agent.
    this.#submit({ type: "start", step: node.id });
    this.#submit({ ...passed, serial: serialOf(node) });
    return "completed";
  }

  async #recordBrief(node: StepNode, step: AgentStep): Promise<void> {
    const key = idWithoutIndexes(node);
    if (!this.#case.briefs.has(key) && !this.#case.briefs.has(node.id)) return;
    const scope = this.#scopeOf(node);
    try {
      // The texts are rendered here, where the scope has the case's values in place of git's.
      const env: AgentStep["env"] = {};
      for (const [name, value] of Object.entries(step.env ?? {})) env[name] = [await render(value, scope)];
      const prompt = await renderForReader(step.prompt, scope, this.#context.run.language);
      const rendered = { ...step, prompt: [prompt], env: step.env && env };
      this.#briefs.set(node.id, { key, text: (await briefOf(this.#context, node, rendered)).text });
    } catch (error) {
      // An expression's error crashes the attempt, which then has no brief.
      if (!(error instanceof WfeError)) throw error;
    }
  }

  #submit(request: RunRequest): void {
    const { run } = this.#context;
    for (const event of submit(run, request)) {
      const branch = branchTaken(run, event);
      if (branch) this.branches.add(branch);
    }
  }

  /** `run.dir` and the fields from git would touch the disk, so a placeholder and the case's values replace them. */
  #scopeOf(node?: StepNode): ExpressionScope {
    const attemptsOf = (step: StepNode) => this.#made.flatMap(([id, made]) => (isStepOrChild(id, step.id) ? made : []));
    const changes: StepChangeReader = {
      changedBy: async (step) => [...new Set(attemptsOf(step).flatMap(({ changed = [] }) => changed))].sort(),
      diffOf: async (step) =>
        attemptsOf(step)
          .map(({ diff = "" }) => diff)
          .join(""),
    };
    const scope = node ? scopeOf(this.#context, node, changes) : { ...creationScope(this.#context), inputs: {} };
    const scripted: TemplateTestCase["run"] = { ...this.#case.run, dir: placeholder("run.dir") };
    return { ...scope, run: (field) => scripted[field] ?? scope.run(field) };
  }

  /** The step's next scripted attempt. The last one repeats. */
  #nextAttempt(node: StepNode): Partial<ScriptedAttempt> {
    const key = this.#case.script.has(node.id) ? node.id : idWithoutIndexes(node);
    const attempts = this.#case.script.get(key) ?? [];
    const count = this.#attemptCounts.get(node.id) ?? 0;
    this.#attemptCounts.set(node.id, count + 1);
    this.unused.delete(key);
    const attempt = attempts[Math.min(count, attempts.length - 1)] ?? {};
    this.#made.push([node.id, attempt]);
    return attempt;
  }

  async #resultOf(node: StepNode): Promise<ScriptedEnding> {
    const { id, step } = node;
    const { language } = this.#context.run;
    try {
      const scope = this.#scopeOf(node);
      for (const text of templateStringsOf(step)) await render(text, scope);
    } catch (error) {
      return { end: "crashed", result: { text: explain(error, language) } };
    }
    const {
      outcome = "completed",
      result,
      data: scripted,
      answer,
      note,
      referred,
      changed = [],
      exitCode = step.kind === "command" && outcome === "failed" ? 1 : undefined,
    } = this.#nextAttempt(node);
    if (outcome === "cancelled") return { end: "completed", result: { text: result ?? "" }, note, cancels: true };
    if (outcome === "unavailable") {
      const text = result ?? placeholder("error");
      return { end: outcome, result: { text }, providers: PROVIDER_DEFAULTS, note };
    }
    const outside = changed.filter((path) => !isWithinLimits(writeLimitsOf(node), path, matchesPatterns)).join(", ");
    if (outcome === "completed" && outside) {
      const error = words(
        `The step changed files that its "writes" does not allow: ${outside}`,
        `该步骤改动了 "writes" 不允许的文件：${outside}`,
      );
      return {
        end: "failed",
        result: { text: error[language], ...(step.kind === "command" && { exitCode: 0 }) },
        note,
      };
    }
    if (step.kind === "approval" && outcome === "completed")
      return { end: outcome, result: { text: grantedText(node, answer ?? result) }, note };
    const schema = "outputSchema" in step ? step.outputSchema : undefined;
    const isJson = step.kind === "command" && schema !== undefined;
    const data = isJson && scripted === undefined ? parseJson(result ?? "") : scripted;
    const text = result ?? (isJson ? JSON.stringify(data) : undefined) ?? "";
    if (step.kind === "command" && outcome !== "completed") return { end: outcome, result: { text, exitCode }, note };
    const fault = outcome === "completed" && schema !== undefined && (await schemaFault(schema, data, language));
    if (!fault) return { end: outcome, result: { text, data }, answer, note, referred };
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
