// Lists runs.
import { statSync } from "node:fs";
import { knownCost } from "../core/display-status.ts";
import { runningNodes } from "../core/resume.ts";
import { isActive, isFinished, progressOf, type RunStatus, statusOf } from "../core/status.ts";
import { runsFolder } from "../files/places.ts";
import { asWfeError } from "../messages/error.ts";
import { reasonWords } from "../messages/reasons.ts";
import { localTime } from "../messages/time.ts";
import type { Localized } from "../messages/words.ts";
import { liveness } from "../process/identity.ts";
import { runFileNames } from "./find.ts";
import { FinishedRuns } from "./finished.ts";
import { journalFile } from "./paths.ts";
import { readRun } from "./read.ts";
import { reopenedRuns } from "./reopened.ts";

/** A row of `check` and of `runs --json`. */
export interface RunSummary {
  path: string;
  template: string;
  description: string;
  status: RunStatus;
  created_at: string;
  updated_at: string;
  current_step: string | null;
  completed_steps: number;
  total_steps: number;
  /** Null in a run of `engine.py` that nobody has resumed. */
  cwd: string | null;
  started_in: string | null;
  /** Those of a finished run are cut short. */
  inputs: Record<string, string>;
  active: boolean;
  /** The user gave it up. Its status is then `failed`. */
  cancelled: boolean;
  reason: string | null;
  /** The steps that wait for an approval. */
  approvals: string[];
  /** Null where no attempt's cost is known. */
  cost_usd: number | null;
  language: "en" | "zh";
}

export function summarise(path: string, run = readRun(path)): RunSummary {
  const status = statusOf(run);
  const { completed, total, current } = progressOf(run);
  const shortened = Object.entries(run.inputs).map(([name, value]) => [name, value.slice(0, 200)]);
  return {
    path,
    template: run.template,
    description: run.workflow.description,
    status,
    created_at: run.createdAt,
    updated_at: localTime(run.updatedAt),
    current_step: current?.id ?? null,
    completed_steps: completed,
    total_steps: total,
    cwd: run.cwd ?? null,
    started_in: run.startedIn ?? null,
    inputs: isFinished(status) ? Object.fromEntries(shortened) : run.inputs,
    active: !isFinished(status) && isActive(run, liveness),
    cancelled: run.cancelled !== undefined,
    reason: reasonWords(run)?.[run.language] ?? null,
    approvals: [...run.tally.asking].map((node) => node.id),
    cost_usd: knownCost(run),
    language: run.language,
  };
}

/** `check` has a cache of its own, without summaries, which is a tenth as long. */
function list(home: string, withFinished: boolean, warn: (message: Localized) => void): RunSummary[] {
  const runs = runsFolder(home);
  const finished = new FinishedRuns<RunSummary>(runs, withFinished ? "summaries.json" : "finished.json", !withFinished);
  const reopened = reopenedRuns(runs);
  const rows: RunSummary[] = [];
  for (const name of runFileNames(runs)) {
    if (!reopened.has(name) && finished.trusts(name)) continue;
    const path = `${runs}/${name}`;
    try {
      const { mtimeMs, size: ownSize } = statSync(path);
      const journal = reopened.has(name) ? statSync(journalFile(path), { throwIfNoEntry: false }) : undefined;
      const size = ownSize + (journal?.size ?? 0);
      if (finished.recognises(name, mtimeMs, size)) continue;
      const run = readRun(path);
      const summary = summarise(path, run);
      // Steps that run on beside an abort still change the summary.
      if (isFinished(summary.status) && runningNodes(run).length === 0) {
        finished.learn(withFinished ? [name, mtimeMs, size, summary] : [name, mtimeMs, size]);
      } else if (withFinished || !isFinished(summary.status)) {
        rows.push(summary);
      }
    } catch (error) {
      const { what, code } = asWfeError(error);
      warn(code === "defect" ? { en: `${path}: ${what.en}`, zh: `${path}: ${what.zh}` } : what);
    }
  }
  finished.save();
  if (withFinished)
    for (const [name, , , summary] of finished.found) if (summary) rows.push({ ...summary, path: `${runs}/${name}` });
  return rows.sort((a, b) => (a.created_at === b.created_at ? 0 : a.created_at < b.created_at ? -1 : 1));
}

/** Oldest first. A file that cannot be read is named through `warn`, and the rest are listed. */
export const unfinishedRuns = (home: string, warn: (message: Localized) => void): RunSummary[] =>
  list(home, false, warn);

export const allRuns = (home: string, warn: (message: Localized) => void): RunSummary[] => list(home, true, warn);
