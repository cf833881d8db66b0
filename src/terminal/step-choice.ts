import type { Run } from "../core/run.ts";
import { refusalError } from "../messages/refusals.ts";
import { readHistory } from "../store/history.ts";
import { runReference } from "../store/paths.ts";

/** Which ids `[step]` stands for: all without it; else that step and its children, also those that a goto discarded. */
export function stepChoice(path: string, run: Run, step: string | undefined): (id: string) => boolean {
  if (step === undefined) return () => true;
  if (!run.nodes.has(step) && !readHistory(path).some((attempt) => attempt.step === step))
    throw refusalError(run, { code: "unknown-step", step }, runReference(path));
  return (id) => id === step || id.startsWith(`${step}/`) || id.startsWith(`${step}[`);
}
