// The variables that ask git: what the run and its steps changed, and the run's branch. Git is asked only when one is read.
import type { RunWork } from "../changes/run-work.ts";
import { branchOfHistory, historyOf, nestedBaseline } from "../core/checkpoints.ts";
import type { GitBaseline } from "../core/owner-and-baseline-types.ts";
import type { StepNode } from "../core/run.ts";
import { descendants, needsEvaluation, workingDirectoryOf } from "../core/step-tree-queries.ts";
import type { RunContext } from "../store/run-context.ts";

/** What git has answered about one repository. */
interface GitAnswers {
  work: RunWork;
  changed?: string[];
  diff?: string;
}

/** By the repository's root. */
type AnswersByRoot = Map<string, GitAnswers>;

const sharedAnswers = new WeakMap<RunContext, { seq: number; answers: AnswersByRoot }>();

/**
 * The steps that are evaluated between two events share git's answers, so a `when` on 300 items asks once. An attempt
 * never shares them, since it changes files without an event: its `verify` must not see what its prompt saw.
 */
function answersFor(context: RunContext, node: StepNode | undefined): AnswersByRoot {
  if (!node || !needsEvaluation(node)) return new Map();
  const { seq } = context.run;
  const last = sharedAnswers.get(context);
  const shared = last?.seq === seq ? last : { seq, answers: new Map() };
  sharedAnswers.set(context, shared);
  return shared.answers;
}

const workVariables = () => import("../changes/work-variables.ts");

/** What one step changed, with the steps within it. */
export interface StepChangeReader {
  changedBy(step: StepNode): Promise<string[]>;
  diffOf(step: StepNode): Promise<string>;
}

/** The variables as `node` reads them. Without a node, as they are before any step has run. */
export class GitVariables implements StepChangeReader {
  readonly #context: RunContext;
  readonly #baseline: GitBaseline | undefined;
  readonly #answers: AnswersByRoot;

  constructor(context: RunContext, node?: StepNode) {
    this.#context = context;
    this.#baseline = workingDirectoryOf(context.run, node).baseline;
    this.#answers = answersFor(context, node);
  }

  async #answersAbout(baseline: GitBaseline): Promise<GitAnswers> {
    const answers = this.#answers.get(baseline.root) ?? {
      work: await (await import("../changes/run-work.ts")).readWorkIn(this.#context, baseline),
    };
    this.#answers.set(baseline.root, answers);
    return answers;
  }

  async changed(): Promise<string[]> {
    if (!this.#baseline) return [];
    const answers = await this.#answersAbout(this.#baseline);
    answers.changed ??= (await workVariables()).changedByRun(answers.work);
    return answers.changed;
  }

  async diff(): Promise<string> {
    if (!this.#baseline) return "";
    const answers = await this.#answersAbout(this.#baseline);
    answers.diff ??= await (await workVariables()).diffForBrief(answers.work);
    return answers.diff;
  }

  async branch(): Promise<string> {
    const [{ run }, baseline] = [this.#context, this.#baseline];
    const onTemporal = run.authority?.tree as { branch: string } | undefined;
    if (onTemporal || !baseline) return onTemporal?.branch ?? "";
    const recorded = branchOfHistory(baseline, historyOf(run, nestedBaseline(run, baseline)));
    // A run of format 1 has recorded no branch before its first checkpoint.
    return (recorded === undefined ? (await this.#answersAbout(baseline)).work.branch : recorded) ?? "";
  }

  /** The work in each repository where the step has worked. A nested workflow may have a repository of its own. */
  async #worksOf(step: StepNode): Promise<RunWork[]> {
    const works = new Set<RunWork>();
    for (const node of [step, ...descendants(step)]) {
      const { baseline } = workingDirectoryOf(this.#context.run, node);
      if (baseline) works.add((await this.#answersAbout(baseline)).work);
    }
    return [...works];
  }

  /** A file in another repository than the reader's has its absolute path. */
  async changedBy(step: StepNode): Promise<string[]> {
    const paths: string[][] = [];
    for (const work of await this.#worksOf(step)) {
      const prefix = work.baseline.root === this.#baseline?.root ? "" : `${work.baseline.root}/`;
      paths.push((await workVariables()).changedByStep(work, step.id).map((path) => prefix + path));
    }
    return paths.flat();
  }

  async diffOf(step: StepNode): Promise<string> {
    let diff = "";
    for (const work of await this.#worksOf(step))
      diff += await (await workVariables()).diffOfStep(this.#context, work, step.id);
    return diff;
  }
}
