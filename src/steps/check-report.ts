// The checks that an agent's `completed` report must pass before the step completes: an unchanged tree for a `read`
// step, the `output_schema`, and `verify`. Until then the report is called a claim.
import { type AttemptResult, resultOfText, resultText, type StepResult, withText } from "../core/attempt-result.ts";
import type { AgentStep } from "../core/workflow.ts";
import { words } from "../messages/words.ts";
import { findReport } from "../providers/report.ts";
import { wholeResult } from "../store/results.ts";
import type { AttemptContext } from "./attempt.ts";
import { runCommandLine } from "./command-line.ts";
import { parseJson, schemaFault } from "./data.ts";
import { readOnlyViolation } from "./read-only-check.ts";

/** A passing `verify` can print such lines to add them to the step's result. */
const NOTE = /^wfe-note: (.+)$/gm;

export async function checkClaim(attempt: AttemptContext, step: AgentStep, claim: StepResult): Promise<AttemptResult> {
  const { context } = attempt;
  const { language } = context.run;
  let { text, data } = wholeResult(context.path, claim);
  // `wfe update` passes only text, which may be the agent's whole answer or the data itself. `null` counts as data.
  if (data === undefined) data = findReport(text)?.data;
  if (data === undefined && step.outputSchema !== undefined) data = parseJson(text);
  // For an attempt with its own tree, `performAgent` has made this check.
  const changed = attempt.hasOwnTree ? undefined : await readOnlyViolation(attempt);
  if (changed !== undefined) return resultOfText("crashed", changed);
  const mismatch = step.outputSchema === undefined ? undefined : await schemaFault(step.outputSchema, data, language);
  if (mismatch !== undefined) return resultOfText("failed", mismatch);
  if (!step.verify) return { end: "completed", result: { text, data }, checked: true };
  const report = JSON.stringify({ outcome: "completed", summary: text, data });
  const verdict = await runCommandLine(attempt, step.verify, report);
  if (verdict.end !== "completed")
    return withText(verdict, words("verify failed: ", "verify 未通过：")[language] + resultText(verdict));
  const notes = [...resultText(verdict).matchAll(NOTE)].map(([, note]) => note);
  return { end: "completed", result: { text: [text, ...notes].join("\n"), data }, checked: true };
}
