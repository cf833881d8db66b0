// A run's summary for the commands and messages that only add it to what they say. Git's code loads only when needed.
import type { Run } from "../core/run.ts";
import { words } from "../messages/localization.ts";
import type { RunWorkSummary, UncommittedCause } from "../messages/run-summary.ts";
import { asWfeError } from "../messages/wfe-error.ts";
import type { RunContext } from "../store/run-context.ts";

export type SummaryReader = (path: string, run: Run) => Promise<RunWorkSummary | undefined>;

/** The work of a run on a server is on its remote, which only the caller's own reader can reach. */
const readLocally: SummaryReader = async (path, run) =>
  run.authority ? undefined : (await import("./run-summary.ts")).localSummary({ path, run });

/** Undefined outside git. If git cannot give the summary, that is only a warning. */
export async function summaryOrWarning(
  { path, run, warn }: Pick<RunContext, "path" | "run" | "warn">,
  read = readLocally,
): Promise<RunWorkSummary | undefined> {
  try {
    return run.baseline || run.trees ? await read(path, run) : undefined;
  } catch (error) {
    const { what } = asWfeError(error);
    warn(words(`What the run changed is unknown: ${what.en}`, `无法得知此运行改动了什么：${what.zh}`));
    return undefined;
  }
}

interface RunSummaryJson {
  branch: string | null;
  commits: string[];
  changed: string[];
  uncommitted: string[];
  uncommitted_reasons: Record<string, UncommittedCause>;
  outside: string[];
  held: string[];
}

/** Programs rely on these keys. Without a summary, `branch` is null and the lists are empty. */
export function summaryJson(summary: RunWorkSummary | undefined): RunSummaryJson {
  const { branch = null, commits = [], changed = [], uncommitted = [], outside = [], held = [] } = summary ?? {};
  return {
    branch,
    commits: commits.map(({ id }) => id),
    changed,
    uncommitted: uncommitted.map(({ path }) => path),
    uncommitted_reasons: Object.fromEntries(uncommitted.map(({ path, reason }) => [path, reason])),
    outside,
    held,
  };
}
