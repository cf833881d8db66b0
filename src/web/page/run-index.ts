// Look-ups over a run's steps and attempts, made once for each answer of the server.
import type { StepState } from "../../core/display-status.ts";
import type { AttemptRow, GraphStep, RunDetail, RunStep } from "../api-types.ts";

export function grouped<T, Key>(items: readonly T[], keyOf: (item: T) => Key): Map<Key, T[]> {
  const groups = new Map<Key, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** A nested step's id without its parent's. */
export const shortName = ({ id, parent }: GraphStep): string =>
  parent !== undefined && id.startsWith(`${parent}/`) ? id.slice(parent.length + 1) : id;

export const timeOf = (attempts: AttemptRow[], now: number): number =>
  attempts.reduce((sum, { startedAt, endedAt = now }) => sum + endedAt - startedAt, 0);

export function costOf(attempts: AttemptRow[]): number | undefined {
  const known = attempts.flatMap(({ costUsd }) => costUsd ?? []);
  return known.length > 0 ? known.reduce((sum, each) => sum + each) : undefined;
}

export interface RunIndex {
  run: RunDetail;
  steps: Map<string, RunStep>;
  children: Map<string | undefined, RunStep[]>;
  attemptsAt(id: string): AttemptRow[];
  /** The attempts of all the descendants of a parent step. */
  attemptsWithin(id: string): AttemptRow[];
  /** The step that the user most likely came to see. */
  defaultStep: RunStep;
  /** Whether the run or an attempt is still going, so that the times shown must tick. */
  isTicking: boolean;
}

const BY_INTEREST: StepState[] = [
  "asking",
  "failed",
  "crashed",
  "rejected",
  "running",
  "checking",
  "unavailable",
  "interrupted",
  "cancelled",
];

export function indexRun(run: RunDetail): RunIndex {
  const steps = new Map(run.steps.map((step) => [step.id, step]));
  const children = grouped(run.steps, (step) => step.parent);
  const attempts = grouped(run.attempts, (attempt) => attempt.step);
  const working = run.steps.filter(({ id }) => !children.has(id));
  const notable = BY_INTEREST.flatMap((state) => working.find((step) => step.state === state) ?? []);
  const attemptsAt = (id: string): AttemptRow[] => attempts.get(id) ?? [];
  const attemptsWithin = (parent: string): AttemptRow[] =>
    (children.get(parent) ?? []).flatMap(({ id }) => [...attemptsAt(id), ...attemptsWithin(id)]);
  return {
    run,
    steps,
    children,
    attemptsAt,
    attemptsWithin,
    defaultStep: notable[0] ?? steps.get(run.attempts.at(-1)?.step ?? "") ?? (run.steps[0] as RunStep),
    isTicking: run.active || run.attempts.some(({ endedAt }) => endedAt === undefined),
  };
}
