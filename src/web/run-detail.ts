// One run, as its page shows it.
import { budgetOf, isOverBudget } from "../core/ready.ts";
import type { Run } from "../core/run.ts";
import { reasonOf } from "../core/status.ts";
import { budgetWarnings } from "../messages/budget.ts";
import { costWords } from "../messages/cost.ts";
import { reasonWords } from "../messages/reasons.ts";
import { oneLine } from "../messages/text.ts";
import type { Localized } from "../messages/words.ts";
import { catchUp } from "../runs/follow.ts";
import { attemptsOf, type DisplayedAttempt, overviewOf } from "../store/history.ts";
import { summarise } from "../store/listing.ts";
import { RunStore } from "../store/store.ts";
import { branchOf, isMirror } from "../views/run.ts";
import { runSteps } from "./graph-steps.ts";
import { type DashboardContext, shortPath } from "./names.ts";
import { runRow } from "./run-list.ts";
import type { AttemptRow, RunDetail, RunStep } from "./shapes.ts";

/** The page asks again every second, and an input may be megabytes long. */
const MAX_INPUT_LENGTH = 20_000;

function attemptRow(attempt: DisplayedAttempt): AttemptRow {
  const { serial, step, state, startedAt, endedAt, provider, model, costUsd, tokens, action, result } = attempt;
  const gist = state === "completed" || !result ? undefined : oneLine(result.text, 300);
  return { serial, step, state, startedAt, endedAt, provider, model, costUsd, tokens, action, gist };
}

/** Steps that a goto or a reload has removed from the run, and whose attempts remain. */
function discardedSteps(run: Run, attempts: DisplayedAttempt[]): RunStep[] {
  return [...new Set(attempts.map(({ step }) => step))]
    .filter((id) => !run.nodes.has(id))
    .map((id) => ({ id, kind: "agent", dependsOn: [], state: "withdrawn", discarded: true }));
}

/** With `asStored`, a run on Temporal is not refreshed first, because its server may be out of reach. */
export async function runDetail(path: string, context: DashboardContext, asStored: boolean): Promise<RunDetail> {
  const warnings: Localized[] = [];
  const store = RunStore.open(path, (warning) => warnings.push(warning));
  try {
    if (!asStored) await catchUp(store);
  } finally {
    store.close();
  }
  const { run } = store;
  warnings.push(...budgetWarnings(run));
  const attempts = attemptsOf(path, run);
  const summary = summarise(path, run, overviewOf(path, run, attempts));
  return {
    ...runRow(summary),
    // The page shows an open approval in a box of its own.
    reason: reasonOf(run)?.kind === "approval" ? undefined : reasonWords(run),
    cost: costWords(summary),
    tokens: run.tokens,
    budgetUsd: budgetOf(run),
    overBudget: isOverBudget(run),
    active: summary.active,
    cwd: run.cwd && shortPath(run.cwd),
    dashboardCwd: shortPath(context.cwd),
    branch: branchOf(run)?.branch,
    mirrored: isMirror(run),
    canReload: run.templatePath !== undefined,
    inputs: Object.entries(run.inputs).map(([name, value]) => [
      name,
      value.length > MAX_INPUT_LENGTH ? `${value.slice(0, MAX_INPUT_LENGTH)}…` : value,
    ]),
    steps: [...runSteps(run), ...discardedSteps(run, attempts)],
    attempts: attempts.map(attemptRow),
    warnings: store.warning ? [store.warning, ...warnings] : warnings,
  };
}
