import type { JsonValue } from "../core/workflow.ts";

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

export type RunField = (typeof RUN_FIELDS)[number];

export interface StepValues {
  result: string;
  data: JsonValue;
  status: string;
  /** Of a `for_each` step. */
  results?: string[];
}

/** What variables can name. `run` and `step` may be costly, and are asked only for what an expression reads. */
export interface Scope {
  inputs: Readonly<Record<string, string>>;
  today: string;
  loop: number;
  item?: JsonValue;
  index?: number;
  run(field: RunField): JsonValue | Promise<JsonValue>;
  /** For the filter of that name. */
  activity(date: string): JsonValue | Promise<JsonValue>;
  step(id: string): StepValues | undefined;
}

/** The scope as one object of variables. Steps and the run's fields are fetched only when they are read. */
export function variablesOf(scope: Scope): object {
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
