// The one JSON Schema validator. It checks an `output_schema` when a template loads, and a step's data afterwards.
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats, { type FormatName } from "ajv-formats";
import type { JsonValue } from "../core/workflow.ts";
import { words } from "../messages/localization.ts";
import { didYouMeanHint } from "../messages/source-problem.ts";
import { type FaultCollector, forExample } from "../yaml/fault-collector.ts";
import { nodeAt, type SourceSpan, toJson, type YamlNode } from "../yaml/tree.ts";

const OPTIONS: Options = {
  // Unknown keywords and unknown formats are ignored, as the specification asks.
  strict: false,
  logger: false,
  // Compiling the meta-schema is slow, so only the check at loading asks for it.
  validateSchema: false,
  allErrors: true,
  ownProperties: true,
  // In floating point, 0.07 / 0.01 is not quite 7.
  multipleOfPrecision: 6,
  code: { optimize: false },
};

/** The formats that are checked. OpenAPI's, such as `int32`, are not among them. */
const FORMATS = `date time date-time duration uri uri-reference uri-template url email hostname ipv4 ipv6 regex uuid
  json-pointer json-pointer-uri-fragment relative-json-pointer`.split(/\s+/) as FormatName[];

/** A schema is read as draft 2020-12, unless its `$schema` names draft 7 or an earlier one. */
const namesOldDraft = (schema: JsonValue): boolean => String(Object(schema).$schema).includes("draft-0");

function createAjv(isOldDraft: boolean, options?: Options): Ajv {
  return addFormats(new (isOldDraft ? Ajv : Ajv2020)({ ...OPTIONS, ...options }), FORMATS);
}

/** A copy of the schema without the parts that ajv would misread. */
function forAjv(schema: JsonValue): object {
  // ajv knows one draft for each of its classes, and `$async` would make it answer with a promise.
  const { $schema, $async, $id, ...rest } = Object(schema);
  const text = JSON.stringify(rest);
  // ajv finds a `$dynamicAnchor` only on a schema that it has entered, so not under `$defs`. Where no subschema has an
  // `$id`, the specification gives `$dynamicRef` the meaning of `$ref`, which ajv does resolve.
  const asPlainRef = (_key: string, value: unknown): unknown => {
    const { $dynamicRef, ...others } = Object(value);
    if (typeof $dynamicRef !== "string" || others.$ref) return value;
    return { ...others, $ref: $dynamicRef === `#${rest.$dynamicAnchor}` ? "#" : $dynamicRef };
  };
  return { $id, ...JSON.parse(text, text.includes('"$id":') ? undefined : asPlainRef) };
}

const validators = new Map<string, ValidateFunction>();

/** ajv leaves the values that are allowed, or the name that is not, out of its message. */
function describe({ instancePath, message, params }: ErrorObject): string {
  const { allowedValues, allowedValue, additionalProperty, unevaluatedProperty, propertyName } = params;
  const detail = allowedValues ?? additionalProperty ?? unevaluatedProperty ?? propertyName ?? allowedValue;
  return `data${instancePath}: ${message}${detail === undefined ? "" : `: ${JSON.stringify(detail)}`}`;
}

export function schemaViolations(schema: JsonValue, data: JsonValue): string[] {
  const key = JSON.stringify(schema);
  // Each schema gets its own ajv, since two schemas may use the same `$id`.
  const validate = validators.get(key) ?? createAjv(namesOldDraft(schema)).compile(forAjv(schema));
  validators.set(key, validate);
  return validate(data) ? [] : (validate.errors ?? []).map(describe);
}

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

/** One ajv serves all schemas of a draft, so its meta-schema is compiled once. Earlier `$id`s are cleared. */
function checkerFor(isOldDraft: boolean): Ajv {
  const checker = checkers.get(isOldDraft) ?? createAjv(isOldDraft, LOG_UNKNOWN_KEYWORDS);
  checkers.set(isOldDraft, checker);
  return checker.removeSchema();
}

function keyCalled(name: string, node: YamlNode): SourceSpan | undefined {
  if (node.kind === "text") return undefined;
  if (node.kind === "mapping" && node.entries.has(name)) return node.entries.get(name)?.key;
  const children = node.kind === "list" ? node.items : [...node.entries.values()].map(({ value }) => value);
  return children.map((child) => keyCalled(name, child)).find(Boolean);
}

function reportInvalid(errors: ErrorObject[], schema: YamlNode, faults: FaultCollector): void {
  const reported: string[] = [];
  // One mistake also fails every `anyOf` around it, so only the deepest error on each path is reported.
  const deepestFirst = errors.toSorted((a, b) => b.instancePath.length - a.instancePath.length);
  for (const { instancePath, message, params } of deepestFirst) {
    if (faults.isFull("error") || reported.some((deeper) => `${deeper}/`.startsWith(`${instancePath}/`))) continue;
    reported.push(instancePath);
    const path = instancePath.split("/").map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
    const node = nodeAt(schema, path.slice(1));
    const name = `output_schema${path.join(".")}`;
    const isBadChoice = node.kind === "text" && Array.isArray(params.allowedValues);
    const cure = isBadChoice ? faults.choose(node.text, params.allowedValues) : EXAMPLE;
    faults.error(node, words(`${name} ${message}`, `${name} 不符合 JSON Schema 的写法（${message}）`), cure);
  }
}

function check(schema: YamlNode, faults: FaultCollector): undefined {
  if (schema.kind !== "mapping") {
    const what = words('"output_schema" must be a JSON Schema', "「output_schema」必须是 JSON Schema");
    return faults.error(schema, what, EXAMPLE);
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

/** Finds mistakes in the schemas themselves, which would otherwise show only after a step has been paid for. */
export function checkOutputSchemas(schemas: YamlNode[], faults: FaultCollector): void {
  const distinct = new Map(schemas.toReversed().map((schema) => [JSON.stringify(toJson(schema)), schema]));
  for (const schema of distinct.values()) check(schema, faults);
}
