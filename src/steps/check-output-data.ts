// Parses a step's `data` and checks it against the step's `output_schema`.
import type { JsonValue, Language } from "../core/workflow.ts";
import { words } from "../messages/localization.ts";
import { withRoundedNumbers } from "../providers/long-numbers.ts";
import { isShallow, parseOutput } from "../providers/parse-agent-report.ts";

/** Returns undefined if the text is not JSON, or is nested too deeply to be stored. */
export function parseJson(text: string): JsonValue | undefined {
  const value = parseOutput(text);
  return isShallow(value) ? value : undefined;
}

/** The message for data that does not match the schema, or undefined if it matches. */
export async function schemaFault(
  schema: JsonValue,
  data: JsonValue | undefined,
  language: Language,
): Promise<string | undefined> {
  const wanted = JSON.stringify(schema);
  if (data === undefined) {
    return words(
      `There is no JSON data, and output_schema asks for: ${wanted}`,
      `没有给出 JSON 数据，而 output_schema 要求：${wanted}`,
    )[language];
  }
  const { schemaViolations } = await import("../template/output-schema.ts");
  const violations = await schemaViolations(schema, data);
  if (violations.length === 0 || (await schemaViolations(schema, withRoundedNumbers(data))).length === 0)
    return undefined;
  const lines = violations.slice(0, 20).map((violation) => `\n- ${violation[language]}`);
  return words("The data does not match output_schema:", "数据不符合 output_schema：")[language] + lines.join("");
}
