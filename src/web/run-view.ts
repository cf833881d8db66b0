// One run, as its page shows it.
import { budgetOf, isOverBudget } from "../core/ready.ts";
import { orphans } from "../core/resume.ts";
import type { Run } from "../core/run.ts";
import { reasonOf } from "../core/status.ts";
import { budgetWarnings } from "../messages/budget.ts";
import { costWords } from "../messages/cost.ts";
import { reasonWords } from "../messages/reasons.ts";
import { oneLine } from "../messages/text.ts";
import type { Localized } from "../messages/words.ts";
import { liveness } from "../process/identity.ts";
import { branchOf, controlOf } from "../runs/backend.ts";
import type { PastAttempt } from "../store/history.ts";
import { summarise } from "../store/listing.ts";
import { RunStore } from "../store/store.ts";
import { attemptsOf } from "./attempts.ts";
import { runSteps } from "./graph-steps.ts";
import { type DashboardContext, shortPath } from "./names.ts";
import { runRow } from "./run-row.ts";
import type { AttemptRow, RunStep, RunView } from "./shapes.ts";

/** The page asks again every second, and an input may be megabytes long. */
const LONGEST_INPUT = 20_000;

function attemptRow(run: Run, attempt: PastAttempt, step: RunStep | undefined): AttemptRow {
  const { serial, startedAt, end, provider, model, costUsd, tokens, action, result } = attempt;
  const isCurrent = run.nodes.get(attempt.step)?.progress.attempt?.serial === serial;
  const state = end ?? (isCurrent && step ? step.state : "withdrawn");
  const goesOn = state === "running" || state === "asking";
  const endedAt = goesOn ? undefined : (attempt.endedAt ?? (isCurrent ? run.updatedAt : startedAt));
  const gist = end === "completed" || !result ? undefined : oneLine(result.text, 300);
  return { serial, step: attempt.step, state, startedAt, endedAt, provider, model, costUsd, tokens, action, gist };
}

function course(path: string, run: Run): Pick<RunView, "steps" | "attempts"> {
  const steps = new Map(runSteps(run, new Set(orphans(run, { liveness }))).map((step) => [step.id, step]));
  const attempts = attemptsOf(path, run).map((attempt) => attemptRow(run, attempt, steps.get(attempt.step)));
  for (const { step: id } of attempts) {
    if (!steps.has(id)) steps.set(id, { id, kind: "agent", dependsOn: [], state: "withdrawn", discarded: true });
  }
  return { steps: [...steps.values()], attempts };
}

/** `asStored` does not wait for a server that is the run's authority, which may be out of reach. */
export async function runView(path: string, context: DashboardContext, asStored: boolean): Promise<RunView> {
  const warnings: Localized[] = [];
  const store = RunStore.open(path, (warning) => warnings.push(warning));
  try {
    if (!asStored) await controlOf(store).refresh();
  } finally {
    store.close();
  }
  const { run } = store;
  warnings.push(...budgetWarnings(run));
  const summary = summarise(path, run);
  const { costUsd: _cost, ...row } = runRow(summary);
  return {
    ...row,
    // An approval speaks for itself.
    reason: reasonOf(run)?.kind === "approval" ? undefined : reasonWords(run),
    cost: costWords(run),
    tokens: run.tokens,
    budgetUsd: budgetOf(run),
    overBudget: isOverBudget(run),
    active: summary.active,
    cwd: run.cwd && shortPath(run.cwd),
    dashboardCwd: shortPath(context.cwd),
    branch: branchOf(run)?.branch,
    mirrored: run.authority !== undefined,
    canReload: run.templatePath !== undefined,
    inputs: Object.entries(run.inputs).map(([name, value]) => [
      name,
      value.length > LONGEST_INPUT ? `${value.slice(0, LONGEST_INPUT)}…` : value,
    ]),
    ...course(path, run),
    warnings: store.warning ? [store.warning, ...warnings] : warnings,
  };
}
