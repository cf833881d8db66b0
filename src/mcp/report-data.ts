// Models often send a report's `data` as JSON text, because the tool's schema cannot name its type.
import type { JsonValue } from "../core/workflow.ts";
import { parseJson, schemaFault } from "../steps/data.ts";

/** Parses `data` if it is JSON text, unless the step's `output_schema` asks for a string. */
export async function intendedData(
  data: JsonValue | undefined,
  schema: JsonValue | undefined,
): Promise<JsonValue | undefined> {
  const parsed = typeof data === "string" ? parseJson(data) : undefined;
  if (parsed === undefined) return data;
  const fits = async (value: JsonValue | undefined): Promise<boolean> =>
    schema === undefined || (await schemaFault(schema, value, "en")) === undefined;
  const isStructure = typeof parsed === "object" && parsed !== null;
  if (!(await fits(data))) return isStructure || (await fits(parsed)) ? parsed : data;
  // A schema with `properties` and no `type` accepts a string without asking for one. Such a schema accepts any scalar.
  const isUntyped = (await Promise.all([null, false, 0].map(fits))).every(Boolean);
  return isStructure && isUntyped ? parsed : data;
}
