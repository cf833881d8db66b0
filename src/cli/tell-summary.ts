import { type RunWorkSummary, summaryWords } from "../messages/run-summary.ts";
import { summaryOfRun } from "../runs/run-changes.ts";
import { runReference } from "../store/paths.ts";
import type { RunStore } from "../store/store.ts";
import { evidenceWords } from "../views/evidence-json.ts";
import { summaryOrWarning } from "../views/summary-json.ts";
import type { CliOutput } from "./output.ts";

/** Prints the run's evidence and what it changed to stderr, and returns the latter. Undefined where git cannot tell. */
export async function tellSummary(store: RunStore, out: CliOutput): Promise<RunWorkSummary | undefined> {
  const summary = await summaryOrWarning(store, summaryOfRun);
  for (const line of evidenceWords(store.run, summary)) out.tell(line);
  if (summary) for (const line of summaryWords(summary, runReference(store.path))) out.tell(line);
  return summary;
}
