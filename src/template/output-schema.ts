// Finds mistakes in an `output_schema` itself, which would otherwise show only after the step has been paid for.
import type { Ajv, ErrorObject, Options } from "ajv";
import { didYouMeanHint } from "../messages/source-problem.ts";
import { words } from "../messages/words.ts";
import { type Faults, forExample } from "../yaml/faults.ts";
import { nodeAt, type SourceSpan, toJson, type YamlNode } from "../yaml/tree.ts";
import { createAjv, forAjv, namesOldDraft } from "./json-schema.ts";

const EXAMPLE = forExample("{ type: object, properties: { risk: { type: string } }, required: [risk] }");

let unknownKeywords: string[] = [];

/** Makes ajv log each unknown keyword. In this mode it would refuse an unknown format, so formats are passed over. */
const LOG_UNKNOWN_KEYWORDS: Options = {
  strictSchema: "log",
  validateFormats: false,
  logger: {
    log() {},
    error() {},
    warn: (message) => unknownKeywords.push(...(/unknown keyword: "(.*)"/s.exec(String(message))?.slice(1) ?? [])),
  },
};
const checkers = new Map<boolean, Ajv>();

/** One ajv serves all schemas of a draft, so its meta-schema is compiled once. It forgets the `$id`s of the last. */
function checkerFor(isOldDraft: boolean): Ajv {
  const checker = checkers.get(isOldDraft) ?? createAjv(isOldDraft, LOG_UNKNOWN_KEYWORDS);
  checkers.set(isOldDraft, checker);
  return checker.removeSchema();
}

/** The position of the first key with this name, at any depth. */
function keyCalled(name: string, node: YamlNode): SourceSpan | undefined {
  if (node.kind === "text") return undefined;
  if (node.kind === "mapping" && node.entries.has(name)) return node.entries.get(name)?.key;
  const children = node.kind === "list" ? node.items : [...node.entries.values()].map(({ value }) => value);
  return children.map((child) => keyCalled(name, child)).find(Boolean);
}

function reportInvalid(errors: ErrorObject[], schema: YamlNode, faults: Faults): void {
  const reported: string[] = [];
  // One mistake also fails every `anyOf` around it, so only the deepest error on each path is reported.
  for (const { instancePath, message, params } of errors.toSorted(
    (a, b) => b.instancePath.length - a.instancePath.length,
  )) {
    if (faults.isFull("error") || reported.some((deeper) => `${deeper}/`.startsWith(`${instancePath}/`))) continue;
    reported.push(instancePath);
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
  const written = toJson(schema);
  const [ajv, json] = [checkerFor(namesOldDraft(written)), forAjv(written)];
  unknownKeywords = [];
  try {
    // Validating any value shows up a `$ref` that only leads back to itself.
    if (ajv.validateSchema(json)) ajv.compile(json)(null);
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
      guess ? didYouMeanHint(guess) : words('fields belong under "properties"', "字段应写在「properties」之下"),
    );
  }
}

export function checkOutputSchemas(schemas: YamlNode[], faults: Faults): void {
  const distinct = new Map(schemas.toReversed().map((schema) => [JSON.stringify(toJson(schema)), schema]));
  for (const schema of distinct.values()) check(schema, faults);
}
