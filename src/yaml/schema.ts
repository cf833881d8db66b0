// Schemas for YAML values. Each holds both its reader and its JSON Schema, so that the two cannot drift apart.
import type { JsonValue } from "../core/workflow.ts";
import { type Localized, words } from "../messages/localization.ts";
import { didYouMeanHint } from "../messages/source-problem.ts";
import { FaultCollector, forExample, keyIsIgnored } from "./fault-collector.ts";
import { reportBadColon } from "./syntax-errors.ts";
import { isEmpty, type SourceSpan, type YamlEntry, type YamlMapping, type YamlNode, type YamlScalar } from "./tree.ts";

/** How to read one kind of YAML value as a `T`, and the JSON Schema that describes it to editors. */
export interface YamlSchema<T> {
  schema: { [keyword: string]: JsonValue };
  /** Returns undefined if it has reported a fault. */
  read(node: YamlNode, key: string, faults: FaultCollector): T | undefined;
  /** If set, `null` and `~` are read as text. Otherwise they mean that the key was left out. */
  verbatim?: boolean;
  /** Set by `lenient`. */
  isLenient?: boolean;
}

function mustBe(node: YamlNode, key: string, wanted: Localized, cure: Localized, faults: FaultCollector): undefined {
  return faults.error(node, words(`"${key}" must be ${wanted.en}`, `「${key}」必须是${wanted.zh}`), cure);
}

function mustBeMapping(node: YamlNode, key: string, example: string, faults: FaultCollector): undefined {
  if (node.kind === "text" && reportBadColon(node, faults)) return undefined;
  return mustBe(node, key, words("keys and values", "键值映射"), forExample(example), faults);
}

export const described = <T>(description: string, inner: YamlSchema<T>): YamlSchema<T> => ({
  ...inner,
  schema: { description, ...inner.schema },
});

/**
 * Marks a key that was added after the first release. Unknown keys are accepted, so a template may use its name for
 * something else. A near miss of it or a faulty value therefore only warns, and is ignored.
 */
export const lenient = <T>(inner: YamlSchema<T>): YamlSchema<T> => ({ ...inner, isLenient: true });

/**
 * For a lenient key: a value with an anchor may be there only for its aliases, as under any unknown key. It counts
 * only if one of them stands under one of `ownKeys`.
 */
export const unlessOnlyAnchor = <T>(ownKeys: string[], inner: YamlSchema<T>): YamlSchema<T> => ({
  ...inner,
  read(node, key, faults) {
    const value = inner.read(node, key, faults);
    const anchored = [node, ...(node.kind === "list" ? node.items : [])].flatMap((each) => each.aliasedUnder ?? []);
    if (anchored.length === 0 || anchored.some((keys) => ownKeys.some((own) => keys.has(own)))) return value;
    if (faults.errors > 0) return undefined;
    return faults.warn(
      node,
      keyIsIgnored(words(`"${key}" holds a YAML anchor`, `「${key}」存放的是 YAML 锚点`)),
      words(
        `put the anchor under "x-${key}"; if you mean the key too, give it the alias`,
        `请把锚点放到「x-${key}」之下；若也想使用该键，请在这里写别名`,
      ),
    );
  },
});

/** Any scalar, kept as the text that was typed even if it looks like a number or a boolean. */
export const text: YamlSchema<YamlScalar> = {
  schema: { type: ["string", "number", "boolean"] },
  read(node, key, faults) {
    if (node.kind === "text") return node;
    const cure = words("if it is meant as text, put it in quotes", "如果本意是文本，请加上引号");
    return mustBe(node, key, words("text", "文本"), cure, faults);
  },
};

export const anything: YamlSchema<YamlNode> = { schema: {}, read: (node) => node };

/** The schema of a scalar that `parse` converts. `parse` returns undefined for text that it refuses. */
function scalar<T>(
  schema: YamlSchema<T>["schema"],
  wanted: Localized,
  cure: Localized,
  parse: (typed: string) => T | undefined,
): YamlSchema<T> {
  const read: YamlSchema<T>["read"] = (node, key, faults) =>
    (node.kind === "text" ? parse(node.text.trim()) : undefined) ?? mustBe(node, key, wanted, cure, faults);
  return { schema, read };
}

