// Checks an `output_schema` when a template loads, and a step's data against it afterwards.
import type { JsonValue } from "../core/workflow.ts";
import { type Localized, words } from "../messages/localization.ts";
import { demandOf } from "../messages/schema-violations.ts";
import { didYouMeanHint } from "../messages/source-problem.ts";
import { type FaultCollector, forExample } from "../yaml/fault-collector.ts";
import { nodeAt, type SourceSpan, toJson, type YamlNode } from "../yaml/tree.ts";
import { causeOf, keywordsOf, type SchemaViolation, violationsOfData, violationsOfSchema } from "./json-schema.ts";

function describe({ keyword, argument, pointer, value }: SchemaViolation): Localized {
  const { en, zh } = demandOf(keyword, argument, value);
  if (!pointer.startsWith("*")) return words(`data${pointer}: ${en}`, `data${pointer}：${zh}`);
  return words(`the name of data${pointer.slice(1)}: ${en}`, `data${pointer.slice(1)} 的字段名：${zh}`);
}

export const schemaViolations = async (schema: JsonValue, data: JsonValue): Promise<Localized[]> =>
  (await violationsOfData(schema, data)).map(describe);

const EXAMPLE = forExample("{ type: object, properties: { risk: { type: string } }, required: [risk] }");

function keyCalled(name: string, node: YamlNode): SourceSpan | undefined {
  if (node.kind === "text") return undefined;
  if (node.kind === "mapping" && node.entries.has(name)) return node.entries.get(name)?.key;
  const children = node.kind === "list" ? node.items : [...node.entries.values()].map(({ value }) => value);
  return children.map((child) => keyCalled(name, child)).find(Boolean);
}

function reportInvalid(violations: SchemaViolation[], schema: YamlNode, faults: FaultCollector): void {
  const reported: string[] = [];
  // One mistake also fails every `anyOf` around it, so only the deepest violation on each path is reported.
  for (const { keyword, argument, pointer, value } of violations.toSorted(
    (a, b) => b.pointer.length - a.pointer.length,
  )) {
    if (faults.isFull("error") || reported.some((deeper) => `${deeper}/`.startsWith(`${pointer}/`))) continue;
    reported.push(pointer);
    const path = pointer
      .split("/")
      .slice(1)
      .map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const [node, name] = [nodeAt(schema, path), ["output_schema", ...path].join(".")];
    const isBadChoice = node.kind === "text" && keyword === "enum";
    const { en, zh } = isBadChoice
      ? words("must be equal to one of the allowed values", "不是允许的值")
      : demandOf(keyword, argument, value);
    const cure = isBadChoice ? faults.choose(node.text, JSON.parse(`[${argument}]`)) : EXAMPLE;
    faults.error(node, words(`${name} ${en}`, `${name} ${zh}`), cure);
  }
}

async function reportUnknownKeywords(schema: YamlNode, faults: FaultCollector): Promise<void> {
  const { known, unknown } = await keywordsOf(toJson(schema));
  for (const keyword of unknown.filter((word) => !word.startsWith("x-")).slice(0, 20)) {
    const guess = faults.guess(keyword, known);
    faults.add(
      guess ? "error" : "warning",
      keyCalled(keyword, schema) ?? schema,
      words(`JSON Schema has no keyword "${keyword}"`, `JSON Schema 没有关键字「${keyword}」`),
      guess ? didYouMeanHint(guess) : words('fields belong under "properties"', "字段应写在「properties」之下"),
    );
  }
}

async function check(schema: YamlNode, faults: FaultCollector): Promise<void> {
  const written = toJson(schema);
  if (typeof written === "boolean") return;
  if (schema.kind !== "mapping") {
    const what = words('"output_schema" must be a JSON Schema', "「output_schema」必须是 JSON Schema");
    return faults.error(schema, what, EXAMPLE);
  }
  try {
    const violations = await violationsOfSchema(written);
    if (violations.length > 0) return reportInvalid(violations, schema, faults);
    // Validating any value shows up a `$ref` that only leads back to itself.
    await violationsOfData(written, null);
    await reportUnknownKeywords(schema, faults);
  } catch (error) {
    const cause = causeOf(error);
    faults.error(
      schema,
      words(`this output_schema cannot be used: ${cause}`, `此 output_schema 无法使用：${cause}`),
      words(
        "check its patterns, and that each $ref leads to a place within it",
        "请检查其中的正则表达式，且 $ref 只能指向其内部",
      ),
    );
  }
}

/** Finds mistakes in the schemas themselves, which would otherwise show only after a step has been paid for. */
export async function checkOutputSchemas(schemas: YamlNode[], faults: FaultCollector): Promise<void> {
  const distinct = new Map(schemas.toReversed().map((schema) => [JSON.stringify(toJson(schema)), schema]));
  for (const schema of distinct.values()) await check(schema, faults);
}
