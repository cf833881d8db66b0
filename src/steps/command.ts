import type { CommandStep } from "../core/workflow.ts";
import type { AttemptContext, Outcome } from "./attempt.ts";
import { runCommandLine } from "./command-line.ts";
import { parseJson, schemaFault } from "./data.ts";

export async function performCommand(work: AttemptContext, step: CommandStep): Promise<Outcome> {
  const outcome = await runCommandLine(work, step.run);
  if (outcome.end !== "completed" || step.outputSchema === undefined) return outcome;
  const data = parseJson(outcome.text);
  const fault = await schemaFault(step.outputSchema, data, work.context.run.language);
  return fault === undefined
    ? { ...outcome, data }
    : { end: "failed", text: `${fault}\nstdout: ${outcome.text.slice(0, 2000)}` };
}
