import { didYouMeanHint } from "../messages/source-problem.ts";
import { type Localized, words } from "../messages/words.ts";
import type { Faults } from "./faults.ts";
import { mustBeMapping, type Schema } from "./schema.ts";
import { reportBadColon } from "./syntax-errors.ts";
import { isEmpty, type SourceSpan, type YamlMapping, type YamlNode, type YamlScalar } from "./tree.ts";

export type FieldSchemas = Record<string, Schema<unknown>>;

/** The type of the value that a schema reads. */
export type ReadBy<F> = F extends Schema<infer T> ? T : never;

/** The values of a mapping's known keys. `misread` lists those already reported as misspelt or badly valued. */
export type RecordValues<F extends FieldSchemas> = { [K in keyof F]?: ReadBy<F[K]> } & {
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
  faults: Faults,
): string | undefined {
  if (reportBadColon(key, faults)) return /^\w+/.exec(key.text)?.[0];
  const synonym = ownValue(rules.synonyms, key.text);
  const meant = synonym && !mapping.entries.has(synonym) ? synonym : faults.guess(key.text, Object.keys(fields));
  if (meant) {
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
    ownValue(rules.misplaced, key.text) ?? cure,
  );
}

function isLeftOut(value: YamlNode, field: Schema<unknown>): boolean {
  return isEmpty(value) && !(field.verbatim && value.at < value.end);
}

/** A mapping with these keys. A key without a value counts as left out. */
export const record = <F extends FieldSchemas>(
  example: string,
  fields: F,
  rules: KeyRules = {},
): Schema<RecordValues<F>> => ({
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
    for (const { key, value, anchored } of node.entries.values()) {
      const field = ownValue(fields, key.text);
      if (!field) {
        const meant = anchored || key.text.startsWith("x-") ? "" : reportUnknown(key, node, fields, rules, faults);
        if (meant) misread.push(meant);
      } else if (!isLeftOut(value, field)) {
        values[key.text] = field.read(value, key.text, faults);
        if (values[key.text] === undefined) misread.push(key.text);
      }
    }
    for (const key of rules.required ?? []) {
      if (values[key] !== undefined || misread.includes(key)) continue;
      faults.error(
        node.entries.get(key)?.key ?? node,
        words(`"${key}" is missing`, `缺少「${key}」`),
        words(`add it, as in: ${example}`, `请补上，例如：${example}`),
      );
    }
    if (misread.length > 0) values.misread = misread;
    return values as RecordValues<F>;
  },
});
