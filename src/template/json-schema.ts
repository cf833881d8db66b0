// The one JSON Schema validator. It checks an `output_schema` when a template loads, and a step's data afterwards.
import { Ajv, type ErrorObject, type Options, type ValidateFunction } from "ajv";
import { Ajv2020 } from "ajv/dist/2020.js";
import addFormats, { type FormatName } from "ajv-formats";
import type { JsonValue } from "../core/workflow.ts";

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
export const namesOldDraft = (schema: JsonValue): boolean => String(Object(schema).$schema).includes("draft-0");

export function createAjv(isOldDraft: boolean, options?: Options): Ajv {
  return addFormats(new (isOldDraft ? Ajv : Ajv2020)({ ...OPTIONS, ...options }), FORMATS);
}

/** A copy of the schema without the parts that ajv would misread. */
export function forAjv(schema: JsonValue): object {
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

/** One line for each way in which the data breaks the schema. */
export function schemaViolations(schema: JsonValue, data: JsonValue): string[] {
  const key = JSON.stringify(schema);
  // Each schema gets its own ajv, since two schemas may use the same `$id`.
  const validate = validators.get(key) ?? createAjv(namesOldDraft(schema)).compile(forAjv(schema));
  validators.set(key, validate);
  return validate(data) ? [] : (validate.errors ?? []).map(describe);
}
