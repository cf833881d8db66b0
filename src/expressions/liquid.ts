// Expressions that are more than a name. Liquid is given no files, no prototypes and a bounded amount of memory.
import { defaultOperators, Liquid, type Operators, toValue, toValueSync } from "liquidjs";
import type { JsonValue } from "../core/workflow.ts";
import { WfeError } from "../messages/error.ts";
import { oneLine } from "../messages/text.ts";
import { words } from "../messages/words.ts";
import { FILTERS } from "./filters.ts";
import { type Scope, variablesOf } from "./scope.ts";
import { isTrue } from "./values.ts";

type Comparison = (left: unknown, right: unknown) => boolean;

/** Liquid's own operators are generators, and one that has not been run counts as true. */
function standard(operator: string, left: unknown, right: unknown): boolean {
  const start = defaultOperators[operator] as (left: unknown, right: unknown) => unknown;
  return toValueSync(start(left, right)) === true;
}

const isNumeral = (value: unknown): boolean =>
  typeof value === "string" && /^[-+]?(\d+(\.\d*)?|\.\d+)$/.test(value.trim());

/** Text as the number or truth value that it spells, if it is set beside one. */
function like(other: unknown, value: unknown): unknown {
  if (typeof value !== "string") return value;
  if (typeof other === "number" && isNumeral(value)) return Number(value);
  const word = value.trim().toLowerCase();
  return typeof other === "boolean" && (word === "true" || word === "false") ? word === "true" : value;
}

const equal: Comparison = (left, right) => standard("==", like(right, left) ?? null, like(left, right) ?? null);

function ordered(operator: "<" | ">" | "<=" | ">="): Comparison {
  return (left, right) => {
    const sides = [left, right];
    if (sides.some((side) => (toValue(side) ?? "") === "")) return false;
    const odd = sides.find((side) => typeof side !== "number" && !isNumeral(side));
    if (odd === undefined) return standard(operator, Number(left), Number(right));
    if (!sides.some((side) => typeof side === "number")) return standard(operator, left, right);
    const shown = oneLine(JSON.stringify(odd), 60);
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
    Array.isArray(whole) ? whole.some((item) => equal(item, part)) : standard("contains", whole, part),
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
  // Counted in characters and list items: room to pass the largest input through a few filters.
  memoryLimit: 40_000_000,
});
for (const name of Object.keys(liquid.filters)) if (!FILTERS.has(name)) delete liquid.filters[name];

/** No variable can have this name, so only our filter finds the scope under it. */
const SCOPE = Symbol("scope");

liquid.registerFilter("activity", function (date: unknown) {
  return (this.context.environments as { [SCOPE]: Scope })[SCOPE].activity(String(date ?? ""));
});

/** Liquid takes a `not` that opens a group for a variable. It reads from the right, so `true and` changes nothing. */
const withGroupsMended = (source: string): string =>
  source.replace(
    /("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|\(\s*(?=not[\s("'])/gs,
    (_, quoted?: string) => quoted ?? "(true and ",
  );

export async function interpret(source: string, scope: Scope): Promise<JsonValue> {
  const variables = { ...variablesOf(scope), [SCOPE]: scope };
  const value: unknown = toValue(await liquid.evalValue(withGroupsMended(source), variables));
  if (typeof value !== "number" || Number.isFinite(value)) return (value ?? null) as JsonValue;
  throw new WfeError("expression-failed", words("the arithmetic gives no number", "运算结果不是有效的数字"));
}
