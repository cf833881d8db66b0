// Runs `setup` in a run's worktree. It does so within the first attempt that needs the tree, so that it is shown, logged,
// stopped and cleaned up after like any process of a step.
import { type AttemptResult, resultOfText } from "../core/attempt-result.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { readStatus } from "../workspace/git-status.ts";
import type { RunWorktree } from "../workspace/worktree.ts";
import type { AttemptContext, AttemptRequest } from "./attempt-input-types.ts";
import { runSetup } from "./other-tree.ts";
import { perform } from "./perform-attempt.ts";
import { awaitsSetup } from "./setup-state.ts";

const changedIn = async (root: string): Promise<string[]> =>
  (await readStatus({ root }))?.entries.map(({ path }) => path) ?? [];

async function setUp(attempt: AttemptContext, { root, cwd }: RunWorktree): Promise<AttemptResult> {
  const { context } = attempt;
  const before = new Set(await changedIn(root));
  const failure = await runSetup({ ...attempt, cwd, env: { ...attempt.env, PWD: cwd } }, (command) =>
    context.warn(
      words(`Setting up the run's tree: ${oneLine(command)}`, `正在准备此运行的工作树：${oneLine(command)}`),
    ),
  );
  if (failure) return failure;
  // Every change in a worktree is the run's work, and so will be reviewed and committed.
  const list = oneLine((await changedIn(root)).filter((path) => !before.has(path)).join(", "), 200);
  if (list !== "") {
    context.warn(
      words(
        `setup has changed files that git does not ignore, so they count as the run's work: ${list}`,
        `setup 改动了未被 git 忽略的文件，它们会算作此运行的成果：${list}`,
      ),
    );
  }
  return resultOfText("completed", "");
}

/** The setup that is under way in each worktree. Attempts that start together all wait for the first one's. */
const underWay = new Map<string, Promise<AttemptResult>>();

/** Call this before an attempt begins its work. If it returns a result, the attempt ends with that. */
export async function setUpWorktree(request: AttemptRequest): Promise<AttemptResult | undefined> {
  const { run } = request.context;
  const { worktree } = run;
  while (worktree && awaitsSetup(run)) {
    const others = underWay.get(worktree.root);
    const setup =
      others ??
      perform({ ...request, isSetup: true }, (attempt) => setUp(attempt, worktree)).finally(() =>
        underWay.delete(worktree.root),
      );
    underWay.set(worktree.root, setup);
    const result = await setup;
    if (result.end === "completed") return undefined;
    // If only the attempt that ran it was stopped, this one takes over.
    if (!others || result.end !== "interrupted" || request.signal.aborted) return result;
  }
  return undefined;
}
