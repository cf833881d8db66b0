// Hyperjump takes every `$id` and `$anchor` in a schema for an identifier, even in data such as an `enum`.
// Those are hidden from it while it indexes the schema.
import type { JsonValue } from "../core/workflow.ts";

const IDENTIFIER = /^\$(?:id|anchor|dynamicAnchor)$/;
const HOLDS_NAMED_SCHEMAS = /^(?:properties|patternProperties|\$defs|definitions|dependentSchemas|dependencies)$/;
const HOLDS_SCHEMAS =
  /^(?:(?:all|any|one)Of|not|if|then|else|items|prefixItems|contains|propertyNames|contentSchema|(?:additional|unevaluated)(?:Items|Properties))$/;
/** A hidden identifier is the list of this and its text. */
const HIDDEN = "\0identifier";

/** `edit` gives a field's new value, or undefined to drop it. A list is edited item by item. */
function mapFields(value: JsonValue, edit: (key: string, field: JsonValue) => JsonValue | undefined): JsonValue {
  if (value === null || typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map((item) => mapFields(item, edit));
  const entries = Object.entries(value).map(([key, field]) => [key, edit(key, field)]);
  return Object.fromEntries(entries.filter(([, field]) => field !== undefined));
}

/** Only data that is compared needs its identifiers back. */
const hiddenInData = (data: JsonValue, isCompared: boolean): JsonValue =>
  mapFields(data, (key, field) => {
    if (!IDENTIFIER.test(key) || typeof field !== "string") return hiddenInData(field, isCompared);
    return isCompared ? [HIDDEN, field] : undefined;
  });

export const hideFalseIdentifiers = (schema: JsonValue): JsonValue =>
  mapFields(schema, (keyword, value) => {
    if (HOLDS_NAMED_SCHEMAS.test(keyword)) return mapFields(value, (_, inner) => hideFalseIdentifiers(inner));
    if (HOLDS_SCHEMAS.test(keyword)) return hideFalseIdentifiers(value);
    return hiddenInData(value, keyword === "enum" || keyword === "const");
  });

/** Changes an indexed schema in place. */
export function restoreFalseIdentifiers(part: unknown): void {
  if (part === null || typeof part !== "object") return;
  for (const [key, field] of Object.entries(part)) {
    if (Array.isArray(field) && field[0] === HIDDEN) Object.assign(part, { [key]: field[1] });
    else restoreFalseIdentifiers(field);
  }
}
