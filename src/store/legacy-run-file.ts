// Reads the run files of `engine.py`, the Python engine that wfe replaces.

import { executionGroups } from "../core/dependency-graph.ts";
import { afterFailure } from "../core/failure-policy.ts";
import { GIVEN_UP } from "../core/legacy-update.ts";
import type { Run, StepExecutionState } from "../core/run.ts";
import { fromState } from "../core/run-state-conversion.ts";
import { isFinished, statusOf } from "../core/run-status.ts";
import { changeNode } from "../core/step-sets-by-state.ts";
import type { AgentStep, FailureAction, JsonValue } from "../core/workflow.ts";
import { wfeHome } from "../files/paths.ts";
import { chooseLanguage } from "../messages/localization.ts";
import { isRecord } from "./format-version.ts";

type LegacyJsonObject = Record<string, unknown>;

const LOOP_KEY = "_loop_";

const text = (value: unknown): string =>
  typeof value === "object" && value ? JSON.stringify(value) : String(value ?? "");
const count = (value: unknown, otherwise: number): number =>
  Number.isInteger(Number(value ?? Number.NaN)) ? Number(value) : otherwise;
const time = (value: unknown): number | undefined => Date.parse(text(value)) || undefined;
const failureAction = (value: unknown): FailureAction => (value === "pause" || value === "skip" ? value : "abort");

function stepOf(id: string, fields: LegacyJsonObject): AgentStep {
  const policy = fields.on_failure;
  return {
    id,
    kind: "agent",
    agent: text(fields.agent) || undefined,
    type: text(fields.type) || undefined,
    // `engine.py` rendered the prompt when it created the run, so any braces in it are literal text.
    prompt: [text(fields.prompt)],
    dependsOn: [fields.depends_on ?? []].flat().map(text),
    maxAttempts: count(fields.max_attempts, 1),
    onFailure: isRecord(policy)
      ? { goto: text(policy.goto), maxLoops: count(policy.max_loops, 2), afterLoops: "abort" }
      : failureAction(policy),
  };
}

function progressOf(id: string, fields: LegacyJsonObject, serial: number): StepExecutionState {
  const result = fields.result == null ? undefined : { text: text(fields.result) };
  const tries = count(fields.attempts, 0);
  const known = { tries, result, startedAt: time(fields.started_at), endedAt: time(fields.completed_at) };
  const notes = result && tries > 0 ? [{ kind: "error" as const, from: id, result }] : undefined;
  switch (fields.status) {
    case "pending":
      return { ...known, phase: "pending", notes };
    case "running":
      return { ...known, phase: "running", attempt: { serial } };
    case "completed":
      return { ...known, phase: "completed", last: { serial, end: "completed" } };
    case "skipped":
      return { ...known, phase: "skipped" };
    case "failed":
      return { ...known, phase: "undecided", last: { serial, end: "failed", deferred: true } };
    default:
      throw new Error(`step "${id}" has the unknown status ${JSON.stringify(fields.status)}`);
  }
}

/** Infers from the run's status and each step's `on_failure` which failed steps have stopped the run. */
function restoreStops(run: Run, status: unknown): void {
  for (const node of [...run.tally.busy].filter(({ progress }) => progress.phase === "undecided")) {
    const { progress } = node;
    const givenUp = progress.result?.text.trim() === GIVEN_UP;
    const action = givenUp ? ({ action: "abort", cause: "cancelled" } as const) : afterFailure(run, node, 0);
    if (givenUp) run.cancelled = GIVEN_UP;
    if (!("cause" in action) || (status === "running" && !givenUp)) continue;
    changeNode(run, node, () => Object.assign(progress, { phase: "failed", stop: action }));
  }
}

/** Ids in the order of the file: `JSON.parse` moves those that look like numbers to the front. */
function inWrittenOrder(ids: string[], source: string): string[] {
  if (!ids.some((id) => /^\d+$/.test(id))) return ids;
  const offsetOf = (id: string): number => source.indexOf(`${JSON.stringify(id)}: {`, source.indexOf('"steps": {') + 1);
  return ids.toSorted((a, b) => offsetOf(a) - offsetOf(b));
}

export function readLegacyRun(file: LegacyJsonObject, source: string, id: string): Run {
  const { template, description, inputs, status, created_at, updated_at, steps: stored, ...rest } = file;
  if (typeof template !== "string" || !isRecord(stored)) throw new Error('it lacks "template" or "steps"');
  const rows = inWrittenOrder(Object.keys(stored), source).map((name): [string, LegacyJsonObject] => {
    const fields = stored[name];
    if (!isRecord(fields)) throw new Error(`step "${name}" is not an object`);
    return [name, fields];
  });
  const steps = rows.map(([name, fields]) => stepOf(name, fields));
  if (steps.length === 0 || executionGroups(steps).flat().length < steps.length) {
    throw new Error("its steps are missing, or depend on steps that can never finish");
  }
  const others = Object.entries(rest).filter(([key]) => key !== "execution_groups");
  const given = Object.entries(isRecord(inputs) ? inputs : {});
  const run = fromState({
    id,
    template,
    workflow: { name: template, description: text(description), inputs: [], steps },
    inputs: Object.fromEntries(given.map(([name, value]) => [name, text(value)])),
    language: chooseLanguage(undefined, [JSON.stringify(file)]),
    home: wfeHome(),
    today: text(created_at).slice(0, 10),
    createdAt: text(created_at),
    adopted: Object.fromEntries(others.filter(([key]) => !key.startsWith(LOOP_KEY))) as Record<string, JsonValue>,
    options: {},
    seq: 0,
    serial: rows.length,
    updatedAt: time(updated_at) ?? time(created_at) ?? 0,
    costUsd: 0,
    unpriced: rows.reduce((sum, [, fields]) => sum + count(fields.attempts, 0), 0),
    gotos: [],
    steps: rows.map(([name, fields], at) => [name, progressOf(name, fields, at + 1)]),
    loops: others.flatMap(([key, value]) =>
      key.startsWith(LOOP_KEY) ? [[key.slice(LOOP_KEY.length), count(value, 0)]] : [],
    ),
  });
  restoreStops(run, status);
  // `engine.py` listed only running and paused runs, so its users closed a run by writing any other status.
  const wasOpen = status == null || status === "running" || status === "paused";
  if (!wasOpen && !isFinished(statusOf(run))) run.cancelled = text(status);
  return run;
}