export const boolean: YamlSchema<boolean> = scalar(
  { enum: [true, false, "true", "false", "yes", "no", "on", "off"] },
  words("true or false", " true 或 false"),
  words("write true or false", "请写 true 或 false"),
  (typed) => (/^(true|yes|on|y|1)$/i.test(typed) ? true : /^(false|no|off|n|0)$/i.test(typed) ? false : undefined),
);

export const wholeNumber = (min: number): YamlSchema<number> =>
  scalar(
    { type: ["integer", "string"], minimum: min, pattern: "^\\d+$" },
    min > 0 ? words(`a whole number of at least ${min}`, `不小于 ${min} 的整数`) : words("a whole number", "非负整数"),
    forExample("2"),
    (typed) => (/^\+?\d{1,15}(\.0+)?$/.test(typed) && Number(typed) >= min ? Number(typed) : undefined),
  );

export const dollars: YamlSchema<number> = scalar(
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
export const duration = (minMs: number): YamlSchema<number> =>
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

export const oneOf = <T extends string>(...choices: T[]): YamlSchema<T> => ({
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
export const list = <T>(item: YamlSchema<T>, example: string): YamlSchema<T[]> => ({
  schema: { type: "array", items: item.schema },
  read(node, key, faults) {
    if (node.kind === "list") return node.items.flatMap((each) => item.read(each, key, faults) ?? []);
    return mustBe(node, key, words("a list", "列表"), forExample(`${key}: ${example}`), faults);
  },
});

/** A choice of two schemas: `first` reads nodes of the given kind, and `other` reads all others. */
export const either = <A, B>(
  kind: YamlNode["kind"],
  first: YamlSchema<A>,
  other: YamlSchema<B>,
): YamlSchema<A | B> => ({
  schema: { anyOf: [first.schema, other.schema] },
  read: (node, key, faults) => (node.kind === kind ? first : other).read(node, key, faults),
});

/** A list of texts. A single text counts as a list of one. */
export const texts: YamlSchema<YamlScalar[]> = either(
  "text",
  { ...text, read: (node) => (node.kind === "text" && node.text ? [node] : []) },
  list(text, "[a, b]"),
);

/** A mapping whose keys the user chooses, and whose values all have one schema. */
export const dictionary = <T>(inner: YamlSchema<T>, example: string): YamlSchema<{ key: YamlScalar; value: T }[]> => ({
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

export const namesNoProgram = (key: string): Localized => words(`"${key}" names no program`, `「${key}」没有写程序`);

export function checkEnvNames(env: { key: YamlScalar }[], faults: FaultCollector): void {
  for (const { key } of env) {
    if (/^[A-Za-z_]\w*$/.test(key.text)) continue;
    faults.error(
      key,
      words(`"${key.text}" cannot name an environment variable`, `「${key.text}」不能用作环境变量名`),
      words("use letters, digits and _, and no digit first", "请只用英文字母、数字和 _，且不以数字开头"),
    );
  }
}

type FieldSchemas = Record<string, YamlSchema<unknown>>;

/** The type of the value that a schema reads. */
export type SchemaOutput<F> = F extends YamlSchema<infer T> ? T : never;

/** The values of a mapping's known keys. `misread` lists those already reported as misspelt or badly valued. */
type ParsedMappingFields<F extends FieldSchemas> = { [K in keyof F]?: SchemaOutput<F[K]> } & {
  node: YamlMapping;
  misread?: string[];
};

/** The position of a key in the file, or of the whole mapping if the key is absent. */
export const keySpan = ({ node }: { node: YamlMapping }, key: string): SourceSpan => node.entries.get(key)?.key ?? node;

interface KeyRules {
  required?: string[];
  /** Maps other tools' names for a key to ours, for the suggestion in the error. */
  synonyms?: Record<string, string>;
  /** For each key that belongs at another level, the advice on where to put it. */
  misplaced?: Record<string, Localized>;
}

const ownValue = <T>(table: Record<string, T> | undefined, key: string): T | undefined =>
  table && Object.hasOwn(table, key) ? table[key] : undefined;

/** Returns the key that was probably meant. Such a near miss is an error, since the run would go wrong in silence. */
function reportUnknown(
  key: YamlScalar,
  mapping: YamlMapping,
  fields: FieldSchemas,
  rules: KeyRules,
  faults: FaultCollector,
): string | undefined {
  if (reportBadColon(key, faults)) return /^\w+/.exec(key.text)?.[0];
  const synonym = ownValue(rules.synonyms, key.text);
  const meant = synonym && !mapping.entries.has(synonym) ? synonym : faults.guess(key.text, Object.keys(fields));
  if (meant && !fields[meant]?.isLenient) {
    faults.error(key, words(`there is no key "${key.text}"`, `没有「${key.text}」这个键`), didYouMeanHint(meant));
    return meant;
  }
  const isAfterCommaInBraces =
    faults.text[mapping.at] === "{" && isEmpty(mapping.entries.get(key.text)?.value ?? mapping);
  const cure = isAfterCommaInBraces
    ? words("inside { }, text with a comma needs quotes", "在 { } 中，含逗号的文本要加引号")
    : words('remove it, or start it with "x-" to keep it as a note', "请删除；若想留作备注，请以「x-」开头");
  return faults.warn(
    key,
    words(`the key "${key.text}" means nothing here and is ignored`, `键「${key.text}」在这里没有含义，已忽略`),
    meant ? didYouMeanHint(meant) : (ownValue(rules.misplaced, key.text) ?? cure),
  );
}

/** Reads the value of a lenient key. A faulty one that has an anchor may be there for its aliases, and gets no warning. */
function readLeniently<T>(field: YamlSchema<T>, { key, value, anchored }: YamlEntry, faults: FaultCollector) {
  const own = new FaultCollector(faults.path, faults.text);
  const result = field.read(value, key.text, own);
  if (own.errors === 0) {
    for (const { what, cure, ...span } of own.found) faults.warn(span, what, cure);
    return result;
  }
  const errors = own.found.filter(({ severity }) => severity === "error");
  for (const { what, cure, ...span } of anchored ? [] : errors) faults.warn(span, keyIsIgnored(what), cure);
  return undefined;
}

const isLeftOut = (value: YamlNode, field: YamlSchema<unknown>): boolean =>
  isEmpty(value) && !(field.verbatim && value.at < value.end);

/** A mapping with these keys. A key without a value counts as left out. */
export const record = <F extends FieldSchemas>(
  example: string,
  fields: F,
  rules: KeyRules = {},
): YamlSchema<ParsedMappingFields<F>> => ({
  schema: {
    type: "object",
    properties: Object.fromEntries(Object.entries(fields).map(([key, { schema }]) => [key, schema])),
    patternProperties: { "^x-": {} },
    additionalProperties: false,
    ...(rules.required && { required: rules.required }),
  },
  read(node, name, faults) {
    if (node.kind !== "mapping") return mustBeMapping(node, name, example, faults);
    const values: Record<string, unknown> = { node };
    const misread: string[] = [];
    for (const entry of node.entries.values()) {
      const { key, value, anchored } = entry;
      const field = ownValue(fields, key.text);
      if (!field) {
        const meant = anchored || key.text.startsWith("x-") ? "" : reportUnknown(key, node, fields, rules, faults);
        if (meant) misread.push(meant);
      } else if (!isLeftOut(value, field)) {
        values[key.text] = field.isLenient ? readLeniently(field, entry, faults) : field.read(value, key.text, faults);
        if (values[key.text] === undefined) misread.push(key.text);
      }
    }
    for (const key of rules.required ?? []) {
      if (values[key] !== undefined || misread.includes(key)) continue;
      const cure = words(`add it, as in: ${example}`, `请补上，例如：${example}`);
      faults.error(keySpan({ node }, key), words(`"${key}" is missing`, `缺少「${key}」`), cure);
    }
    if (misread.length > 0) values.misread = misread;
    return values as ParsedMappingFields<F>;
  },
});
