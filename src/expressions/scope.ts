// The values that an expression can read, and which of them count as true.
import type { JsonValue } from "../core/workflow.ts";

/** The members of the `run` variable, as in `{{ run.cwd }}`. */
export const RUN_FIELDS = [
  "id",
  "cwd",
  "started_in",
  "home",
  "dir",
  "conversation",
  "root",
  "base",
  "dirty",
  "changed",
  "diff",
] as const;

export type RunVariableName = (typeof RUN_FIELDS)[number];

/** What `steps.<id>` holds in an expression. */
export interface StepOutputVariables {
  result: string;
  data: JsonValue;
  status: string;
  /** The result of each instance, if the step has `for_each`. */
  results?: string[];
}

/** The values that an expression can read. `run` and `step` may be costly, so they are called only for what is read. */
export interface ExpressionScope {
  inputs: Readonly<Record<string, string>>;
  today: string;
  loop: number;
  item?: JsonValue;
  index?: number;
  run(field: RunVariableName): JsonValue | Promise<JsonValue>;
  /** Computes the `activity` filter: the runs and commits of one day. */
  activity(date: string): JsonValue | Promise<JsonValue>;
  step(id: string): StepOutputVariables | undefined;
}

/** The scope as one object of variables. Steps and the run's fields are fetched only when they are read. */
export function variablesOf(scope: ExpressionScope): object {
  const run = {};
  for (const field of RUN_FIELDS) Object.defineProperty(run, field, { get: () => scope.run(field) });
  const steps = new Proxy(
    {},
    {
      get: (_, id) => (typeof id === "string" ? scope.step(id) : undefined),
      getOwnPropertyDescriptor: () => ({ configurable: true }),
    },
  );
  const { today, loop, item, index, inputs } = scope;
  return { today, loop, item, index, run, steps, ...inputs };
}

/** Inputs and results are always text, so in a condition the texts `false` and `[]` are false too. */
export function isTrue(value: unknown): boolean {
  if (typeof value === "string") return !/^(false|\[\s*\])?$/i.test(value.trim());
  return Array.isArray(value) ? value.length > 0 : value !== false && value !== null && value !== undefined;
}
