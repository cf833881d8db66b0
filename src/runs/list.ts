import type { Localized } from "../messages/words.ts";
import { type RunSummary, unfinishedRuns } from "../store/listing.ts";
import { refreshListed } from "./backend.ts";

/** The unfinished runs, without those that have ended on Temporal since their mirrors were last looked at. */
export async function currentUnfinishedRuns(home: string, warn: (message: Localized) => void): Promise<RunSummary[]> {
  const runs = unfinishedRuns(home, warn);
  return (await refreshListed(runs, warn)) ? unfinishedRuns(home, () => {}) : runs;
}
