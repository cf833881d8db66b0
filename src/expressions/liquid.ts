// Evaluates operators and filters through Liquid, which gets no files, no prototypes and limited memory.
import { defaultOperators, Liquid, type Operators, toValue, toValueSync } from "liquidjs";
import type { JsonValue } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { FILTERS } from "./allowed-filters.ts";
import { type ExpressionScope, isTrue, variablesOf } from "./scope.ts";

type ComparisonOperator = (left: unknown, right: unknown) => boolean;

/** Liquid's operators return a generator, which would count as true unless it is run to its end. */
function applyBuiltIn(operator: string, left: unknown, right: unknown): boolean {
  const start = defaultOperators[operator] as (left: unknown, right: unknown) => unknown;
  return toValueSync(start(left, right)) === true;
}

const isNumeral = (value: unknown): boolean =>
  typeof value === "string" && /^[-+]?(\d+(\.\d*)?|\.\d+)$/.test(value.trim());

/** Converts text such as "10" or "true" to a number or a boolean, if `other` is of that type. */
function coerceTo(other: unknown, value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (typeof other === "number" && isNumeral(value)) return Number(value);
  const word = value.trim().toLowerCase();
  return typeof other === "boolean" && (word === "true" || word === "false") ? word === "true" : value;
}

const equal: ComparisonOperator = (left, right) =>
  applyBuiltIn("==", coerceTo(right, left) ?? null, coerceTo(left, right) ?? null);

function ordered(operator: "<" | ">" | "<=" | ">="): ComparisonOperator {
  return (left, right) => {
    const sides = [left, right];
    if (sides.some((side) => (toValue(side) ?? "") === "")) return false;
    const nonNumber = sides.find((side) => typeof side !== "number" && !isNumeral(side));
    if (nonNumber === undefined) return applyBuiltIn(operator, Number(left), Number(right));
    if (!sides.some((side) => typeof side === "number")) return applyBuiltIn(operator, left, right);
    const shown = oneLine(JSON.stringify(nonNumber), 60);
    throw new WfeError("expression-failed", words(`${shown} is not a number`, `${shown} 不是数字`));
  };
}

const operators: Operators = {
  "==": equal,
  "!=": (left: unknown, right: unknown) => !equal(left, right),
  "<": ordered("<"),
  ">": ordered(">"),
  "<=": ordered("<="),
  ">=": ordered(">="),
  contains: (whole: unknown, part: unknown) =>
    Array.isArray(whole) ? whole.some((item) => equal(item, part)) : applyBuiltIn("contains", whole, part),
  not: (value: unknown) => !isTrue(toValue(value)),
  and: (left: unknown, right: unknown) => isTrue(toValue(left)) && isTrue(toValue(right)),
  or: (left: unknown, right: unknown) => isTrue(toValue(left)) || isTrue(toValue(right)),
};

const liquid = new Liquid({
  operators,
  locale: "en-US",
  templates: {},
  groupedExpressions: true,
  ownPropertyOnly: true,
  strictFilters: true,
  // The limit counts characters and list items. It is enough to pass the largest input through a few filters.
  memoryLimit: 40_000_000,
});
for (const name of Object.keys(liquid.filters)) if (!FILTERS.has(name)) delete liquid.filters[name];

/** The key under which the `activity` filter finds the scope. It is a symbol, so no expression can reach it. */
const SCOPE = Symbol("scope");

liquid.registerFilter("activity", function (date: unknown) {
  return (this.context.environments as { [SCOPE]: ExpressionScope })[SCOPE].activity(String(date ?? ""));
});

/** Liquid mistakes the `not` in `(not x)` for a variable. `(true and not x)` has the same value and is read rightly. */
const withNotInGroupsFixed = (source: string): string =>
  source.replace(
    /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|\(\s*(?=not[\s("'])/gs,
    (_, quoted?: string) => quoted ?? "(true and ",
  );

/** Liquid wraps what is thrown while a variable is read, which would hide an interruption. */
function rethrowUnwrapped(error: Error & { originalError?: unknown }): never {
  throw error.originalError instanceof WfeError ? error.originalError : error;
}

export async function evaluateWithLiquid(source: string, scope: ExpressionScope): Promise<JsonValue> {
  const variables = Object.assign(variablesOf(scope), { [SCOPE]: scope });
  const value: unknown = toValue(
    await liquid.evalValue(withNotInGroupsFixed(source), variables).catch(rethrowUnwrapped),
  );
  if (typeof value !== "number" || Number.isFinite(value)) return (value ?? null) as JsonValue;
  throw new WfeError("expression-failed", words("the arithmetic gives no number", "运算结果不是有效的数字"));
}
