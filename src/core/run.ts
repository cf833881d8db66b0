// The state of a run. `RunState` is what a run file stores; `Run` is the same, linked up for deciding.
import type { AttemptStatus, StepResult } from "./attempt-result.ts";
import type { Baseline, Owner, ProcessId } from "./machine.ts";
import type { TokenCounts } from "./usage.ts";
import type { AccessLevel, JsonValue, Language, Step, Workflow } from "./workflow.ts";

export type StepPhase =
  | "pending"
  /** A retry that `failure` granted: it shows as pending, but has begun. */
  | "granted"
  | "running"
  /** An open approval. */
  | "asking"
  /** Its children are at work. */
  | "expanded"
  /** Its attempt went wrong, and its policy is not applied yet. */
  | "undecided"
  | "failed"
  | "completed"
  | "skipped";

export type StopCause = "tries" | "rejected" | "loops" | "unjudged" | "interruptions" | "child" | "cancelled";

export interface StepStop {
  action: "pause" | "abort";
  cause: StopCause;
}

/** What follows an attempt that went wrong. */
export type FailureDecision =
  | { action: "retry"; notBefore?: number }
  | { action: "skip" }
  | { action: "goto"; target: string; loop: number }
  | StepStop;

export interface OpenAttempt {
  /** Counts through the whole run and never resets. */
  serial: number;
  owner?: Owner;
  process?: ProcessId;
  /** The working tree before a `read` step began. */
  tree?: string;
  /** Of an approval. */
  question?: string;
  provider?: string;
  model?: string;
  costUsd?: number;
}

export interface EndedAttempt {
  serial: number;
  end: AttemptStatus;
  /** The agent said `completed`, whatever the checks made of that. */
  claimed?: true;
  /** Its policy is left to a `failure` request. */
  deferred?: true;
  /** It is a parent's, which ended because a child aborted. */
  byChild?: true;
  action?: FailureDecision;
  /** Where `action` is a child's abort: what its parents will make of that. */
  upshot?: FailureDecision;
  /** The working tree that a `read` step found, and when. */
  found?: { tree: string; at: number };
}

/** Something that the step's next brief must say. */
export interface BriefNote {
  kind: "finding" | "error" | "interrupted";
  from: string;
  result: StepResult;
  /** The step has completed since. */
  addressed?: true;
}

/** What a `for_each` or workflow step grew its children from. */
export interface Expansion {
  items?: JsonValue[];
  inputs?: Record<string, string>;
  env?: Record<string, string>;
  /** Set where a nested template has a `cwd` of its own. */
  workplace?: WorkingDirectory;
}

/** Where steps work, and the git tree there as it was at their start. */
export interface WorkingDirectory {
  cwd?: string;
  baseline?: Baseline;
}

export interface StepProgress {
  phase: StepPhase;
  tries: number;
  /** How often a goto has reset it. */
  resets?: number;
  /** The event that last made it anew. Values worked out before that are stale. */
  since?: number;
  /** Its `when` held. */
  admitted?: true;
  /** The user said to go on without it, which a goto past it does not undo. */
  waived?: true;
  attempt?: OpenAttempt;
  last?: EndedAttempt;
  /** A `completed` report that waits for its checks. It outlives an interruption, so that paid work is not redone. */
  claim?: StepResult;
  /** The agent's own conversation, kept while it can be continued, and what has been charged for it. */
  conversation?: { id: string; costUsd: number; tokens?: TokenCounts };
  result?: StepResult;
  /** Its result before it was reset. */
  previous?: StepResult;
  notes?: BriefNote[];
  stop?: StepStop;
  notBefore?: number;
  /** In a row, with no resume between. */
  interruptions?: number;
  expansion?: Expansion;
  costUsd?: number;
  tokens?: TokenCounts;
  startedAt?: number;
  endedAt?: number;
}

