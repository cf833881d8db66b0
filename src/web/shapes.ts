// What the server and the page say to each other. They ship together, so these shapes are free to change.

import type { DisplayStatus, StepState } from "../core/display-status.ts";
import type { FailureDecision } from "../core/run.ts";
import type { TokenCounts } from "../core/usage.ts";
import type { JsonValue } from "../core/workflow.ts";
import type { Localized } from "../messages/words.ts";
import type { ListedTemplate } from "../template/catalogue.ts";
import type { Fault } from "../yaml/show-faults.ts";

/** The body of every refusal. */
export interface Problem {
  code: string;
  what: Localized;
  remedy?: Localized;
}

export type RunCategory = "waiting" | "running" | "completed" | "failed";

export interface RunRow {
  name: string;
  template: string;
  /** Its first input, or else the template's description. */
  title: string;
  state: DisplayStatus;
  /** The same as `state`, except that a cancelled run is `failed`. */
  standing: DisplayStatus;
  cancelled: boolean;
  reason: string | null;
  step: string | null;
  completed: number;
  total: number;
  createdAt: number;
  updatedAt: number;
  durationMs: number;
  costUsd: number | null;
  unpricedAttempts: number;
}

export interface RunList {
  /** Of the runs that match the search and the template. */
  counts: Record<RunCategory, number>;
  sections: { name: RunCategory | "finished"; total: number; rows: RunRow[] }[];
  templates: string[];
  /** While a large folder is read for the first time, the list holds only the latest of this many runs. */
  reading?: number;
  warnings: Localized[];
}

/** A step as a graph needs it. */
export interface GraphStep {
  id: string;
  kind: "agent" | "command" | "approval" | "workflow" | "each";
  agent?: string;
  parent?: string;
  dependsOn: string[];
  goto?: { target: string; maxLoops: number; loops: number };
  /** A template's steps have none. */
  state?: StepState;
}

export interface RunStep extends GraphStep {
  state: StepState;
  /** Of an open approval. */
  question?: string;
  /** The run no longer has it, and only its attempts are left. */
  discarded?: true;
}

export interface AttemptRow {
  serial: number;
  step: string;
  state: StepState;
  startedAt: number;
  /** Missing while it goes on. */
  endedAt?: number;
  provider?: string;
  model?: string;
  costUsd?: number;
  tokens?: TokenCounts;
  action?: FailureDecision;
  /** The start of the report of one that went wrong. */
  gist?: string;
}

export interface RunView extends Omit<RunRow, "reason"> {
  reason?: Localized;
  cost: Localized;
  tokens?: TokenCounts;
  budgetUsd?: number;
  overBudget: boolean;
  /** Something is at work on it, so it cannot be resumed. */
  active: boolean;
  cwd?: string;
  /** Where a run without a directory would go on. */
  dashboardCwd: string;
  branch?: string;
  /** Its authority is a server. */
  mirrored: boolean;
  canReload: boolean;
  inputs: [name: string, value: string][];
  steps: RunStep[];
  attempts: AttemptRow[];
  warnings: Localized[];
}

export interface StepDetail {
  /** Its prompt, command or question, as the template has it. */
  written: string;
  /** What a redo from here resets. */
  redone: string[];
  brief?: string;
  report?: { text: string; data?: JsonValue };
  /** What the agent reported, where its checks then said otherwise. */
  claim?: string;
}

/** The bytes of a log from `start` to `end`. */
export interface LogPart {
  text: string;
  start: number;
  end: number;
  size: number;
}

export interface Changes {
  /** Null outside git. */
  diff: string | null;
  /** Set where the diff is that of a branch, and not of the working tree as it is now. */
  branch?: string;
}

export interface Catalogue {
  templates: ListedTemplate[];
  cwd: string;
  providers: string[];
}

export interface StepRecord {
  id: string;
  /** Those that ended with a verdict or for want of one: not the interrupted, withdrawn or unavailable. */
  attempts: number;
  failed: number;
  rejected: number;
  medianMs: number | null;
  meanCostUsd: number | null;
}

export interface TemplateView {
  name: string;
  path: string;
  source: ListedTemplate["source"];
  description: string;
  /** Empty where the template has errors. */
  steps: GraphStep[];
  faults: Fault[];
  /** Over this many of its latest runs. */
  record: { runs: number; steps: StepRecord[] };
}

export interface Done {
  run: string;
  warnings: Localized[];
}
