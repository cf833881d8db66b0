// The one JSON Schema validator: Hyperjump's, with no access to files or the network, and with formats checked.
import { type Browser, removeUriSchemePlugin } from "@hyperjump/browser";
import { setShouldValidateFormat, setShouldValidateSchema } from "@hyperjump/json-schema/draft-2020-12";
import "@hyperjump/json-schema/draft-07";
import {
  addFormat,
  buildSchemaDocument,
  type CompiledSchema,
  compile,
  defineVocabulary,
  type EvaluationPlugin,
  getSchema,
  interpret,
  loadDialect,
  setFormatHandler,
  type ValidationContext,
} from "@hyperjump/json-schema/experimental";
import { fromJs, type JsonNode, value as valueOfNode } from "@hyperjump/json-schema/instance/experimental";
import { type FormatName, fullFormats } from "ajv-formats/dist/formats.js";
import type { JsonValue } from "../core/workflow.ts";
import { hideFalseIdentifiers, restoreFalseIdentifiers } from "./false-identifiers.ts";

const DRAFT_2020 = "https://json-schema.org/draft/2020-12/schema";
const DRAFT_7 = "http://json-schema.org/draft-07/schema";
const KEYWORD = "https://json-schema.org/keyword/";
/** The address of a schema that has no `$id`. Nothing is ever fetched from it, or from any other. */
const OWN_ADDRESS = "https://output-schema.invalid/";

for (const scheme of ["http", "https", "file"]) removeUriSchemePlugin(scheme);
// Compiling the meta-schema is slow, so only the check at loading asks for it.
setShouldValidateSchema(false);

// Schemas that name no draft often use these two keywords of draft 7, and the meta-schema of 2020-12 still lists them.
defineVocabulary(OWN_ADDRESS, {
  definitions: `${KEYWORD}definitions`,
  dependencies: `${KEYWORD}draft-04/dependencies`,
});
const VOCABULARIES = "core applicator validation meta-data format-annotation content unevaluated"
  .split(" ")
  .map((name) => DRAFT_2020.replace(/schema$/, `vocab/${name}`));
loadDialect(DRAFT_2020, Object.fromEntries([...VOCABULARIES, OWN_ADDRESS].map((id) => [id, true])), true);

/** The formats that are checked. OpenAPI's, such as `int32`, are not among them. */
const FORMATS = `date time date-time duration uri uri-reference uri-template url email hostname ipv4 ipv6 regex uuid
  json-pointer json-pointer-uri-fragment relative-json-pointer`.split(/\s+/) as FormatName[];

for (const name of FORMATS) {
  const test: RegExp | ((text: string) => boolean) = Object(fullFormats[name]).validate ?? fullFormats[name];
  const id = `${OWN_ADDRESS}${name}`;
  addFormat({
    id,
    handler: (text) => typeof text !== "string" || (test instanceof RegExp ? test.test(text) : test(text)),
  });
  for (const draft of ["draft-07", "draft-2020-12"]) setFormatHandler(`${KEYWORD}${draft}/format`, name, id);
}

/** A schema is read as draft 2020-12, unless its `$schema` names draft 7 or an earlier one. */
const draftOf = (schema: JsonValue): string =>
  String(Object(schema).$schema).includes("draft-0") ? DRAFT_7 : DRAFT_2020;

/** Throws if a pattern or a `$ref` is faulty. */
async function compileAnew(schema: JsonValue): Promise<CompiledSchema> {
  const { $schema, $vocabulary, ...rest } = Object(hideFalseIdentifiers(schema));
  const { $ref, allOf = [], ...siblings } = rest;
  // Draft 7 ignores all that stands beside a `$ref`, even the `definitions` that generators make it point to.
  const root = draftOf(schema) === DRAFT_7 && $ref ? { ...siblings, allOf: [{ $ref }, ...allOf] } : rest;
  const document = buildSchemaDocument(root, OWN_ADDRESS, draftOf(schema));
  for (const each of Object.values(document.embedded ?? {})) restoreFalseIdentifiers(each.root);
  // A cache of its own keeps the schema out of the global registry, where two schemas could not have the same `$id`.
  const browser = { document, _cache: { ...document.embedded } } as unknown as Browser;
  return compile(await getSchema(document.baseUri, browser));
}

