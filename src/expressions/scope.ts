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
  "branch",
  "base",
  "dirty",
  "changed",
  "diff",
] as const;

export type RunVariableName = (typeof RUN_FIELDS)[number];

/** The members of `steps.<id>` that come from git. Only a step with `for_each` has `diffs`. */
const STEP_CHANGE_FIELDS = ["changed", "diff", "diffs"] as const;

export type StepChangeField = (typeof STEP_CHANGE_FIELDS)[number];

/** What `steps.<id>` holds in an expression, besides its changes. */
export interface StepOutputVariables {
  result: string;
  data: JsonValue;
  status: string;
  /** Of a command that has exited. For a `for_each`, a list. */
  exit_code?: JsonValue;
  /** The result of each instance, if the step has `for_each`. */
  results?: string[];
}

/**
 * What becomes of a value in which a filter has cut or changed a secret. `allow` is for commands and conditions, whose
 * values are not kept. `mask` is for a reader: the filters get `***`. `refuse` is for what is stored and used later.
 */
export type AlteredSecretPolicy = "allow" | "mask" | "refuse";

/** The values that an expression can read. Its functions may be costly, so they are called only for what is read. */
export interface ExpressionScope {
  inputs: Readonly<Record<string, string>>;
  today: string;
  loop: number;
  round?: number;
  /** Set in `until` and `finish_when`. These names outrank inputs, which outrank all others. */
  own?: Pick<StepOutputVariables, "result" | "data">;
  item?: JsonValue;
  index?: number;
  /** Default: `refuse`. */
  alteredSecrets?: AlteredSecretPolicy;
  /** Told of two texts that a comparison finds different only in case or white space. Says whether they count as equal. */
  nearMiss?(left: string, right: string): boolean;
  run(field: RunVariableName): JsonValue | Promise<JsonValue>;
  /** Computes the `activity` filter: the runs and commits of one day. */
  activity(date: string): JsonValue | Promise<JsonValue>;
  step(id: string): StepOutputVariables | undefined;
  stepChanges(id: string, field: StepChangeField): JsonValue | Promise<JsonValue>;
}

/** Changes the scope itself, because a copy would call its getters. */
export const withAlteredSecrets = (policy: AlteredSecretPolicy, scope: ExpressionScope): ExpressionScope =>
  Object.assign(scope, { alteredSecrets: policy });

/** A step's changes are not enumerable, so that a filter which is given the whole step neither shows them nor asks git. */
function stepVariables(scope: ExpressionScope, id: string): StepOutputVariables | undefined {
  const step = scope.step(id);
  for (const field of STEP_CHANGE_FIELDS)
    if (step) Object.defineProperty(step, field, { get: () => scope.stepChanges(id, field) });
  return step;
}

/** The scope as one object of variables. Steps and the run's fields are fetched only when they are read. */
export function variablesOf(scope: ExpressionScope): object {
  const run = {};
  for (const field of RUN_FIELDS) Object.defineProperty(run, field, { get: () => scope.run(field) });
  const steps = new Proxy(
    {},
    {
      get: (_, id) => (typeof id === "string" ? stepVariables(scope, id) : undefined),
      getOwnPropertyDescriptor: () => ({ configurable: true }),
    },
  );
  const { today, loop, round, index, inputs, own = {} } = scope;
  const variables = {
    today,
    loop,
    round,
    index,
    run,
    steps,
    get item() {
      return scope.item;
    },
  };
  // These may have getters, which a spread would call.
  for (const named of [inputs, own]) Object.defineProperties(variables, Object.getOwnPropertyDescriptors(named));
  return variables;
}

/** Inputs and results are always text, so in a condition the texts `false` and `[]` are false too. */
export function isTrue(value: unknown): boolean {
  if (typeof value === "string") return !/^(false|\[\s*\])?$/i.test(value.trim());
  return Array.isArray(value) ? value.length > 0 : value !== false && value !== null && value !== undefined;
}
