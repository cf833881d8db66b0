// Look-ups over a run's steps and attempts, made once for each answer of the server.
import type { StepDisplayStatus } from "../../core/display-status.ts";
import type { AttemptRow, GraphStep, GraphStepWithStatus, RunDetail } from "../api-types.ts";

/** A nested step's id without its parent's. */
export const shortName = ({ id, parent }: GraphStep): string =>
  parent !== undefined && id.startsWith(`${parent}/`) ? id.slice(parent.length + 1) : id;

export const timeOf = (attempts: AttemptRow[], now: number): number =>
  attempts.reduce((sum, { startedAt, endedAt = now }) => sum + endedAt - startedAt, 0);

export function costOf(attempts: AttemptRow[]): number | undefined {
  const known = attempts.flatMap(({ costUsd }) => costUsd ?? []);
  return known.length > 0 ? known.reduce((sum, each) => sum + each) : undefined;
}

const BY_INTEREST: StepDisplayStatus[] = [
  "question",
  "asking",
  "failed",
  "crashed",
  "rejected",
  "paused",
  "running",
  "checking",
  "unavailable",
  "interrupted",
  "cancelled",
];

export class RunDetailLookup {
  readonly run: RunDetail;
  readonly steps: Map<string, GraphStepWithStatus>;
  readonly children: Map<string | undefined, GraphStepWithStatus[]>;
  /** The step that the user most likely came to see. */
  readonly defaultStep: GraphStepWithStatus;
  readonly #attempts: Map<string, AttemptRow[]>;

  constructor(run: RunDetail) {
    this.run = run;
    this.steps = new Map(run.steps.map((step) => [step.id, step]));
    this.children = Map.groupBy(run.steps, (step) => step.parent);
    this.#attempts = Map.groupBy(run.attempts, (attempt) => attempt.step);
    const leaves = run.steps.filter(({ id }) => !this.children.has(id));
    const [notable] = BY_INTEREST.flatMap((state) => leaves.find((step) => step.state === state && !step.isDone) ?? []);
    this.defaultStep =
      notable ??
      leaves.find(({ outage }) => outage) ??
      this.steps.get(run.attempts.at(-1)?.step ?? "") ??
      (run.steps[0] as GraphStepWithStatus);
  }

  attemptsAt(id: string): AttemptRow[] {
    return this.#attempts.get(id) ?? [];
  }

  /** The attempts of all the descendants of a parent step. */
  attemptsWithin(parent: string): AttemptRow[] {
    return (this.children.get(parent) ?? []).flatMap(({ id }) => [...this.attemptsAt(id), ...this.attemptsWithin(id)]);
  }
}
