// Schemas for YAML values. Each holds both its reader and its JSON Schema, so that the two cannot drift apart.
import type { JsonValue } from "../core/workflow.ts";
import { type Localized, words } from "../messages/words.ts";
import { type Faults, forExample } from "./faults.ts";
import { reportBadColon } from "./syntax-errors.ts";
import { isEmpty, type YamlNode, type YamlScalar } from "./tree.ts";

/** How to read one kind of YAML value as a `T`, and the JSON Schema that describes it to editors. */
export interface Schema<T> {
  schema: { [keyword: string]: JsonValue };
  /** Returns undefined if it has reported a fault. */
  read(node: YamlNode, key: string, faults: Faults): T | undefined;
  /** If set, `null` and `~` are read as text. Otherwise they mean that the key was left out. */
  verbatim?: boolean;
}

function mustBe(node: YamlNode, key: string, wanted: Localized, cure: Localized, faults: Faults): undefined {
  return faults.error(node, words(`"${key}" must be ${wanted.en}`, `「${key}」必须是${wanted.zh}`), cure);
}

export function mustBeMapping(node: YamlNode, key: string, example: string, faults: Faults): undefined {
  if (node.kind === "text" && reportBadColon(node, faults)) return undefined;
  return mustBe(node, key, words("keys and values", "键值映射"), forExample(example), faults);
}

export const described = <T>(description: string, inner: Schema<T>): Schema<T> => ({
  ...inner,
  schema: { description, ...inner.schema },
});

/** Any scalar, kept as the text that was typed even if it looks like a number or a boolean. */
export const text: Schema<YamlScalar> = {
  schema: { type: ["string", "number", "boolean"] },
  read(node, key, faults) {
    if (node.kind === "text") return node;
    const cure = words("if it is meant as text, put it in quotes", "如果本意是文本，请加上引号");
    return mustBe(node, key, words("text", "文本"), cure, faults);
  },
};

export const anything: Schema<YamlNode> = { schema: {}, read: (node) => node };

/** The schema of a scalar that `parse` converts. `parse` returns undefined for text that it refuses. */
function scalar<T>(
  schema: Schema<T>["schema"],
  wanted: Localized,
  cure: Localized,
  parse: (typed: string) => T | undefined,
): Schema<T> {
  const read: Schema<T>["read"] = (node, key, faults) =>
    (node.kind === "text" ? parse(node.text.trim()) : undefined) ?? mustBe(node, key, wanted, cure, faults);
  return { schema, read };
}

export const boolean: Schema<boolean> = scalar(
  { enum: [true, false, "true", "false", "yes", "no", "on", "off"] },
  words("true or false", " true 或 false"),
  words("write true or false", "请写 true 或 false"),
  (typed) => (/^(true|yes|on|y|1)$/i.test(typed) ? true : /^(false|no|off|n|0)$/i.test(typed) ? false : undefined),
);

export const wholeNumber = (min: number): Schema<number> =>
  scalar(
    { type: ["integer", "string"], minimum: min, pattern: "^\\d+$" },
    min > 0 ? words(`a whole number of at least ${min}`, `不小于 ${min} 的整数`) : words("a whole number", "非负整数"),
    forExample("2"),
    (typed) => (/^\+?\d{1,15}(\.0+)?$/.test(typed) && Number(typed) >= min ? Number(typed) : undefined),
  );

export const dollars: Schema<number> = scalar(
  { type: "number", exclusiveMinimum: 0 },
  words("a number above 0", "大于 0 的数字"),
  forExample("2.50"),
  (typed) => (/^(\d{1,15}(\.\d*)?|\.\d+)$/.test(typed) && Number(typed) > 0 ? Number(typed) : undefined),
);

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION = /^(?:\d+(?:\.\d+)? ?(?:ms|s|m|h|d) ?)+$/;
/** Node fires a timer at once if its delay is 25 days or more. */
const MAX_MS = 24 * 86_400_000;

/** Read as milliseconds. A bare number is refused: it is seconds in some tools and minutes in others. */
export const duration = (minMs: number): Schema<number> =>
  scalar(
    { type: "string", pattern: DURATION.source },
    words(`a time with its unit, from ${minMs}ms to 24d`, `带单位的时长（${minMs}ms 到 24d）`),
    forExample("90s, 10m, 2h"),
    (typed) => {
      if (typed.length > 40 || !DURATION.test(typed)) return undefined;
      const parts = [...typed.matchAll(/([\d.]+) ?([a-z]+)/g)];
      const ms = Math.round(parts.reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNIT_MS[unit] ?? 0), 0));
      return ms >= minMs && ms <= MAX_MS ? ms : undefined;
    },
  );

export const oneOf = <T extends string>(...choices: T[]): Schema<T> => ({
  schema: { enum: choices },
  read(node, key, faults) {
    const typed = text.read(node, key, faults)?.text;
    if (typed === undefined) return undefined;
    const choice = choices.find((word) => word === typed.trim());
    if (choice || (/：/.test(typed) && reportBadColon(node, faults))) return choice;
    const what = words(`"${key}" cannot be "${typed}"`, `「${key}」不能是「${typed}」`);
    return faults.error(node, what, faults.choose(typed, choices));
  },
});

/** A list. Faulty items are reported and left out. */
export const list = <T>(item: Schema<T>, example: string): Schema<T[]> => ({
  schema: { type: "array", items: item.schema },
  read(node, key, faults) {
    if (node.kind === "list") return node.items.flatMap((each) => item.read(each, key, faults) ?? []);
    return mustBe(node, key, words("a list", "列表"), forExample(`${key}: ${example}`), faults);
  },
});

/** A choice of two schemas: `first` reads nodes of the given kind, and `other` reads all others. */
export const either = <A, B>(kind: YamlNode["kind"], first: Schema<A>, other: Schema<B>): Schema<A | B> => ({
  schema: { anyOf: [first.schema, other.schema] },
  read: (node, key, faults) => (node.kind === kind ? first : other).read(node, key, faults),
});

/** A list of texts. A single text counts as a list of one. */
export const texts: Schema<YamlScalar[]> = either(
  "text",
  { ...text, read: (node) => (node.kind === "text" && node.text ? [node] : []) },
  list(text, "[a, b]"),
);

/** A mapping whose keys the user chooses, and whose values all have one schema. */
export const dictionary = <T>(inner: Schema<T>, example: string): Schema<{ key: YamlScalar; value: T }[]> => ({
  schema: { type: "object", additionalProperties: inner.schema },
  read(node, name, faults) {
    if (node.kind !== "mapping") return mustBeMapping(node, name, `${name}: ${example}`, faults);
    return [...node.entries.values()].flatMap(({ key, value: written }) => {
      if (isEmpty(written) && reportBadColon(key, faults)) return [];
      const value = inner.read(written, key.text, faults);
      return value === undefined ? [] : { key, value };
    });
  },
});

export function checkEnvNames(env: { key: YamlScalar }[], faults: Faults): void {
  for (const { key } of env) {
    if (/^[A-Za-z_]\w*$/.test(key.text)) continue;
    faults.error(
      key,
      words(`"${key.text}" cannot name an environment variable`, `「${key.text}」不能用作环境变量名`),
      words("use letters, digits and _, and no digit first", "请只用英文字母、数字和 _，且不以数字开头"),
    );
  }
}
