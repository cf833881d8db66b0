// Finds mistakes in an `output_schema` itself, which would otherwise show only after the step has been paid for.
import { Ajv, type ErrorObject, type Options } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import { words } from "../messages/words.ts";
import { didYouMean, type Faults, forExample } from "../yaml/faults.ts";
import { nodeAt, type SourceSpan, toJson, type YamlNode } from "../yaml/tree.ts";

const EXAMPLE = forExample("{ type: object, properties: { risk: { type: string } }, required: [risk] }");

let unknownKeywords: string[] = [];

const OPTIONS: Options = {
  strict: false,
  strictSchema: "log",
  validateFormats: false,
  validateSchema: false,
  addUsedSchema: false,
  allErrors: true,
  code: { optimize: false },
  logger: {
    log() {},
    error() {},
    warn: (message) => unknownKeywords.push(...(/unknown keyword: "(.*)"/s.exec(String(message))?.slice(1) ?? [])),
  },
};
const checkers = new Map<unknown, Ajv>();

/** Data is checked by the 2020-12 draft, so that is what a schema is read as unless it names an older one. */
function checkerFor(dialect: unknown): Ajv {
  const draft = String(dialect).includes("draft-0") ? Ajv : Ajv2020;
  const checker = checkers.get(draft) ?? new draft(OPTIONS);
  checkers.set(draft, checker);
  return checker;
}

function keyCalled(name: string, node: YamlNode): SourceSpan | undefined {
  if (node.kind === "text") return undefined;
  if (node.kind === "mapping" && node.entries.has(name)) return node.entries.get(name)?.key;
  const children = node.kind === "list" ? node.items : [...node.entries.values()].map(({ value }) => value);
  return children.map((child) => keyCalled(name, child)).find(Boolean);
}

function reportInvalid(errors: ErrorObject[], schema: YamlNode, faults: Faults): void {
  const told: string[] = [];
  // One mistake fails every alternative above it, so only the deepest complaint about a place is told.
  for (const { instancePath, message, params } of errors.toSorted(
    (a, b) => b.instancePath.length - a.instancePath.length,
  )) {
    if (faults.isFull("error") || told.some((place) => `${place}/`.startsWith(`${instancePath}/`))) continue;
    told.push(instancePath);
    const path = instancePath.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const node = nodeAt(schema, path.slice(1));
    const name = `output_schema${path.join(".")}`;
    faults.error(
      node,
      words(`${name} ${message}`, `${name} 不符合 JSON Schema 的写法（${message}）`),
      node.kind === "text" && Array.isArray(params.allowedValues)
        ? faults.choose(node.text, params.allowedValues)
        : EXAMPLE,
    );
  }
}

function check(schema: YamlNode, faults: Faults): void {
  if (schema.kind !== "mapping") {
    faults.error(
      schema,
      words('"output_schema" must be a JSON Schema', "「output_schema」必须是 JSON Schema"),
      EXAMPLE,
    );
    return;
  }
  const { $schema: dialect, ...json } = toJson(schema) as Record<string, unknown>;
  const ajv = checkerFor(dialect);
  unknownKeywords = [];
  try {
    if (ajv.validateSchema(json)) ajv.compile(json);
    else reportInvalid(ajv.errors ?? [], schema, faults);
  } catch (error) {
    const cause = error instanceof Error ? error.message : String(error);
    faults.error(
      schema,
      words(`this output_schema cannot be used: ${cause}`, `此 output_schema 无法使用：${cause}`),
      words(
        "check its patterns, and that each $ref leads to a place within it",
        "请检查其中的正则表达式，且 $ref 只能指向其内部",
      ),
    );
  }
  for (const keyword of unknownKeywords.filter((word) => !word.startsWith("x-")).slice(0, 20)) {
    const guess = faults.guess(keyword, Object.keys(ajv.RULES.keywords));
    faults.add(
      guess ? "error" : "warning",
      keyCalled(keyword, schema) ?? schema,
      words(`JSON Schema has no keyword "${keyword}"`, `JSON Schema 没有关键字「${keyword}」`),
      guess ? didYouMean(guess) : words('fields belong under "properties"', "字段应写在「properties」之下"),
    );
  }
}

export function checkOutputSchemas(schemas: YamlNode[], faults: Faults): void {
  const distinct = new Map(schemas.toReversed().map((schema) => [JSON.stringify(toJson(schema)), schema]));
  for (const schema of distinct.values()) check(schema, faults);
}