const compiled = new Map<string, Promise<CompiledSchema>>();

function compiledOnce(key: string, build: () => Promise<CompiledSchema>): Promise<CompiledSchema> {
  const known = compiled.get(key) ?? build();
  compiled.set(key, known);
  return known;
}

const compiledSchema = (schema: JsonValue): Promise<CompiledSchema> =>
  compiledOnce(JSON.stringify(schema), () => compileAnew(schema));

const metaSchemaOf = (schema: JsonValue): Promise<CompiledSchema> =>
  compiledOnce(draftOf(schema), async () => compile(await getSchema(draftOf(schema))));

/** A keyword that a value does not satisfy. */
export interface SchemaViolation {
  /** `false` for a schema that allows nothing. */
  keyword: string;
  /** The keyword's value as the validator has prepared it. For `false`, the keyword that holds that schema. */
  argument: unknown;
  /** A JSON pointer to the value. It starts with `*` if the name of a property is meant. */
  pointer: string;
  value: JsonValue;
}

type ViolationContext = ValidationContext & { violations?: SchemaViolation[] };

const lastSegment = (address: string): string => address.slice(address.lastIndexOf("/") + 1);
/** Nobody reads more. */
const MAX_VIOLATIONS = 200;

function violationsOf(schema: CompiledSchema, data: JsonValue, checksFormats: boolean): SchemaViolation[] {
  const violation = (keyword: string, argument: unknown, node: JsonNode): SchemaViolation => {
    return { keyword, argument, pointer: node.pointer, value: valueOfNode<JsonValue>(node) };
  };
  let outermost: ViolationContext = { ast: schema.ast, plugins: [] };
  const add = (context: ViolationContext, found: SchemaViolation[]): void => {
    context.violations = [...(context.violations ?? []), ...found].slice(0, MAX_VIOLATIONS);
  };
  // What a subschema has refused counts only if the keyword around it fails too.
  const collector: EvaluationPlugin<ViolationContext> = {
    id: OWN_ADDRESS,
    afterKeyword([, address, argument], node, inner, isValid, outer, { simpleApplicator }) {
      if (isValid) return;
      add(outer, [
        ...(inner.violations ?? []),
        ...(simpleApplicator ? [] : [violation(lastSegment(address), argument, node)]),
      ]);
    },
    afterSchema(address, node, context) {
      if (context.ast[address] === false) add(context, [violation("false", lastSegment(address), node)]);
      outermost = context;
    },
  };
  setShouldValidateFormat(checksFormats);
  const root = fromJs(data);
  if (interpret(schema, root).valid) return [];
  interpret(schema, root, { plugins: [collector] });
  return outermost.violations ?? [violation("false", "", root)];
}

export const violationsOfData = async (schema: JsonValue, data: JsonValue): Promise<SchemaViolation[]> =>
  violationsOf(await compiledSchema(schema), data, true);

/** Where the schema itself breaks the rules of its draft. */
export const violationsOfSchema = async (schema: JsonValue): Promise<SchemaViolation[]> =>
  violationsOf(await metaSchemaOf(schema), schema, false);

/** The keywords that the schema's draft has, and those in the schema that it does not have. */
export async function keywordsOf(schema: JsonValue): Promise<{ known: string[]; unknown: string[] }> {
  const [meta, own] = [await metaSchemaOf(schema), await compiledSchema(schema)];
  const known = Object.keys(meta.ast).flatMap((address) => /#\/properties\/([^/]+)$/.exec(address)?.[1] ?? []);
  const unknown = Object.values(own.ast)
    .flatMap((keywords) => (Array.isArray(keywords) ? keywords : []))
    .flatMap(([id]) => /\/unknown#(.*)/s.exec(id)?.[1] ?? []);
  return { known, unknown: [...new Set(unknown)].filter((name) => !known.includes(name)) };
}

/** Why a schema could not be compiled, without our address for it. */
export const causeOf = (error: unknown): string =>
  (error instanceof Error ? error.message : String(error))
    .replace(/ Referenced from .*/s, "")
    .replaceAll(OWN_ADDRESS, "");
