// Says what a JSON Schema keyword asks of a value that does not satisfy it.
import type { JsonValue } from "../core/workflow.ts";
import { type Localized, words } from "./localization.ts";

const quoted = (names: string[]): string => names.map((name) => `'${name}'`).join(", ");

const lackedBy = (value: JsonValue, names: string[]): string[] =>
  names.filter((name) => !Object.hasOwn(Object(value), name));

const bound = (sign: string) => (limit: unknown) => words(`must be ${sign} ${limit}`, `必须 ${sign} ${limit}`);
const atMost = (en: string, zh: string) => (limit: unknown) =>
  words(`must NOT have more than ${limit} ${en}`, `最多只能有 ${limit} ${zh}`);
const atLeast = (en: string, zh: string) => (limit: unknown) =>
  words(`must NOT have fewer than ${limit} ${en}`, `至少要有 ${limit} ${zh}`);

function dependent(rules: unknown, value: JsonValue): Localized {
  const needed = (rules as [string, unknown][]).flatMap(([name, others]) =>
    Object.hasOwn(Object(value), name) && Array.isArray(others) ? lackedBy(value, others) : [],
  );
  if (needed.length === 0) return words('must match "dependencies"', "必须符合「dependencies」");
  return words(`must also have property ${quoted(needed)}`, `还必须有字段 ${quoted(needed)}`);
}

/** `argument` is the keyword's value as the validator has prepared it: for `enum` and `const`, JSON text. */
const DEMANDS: Record<string, (argument: unknown, value: JsonValue) => Localized> = {
  type: (types) => words(`must be ${[types].flat().join(" or ")}`, `必须是 ${[types].flat().join(" 或 ")}`),
  enum: (values) => words(`must be equal to one of the allowed values: [${values}]`, `必须是这些值之一：[${values}]`),
  const: (only) => words(`must be equal to constant: ${only}`, `必须等于 ${only}`),
  required(names, value) {
    const lacked = quoted(lackedBy(value, names as string[]));
    return words(`must have required property ${lacked}`, `缺少必需的字段 ${lacked}`);
  },
  dependentRequired: dependent,
  dependencies: dependent,
  pattern: (pattern) =>
    words(`must match pattern "${Object(pattern).source}"`, `必须匹配正则表达式「${Object(pattern).source}」`),
  format: (name) => words(`must match format "${name}"`, `必须符合格式「${name}」`),
  multipleOf: (factor) => words(`must be multiple of ${factor}`, `必须是 ${factor} 的倍数`),
  minimum: bound(">="),
  maximum: bound("<="),
  exclusiveMinimum: bound(">"),
  exclusiveMaximum: bound("<"),
  minLength: atLeast("characters", "个字符"),
  maxLength: atMost("characters", "个字符"),
  minItems: atLeast("items", "项"),
  maxItems: atMost("items", "项"),
  minProperties: atLeast("properties", "个字段"),
  maxProperties: atMost("properties", "个字段"),
  uniqueItems: () => words("must NOT have duplicate items", "不能有重复的项"),
  contains: () => words('must have the right number of items that match "contains"', "符合「contains」的项数不对"),
  anyOf: () => words("must match a schema in anyOf", "必须符合 anyOf 中的某一个"),
  oneOf: () => words("must match exactly one schema in oneOf", "必须恰好符合 oneOf 中的一个"),
  not: () => words('must NOT match the schema under "not"', "不能符合「not」之下的写法"),
  false: (holder) =>
    /^(?:(?:additional|unevaluated)(?:Properties|Items)|items)$/.test(String(holder))
      ? words(`must be left out, since ${holder} is false`, `必须去掉，因为 ${holder} 是 false`)
      : words("is not allowed", "不允许出现"),
};

export const demandOf = (keyword: string, argument: unknown, value: JsonValue): Localized =>
  DEMANDS[keyword]?.(argument, value) ?? words(`must match "${keyword}"`, `必须符合「${keyword}」`);
