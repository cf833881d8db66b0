// The JSON that the dashboard's server sends to its page.
import type { RunDisplayStatus, StepDisplayStatus } from "../core/display-status.ts";
import type { TokenCounts } from "../core/token-usage.ts";
import type { JsonValue } from "../core/workflow.ts";
import type { Localized } from "../messages/localization.ts";
import type { DisplayedAttempt } from "../store/attempt-history.ts";
import type { ListedTemplate } from "../template/catalogue.ts";
import type { LocatedFault } from "../yaml/show-faults.ts";

/** The body of every error response. */
export interface ApiErrorBody {
  code: string;
  what: Localized;
  remedy?: Localized;
}

export type RunCategory = "waiting" | "running" | "completed" | "failed";

export interface RunRow {
  name: string;
  template: string;
  /** The run's first input, or else the template's description. */
  title: string;
  state: RunDisplayStatus;
  /** The same as `state`, except that a cancelled run is `failed`. */
  standing: RunDisplayStatus;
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
  /** The number of runs in each category, among those that match the search and the template. */
  counts: Record<RunCategory, number>;
  sections: { name: RunCategory | "finished"; total: number; rows: RunRow[] }[];
  templates: string[];
  /** While a large folder is read for the first time, the list holds only the latest of this many runs. */
  reading?: number;
  warnings: Localized[];
}

/** A step of a run or a template, as the page's graph needs it. */
export interface GraphStep {
  id: string;
  kind: "agent" | "command" | "approval" | "workflow" | "each";
  agent?: string;
  parent?: string;
  dependsOn: string[];
  goto?: { target: string; maxLoops: number; loops: number };
  /** Missing in the graph of a template, which has no run. */
  state?: StepDisplayStatus;
}

export interface GraphStepWithStatus extends GraphStep {
  state: StepDisplayStatus;
  /** The question of an open approval. */
  question?: string;
  /** The run no longer has this step, and only its attempts are left. */
  discarded?: true;
}

export interface AttemptRow extends Omit<DisplayedAttempt, "end" | "result" | "claim" | "question" | "isFromRunFile"> {
  /** The start of the report, for an attempt that did not complete. */
  gist?: string;
}

export interface RunDetail extends Omit<RunRow, "reason"> {
  reason?: Localized;
  cost: Localized;
  tokens?: TokenCounts;
  budgetUsd?: number;
  overBudget: boolean;
  /** A process or a server is working on the run, so it cannot be resumed. */
  active: boolean;
  cwd?: string;
  /** The dashboard's directory, in which a run that has none would be resumed. */
  dashboardCwd: string;
  branch?: string;
  /** The run's files are a copy of what a Temporal server holds, so the page asks for refreshed answers. */
  mirrored: boolean;
  canReload: boolean;
  inputs: [name: string, value: string][];
  steps: GraphStepWithStatus[];
  attempts: AttemptRow[];
  warnings: Localized[];
}

export interface StepDetail {
  /** The step's prompt, command or question, as the template has it. */
  written: string;
  /** The ids of the steps that a redo from this step resets. */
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

export interface RunDiffView {
  /** Null outside git. */
  diff: string | null;
  /** Set where the diff is that of a branch, and not of the working tree as it is now. */
  branch?: string;
}

export interface TemplateCatalogue {
  templates: ListedTemplate[];
  cwd: string;
  providers: string[];
}

export interface StepStats {
  id: string;
  /** The attempts that completed, were rejected, failed or crashed. Interrupted, withdrawn and unavailable ones do not count. */
  attempts: number;
  failed: number;
  rejected: number;
  medianMs: number | null;
  meanCostUsd: number | null;
}

export interface TemplateDetailResponse {
  name: string;
  path: string;
  source: ListedTemplate["source"];
  description: string;
  /** Empty where the template has errors. */
  steps: GraphStep[];
  faults: LocatedFault[];
  /** Statistics for each step, over the template's latest `runs` runs. */
  record: { runs: number; steps: StepStats[] };
}

/** The answer to a POST that starts, answers, resumes or cancels a run. */
export interface ActionResponse {
  run: string;
  warnings: Localized[];
}
