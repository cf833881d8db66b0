// Reads the report that a client passes on for one of its agents.
import type { AgentStepReport, JsonValue } from "../core/workflow.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import { lostDigitsFault } from "../providers/long-numbers.ts";
import { asReport } from "../providers/parse-agent-report.ts";
import { parseJson, schemaFault } from "../steps/check-output-data.ts";

/** Models often send a report's `data` as JSON text. This parses it, unless the step's `output_schema` asks for a string. */
export async function intendedData(data?: JsonValue, schema?: JsonValue): Promise<JsonValue | undefined> {
  const fault = lostDigitsFault(data);
  if (fault)
    throw new WfeError(
      "bad-data",
      fault,
      words("Nothing was recorded. Report again.", "未做任何记录，请重新提交报告。"),
    );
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

export function checkedQuestion(report: AgentStepReport): AgentStepReport {
  const question = asReport(report);
  if (question) return question;
  throw new WfeError(
    "empty-text",
    words("The question is empty, so nothing was recorded.", "问题是空的，未做任何记录。"),
    words('Put the question in "summary".', '请把问题写在 "summary" 里。'),
  );
}
