// Look-ups over a run's steps and attempts, made once for each answer of the server.
import type { StepState } from "../../core/display-status.ts";
import type { AttemptRow, GraphStep, RunStep, RunView } from "../shapes.ts";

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
  run: RunView;
  steps: Map<string, RunStep>;
  children: Map<string | undefined, RunStep[]>;
  attemptsAt(id: string): AttemptRow[];
  /** Of a parent: its children's attempts, and theirs. */
  attemptsWithin(id: string): AttemptRow[];
  /** The step that the user most likely came to see. */
  foremost: RunStep;
  /** Whether times still grow. */
  isMoving: boolean;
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

export function indexRun(run: RunView): RunIndex {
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
    foremost: notable[0] ?? steps.get(run.attempts.at(-1)?.step ?? "") ?? (run.steps[0] as RunStep),
    isMoving: run.active || run.attempts.some(({ endedAt }) => endedAt === undefined),
  };
}
