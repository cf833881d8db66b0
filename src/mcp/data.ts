// Models often send a report's `data` as JSON text, because the tool's schema cannot name its type.
import type { JsonValue } from "../core/workflow.ts";
import { parseJson, schemaFault } from "../steps/data.ts";

/** The value that was meant. Text stays text where the step's `output_schema` asks for that. */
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
  // A schema with `properties` and no `type` lets any text pass without asking for text. It lets these pass too.
  const isUntyped = (await Promise.all([null, false, 0].map(fits))).every(Boolean);
  return isStructure && isUntyped ? parsed : data;
}
