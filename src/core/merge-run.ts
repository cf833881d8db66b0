// The rules and records of `wfe merge`, which brings a run's branch into the user's.
import { type Checkpoint, historyOf } from "./checkpoints.ts";
import type { Run } from "./run.ts";
import { statusOf } from "./run-status.ts";

export interface MergeResult {
  /** `resolving`: the run that resolves the conflicts has stopped before its end, or is still at work. */
  outcome: "merged" | "already-merged" | "conflict" | "resolving";
  /** The files that the merge changed, or those that conflict. */
  files: string[];
  /** The run's branch, and the one that it goes into. Missing for a step's held work. */
  branch?: string;
  into?: string;
  /** The commit of `into` that holds the work. */
  commit?: string;
  /** The name of the run that resolves the conflicts. */
  resolver?: string;
}

/** The two commits that a resolution joins: the user's HEAD, and the tip of the run's branch. */
export interface MergeSides {
  ours: string;
  tip: string;
}

/** Conflicts that have been given to a run of their own. */
export interface OpenResolution extends MergeSides {
  /** `tip`, or an earlier resolution of it. */
  theirs: string;
  /** The commit at which that run starts: the merge, with conflict markers. */
  start: string;
  files: string[];
  worktree: NonNullable<Run["worktree"]>;
}

/** How far the merge of a run has come. It is a file of its own, because a Temporal run's journal is only a copy. */
export interface MergeRecord {
  resolving?: OpenResolution;
  /** A merge commit whose conflicts are resolved, and which is on no branch yet. */
  resolved?: MergeSides & { commit: string; resolver: string };
  /** `serial` is the run's latest attempt. A run that has gone on since has more to merge. */
  merged?: { serial: number; into: string; commit: string };
}

export const RESOLVER_TEMPLATE = "resolve-conflicts";

export const resolverBranchOf = (branch: string): string => `${branch}-resolve`;

/** If `wfe merge --resolve` started this run: the name of the run whose conflicts it resolves. */
export const runResolvedBy = ({ template, worktree, inputs }: Run): string | undefined =>
  (template === RESOLVER_TEMPLATE && worktree && inputs.merging) || undefined;

/** `given-up`: it was cancelled, or undone. An undo leaves it completed, with the conflict markers back in its files. */
export function resolverStateOf(run: Run): "completed" | "unfinished" | "given-up" {
  if (statusOf(run) !== "completed") return run.cancelled === undefined ? "unfinished" : "given-up";
  const isUndone = Boolean(run.undos?.length) && historyOf(run, undefined)?.spans.at(-1)?.engine === "undo";
  return isUndone ? "given-up" : "completed";
}

/** The run's own tree as it was last seen. */
export const lastStateOf = (run: Run): Pick<Checkpoint, "head" | "tree"> | undefined =>
  historyOf(run, undefined)?.checkpoints.at(-1) ?? run.baseline;

export const mergeOf = (run: Run, { merged }: MergeRecord): MergeRecord["merged"] =>
  merged?.serial === run.serial ? merged : undefined;