/** A goto that has been answered and counted, and waits until it can reset its steps. */
export interface PendingGoto {
  from: string;
  /** The step that declares the goto: `from`, or its parent if that is an instance. */
  source: string;
  target: string;
  findings: StepResult;
}

/** What the user asked for beyond the template. It holds for later resumes too. */
export interface RunOptions {
  provider?: string;
  model?: string;
  /** A ceiling. */
  access?: AccessLevel;
  jobs?: number;
  maxCostUsd?: number;
}

/** Where a run works and who drives it. A run of `engine.py` has no directory until someone resumes it. */
export interface RunConfig extends WorkingDirectory {
  startedIn?: string;
  worktree?: { cwd: string; root: string; branch: string; repository: string };
  options: RunOptions;
  /** The long-lived process that drives the run, if one does. */
  driver?: Owner | null;
  /** Set where the run's authority is not this file but a server, which the driver of that `kind` can reach. */
  authority?: { kind: string; [key: string]: JsonValue };
}

export interface RunDefinition extends RunConfig {
  id: string;
  /** The template's file name, without its ending. */
  template: string;
  templatePath?: string;
  workflow: Workflow;
  inputs: Record<string, string>;
  language: Language;
  home: string;
  today: string;
  /** Local time, as `engine.py` writes it. */
  createdAt: string;
  /** Set in a run that `engine.py` began: the keys of its file that mean nothing to us. */
  adopted?: Record<string, JsonValue>;
}

interface RunProgress {
  /** The number of events so far. */
  seq: number;
  /** Of the latest attempt. */
  serial: number;
  updatedAt: number;
  costUsd: number;
  /** Agent attempts whose cost is unknown. */
  unpriced: number;
  /** The sum over the attempts whose provider counted them. */
  tokens?: TokenCounts;
  /** When an attempt that may change files last ended. */
  writerEndedAt?: number;
  cancelled?: string;
  unavailable?: { step: string; error: string; resetAt?: number; blocked?: true };
  gotos: PendingGoto[];
  /** The last attempts of children that the latest goto discarded, so that a repeated call still gets its answer. */
  discarded?: [id: string, last: EndedAttempt][];
}

export interface RunState extends RunDefinition, RunProgress {
  /** Pairs, because an id may be any text and order matters. */
  steps: [id: string, progress: StepProgress][];
  loops: [id: string, count: number][];
}

/** A step as it stands in a run: one of the template's, an instance of a `for_each`, or a nested workflow's. */
export interface StepNode {
  readonly id: string;
  readonly step: Step;
  readonly group: StepGroup;
  /** Its place in the group. */
  readonly position: number;
  readonly dependencies: StepNode[];
  readonly dependents: StepNode[];
  progress: StepProgress;
  children?: StepGroup;
  /** Dependencies that are not `cleared`. */
  blockers: number;
  /** It and all its ancestors are completed or skipped. */
  cleared: boolean;
}

/** The steps of one workflow, or the instances of one `for_each`, with counts that spare us from walking them. */
export interface StepGroup {
  readonly parent: StepNode | undefined;
  readonly nodes: StepNode[];
  /** Pending with every ancestor done: those that can start, and those that need values worked out first. */
  readonly startable: Set<StepNode>;
  readonly unopened: Set<StepNode>;
  unfinished: number;
  /** Those that take up a place of `max_parallel`. */
  occupied: number;
  aborted: number;
}

export interface Run extends RunDefinition, RunProgress {
  top: StepGroup;
  nodes: Map<string, StepNode>;
  loops: Map<string, number>;
  /** Follows from the progress of the nodes; `tally.ts` keeps it so. */
  tally: {
    /** Groups with a startable or unopened node. */
    offering: Set<StepGroup>;
    /** Granted, running or undecided. */
    busy: Set<StepNode>;
    asking: Set<StepNode>;
    stopped: Set<StepNode>;
    /** Parents whose children have all finished, or one of which has aborted. */
    closing: Set<StepNode>;
  };
}
