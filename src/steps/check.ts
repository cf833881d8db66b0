// Rule 3: what a `completed` report must pass before it counts.
import type { StepResult } from "../core/attempt-result.ts";
import type { AgentStep } from "../core/workflow.ts";
import { words } from "../messages/words.ts";
import { findReport } from "../providers/report.ts";
import { wholeResult } from "../store/results.ts";
import type { AttemptContext, Outcome } from "./attempt.ts";
import { runCommandLine } from "./command-line.ts";
import { parseJson, schemaFault } from "./data.ts";
import { treeFault } from "./tree.ts";

/** Lines of a passing `verify` that start so are added to the step's result. */
const NOTE = /^wfe-note: (.+)$/gm;

export async function checkClaim(work: AttemptContext, step: AgentStep, claim: StepResult): Promise<Outcome> {
  const { context, node } = work;
  const { language } = context.run;
  const { text, data: reported } = wholeResult(context.path, claim);
  // `update` carries only text, which may be the agent's whole answer, or the data itself.
  const data = reported ?? findReport(text)?.data ?? (step.outputSchema === undefined ? undefined : parseJson(text));
  const changed = await treeFault(context, node);
  if (changed !== undefined) return { end: "crashed", text: changed };
  const mismatch = step.outputSchema === undefined ? undefined : await schemaFault(step.outputSchema, data, language);
  if (mismatch !== undefined) return { end: "failed", text: mismatch };
  if (!step.verify) return { end: "completed", text, data, checked: true };
  const verdict = await runCommandLine(
    work,
    step.verify,
    JSON.stringify({ outcome: "completed", summary: text, data }),
  );
  if (verdict.end !== "completed")
    return { ...verdict, text: words("verify failed: ", "verify 未通过：")[language] + verdict.text };
  const notes = [...verdict.text.matchAll(NOTE)].map(([, note]) => note);
  return { end: "completed", text: [text, ...notes].join("\n"), data, checked: true };
}
