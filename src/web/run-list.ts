// The list of runs: those that wait for the user first, then those at work, then the finished ones.
import { statSync } from "node:fs";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { type DisplayStatus, NEEDING_USER } from "../core/display-status.ts";
import { packageFolder, runsFolder } from "../files/places.ts";
import { asWfeError } from "../messages/error.ts";
import type { Localized } from "../messages/words.ts";
import { refreshListed } from "../runs/backend.ts";
import { runFileNames } from "../store/find.ts";
import { allRuns, type RunSummary, summarise } from "../store/listing.ts";
import { runName } from "../store/paths.ts";
import { runRow } from "./run-row.ts";
import type { RunCategory, RunList } from "./shapes.ts";

const PAGE = 50;
/** In the list of all runs, so that a heap of abandoned ones does not bury the rest. */
const MAX_UNFINISHED = 10;
/** More run files than this take a noticeable time to parse. */
const MANY = 1000;
const MAX_WARNINGS = 5;

const SHELF: Record<DisplayStatus, RunCategory> = {
  approval: "waiting",
  paused: "waiting",
  idle: "waiting",
  running: "running",
  completed: "completed",
  failed: "failed",
  cancelled: "failed",
};

interface Filter {
  search?: string;
  shelf?: string;
  template?: string;
  most?: number;
}

function matching(runs: RunSummary[], { search = "", template }: Filter): RunSummary[] {
  const terms = search.toLowerCase().split(/\s+/).filter(Boolean);
  return runs.filter((run) => {
    if (template && run.template !== template) return false;
    if (terms.length === 0) return true;
    const facts = [runName(run.path), run.description, run.reason, run.cwd, ...Object.values(run.inputs)];
    const text = facts.join("\n").toLowerCase();
    return terms.every((term) => text.includes(term));
  });
}

function arrange(newestFirst: RunSummary[], filter: Filter): Pick<RunList, "counts" | "sections"> {
  const { most = PAGE } = filter;
  const runs = matching(newestFirst, filter);
  const on = (...shelves: RunCategory[]): RunSummary[] =>
    runs.filter((run) => shelves.includes(SHELF[run.display_status]));
  const urgency = (run: RunSummary): number => NEEDING_USER.indexOf(run.display_status);
  const shelves = {
    waiting: on("waiting").sort((a, b) => urgency(a) - urgency(b)),
    running: on("running"),
    completed: on("completed"),
    failed: on("failed"),
  };
  const section = (name: RunList["sections"][number]["name"], all: RunSummary[], shown: number) =>
    all.length > 0 ? [{ name, total: all.length, rows: all.slice(0, shown).map(runRow) }] : [];
  const chosen = Object.values(SHELF).find((shelf) => shelf === filter.shelf);
  const { waiting, running, completed, failed } = shelves;
  return {
    counts: { waiting: waiting.length, running: running.length, completed: completed.length, failed: failed.length },
    sections: chosen
      ? section(chosen, shelves[chosen], most)
      : [
          ...section("waiting", waiting, MAX_UNFINISHED),
          ...section("running", running, MAX_UNFINISHED),
          ...section("finished", on("completed", "failed"), most),
        ],
  };
}

/** Run files with the most recently written first. */
export function latestFirst(runs: string, names: string[]): string[] {
  return names
    .map((name) => `${runs}/${name}`)
    .map((path) => ({ path, at: statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.at - a.at)
    .map(({ path }) => path);
}

export class RunShelves {
  readonly #home: string;
  #reading: { thread: Worker; names: string[]; latest?: string[] } | undefined;
  #catchingUp: Promise<void> | undefined;
  /** Of the last catching up. */
  #troubles: Localized[] = [];

  constructor(home: string) {
    this.#home = home;
  }

  /** Parsing thousands of run files for the first time takes seconds. A thread does it, and meanwhile the latest show. */
  readAhead(): void {
    const names = runFileNames(runsFolder(this.#home));
    if (names.length <= MANY) return;
    const thread = new Worker(join(packageFolder(), "dist/first-reading.js"), { workerData: this.#home });
    this.#reading = { thread, names };
    // If it fails, the listing proper meets the same fault and reports it.
    thread.on("error", () => {});
    thread.on("exit", () => {
      this.#reading = undefined;
    });
  }

  list(filter: Filter): RunList {
    const warnings: Localized[] = [];
    const runs = this.#latest() ?? allRuns(this.#home, (warning) => warnings.push(warning)).reverse();
    this.#catchingUp ??= this.#catchUp(runs).finally(() => {
      this.#catchingUp = undefined;
    });
    return {
      ...arrange(runs, filter),
      templates: [...new Set(runs.map((run) => run.template))].sort(),
      reading: this.#reading?.names.length,
      warnings: [...warnings, ...this.#troubles].slice(0, MAX_WARNINGS),
    };
  }

  async close(): Promise<void> {
    await this.#reading?.thread.terminate();
  }

  /** Runs on Temporal catch up behind the answer, and the next listing shows how they stand. */
  async #catchUp(runs: RunSummary[]): Promise<void> {
    const troubles: Localized[] = [];
    await refreshListed(runs, (warning) => troubles.push(warning)).catch((error) =>
      troubles.push(asWfeError(error).what),
    );
    this.#troubles = troubles;
  }

  #latest(): RunSummary[] | undefined {
    const reading = this.#reading;
    if (!reading) return undefined;
    reading.latest ??= latestFirst(runsFolder(this.#home), reading.names).slice(0, PAGE);
    const summaries = reading.latest.flatMap((path) => {
      try {
        return summarise(path);
      } catch {
        // The whole listing names it in a moment.
        return [];
      }
    });
    return summaries.sort((a, b) => b.created_at.localeCompare(a.created_at));
  }
}
