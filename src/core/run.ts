// The state of a run. `RunState` is what a run file stores; `Run` is the same, linked up for deciding.
import type { Baseline, Owner, ProcessId } from "./machine.ts";
import type { Tokens } from "./usage.ts";
import type { Access, Json, Language, Step, Workflow } from "./workflow.ts";

/** What a step produced. Where `file` is set, the whole `{text, data}` lies there, and `text` is only its start. */
export interface Result {
  text: string;
  data?: Json;
  file?: string;
}

export type Phase =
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

/** How an attempt ended. `crashed` is every end without a verdict; `withdrawn` is an end that the engine ordered. */
export type End = "completed" | "rejected" | "failed" | "crashed" | "unavailable" | "interrupted" | "withdrawn";

export type StopCause = "tries" | "rejected" | "loops" | "unjudged" | "interruptions" | "child" | "cancelled";

export interface Stop {
  action: "pause" | "abort";
  cause: StopCause;
}

/** What follows an attempt that went wrong. */
export type Action =
  | { action: "retry"; notBefore?: number }
  | { action: "skip" }
  | { action: "goto"; target: string; loop: number }
  | Stop;

export interface Attempt {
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
  end: End;
  /** The agent said `completed`, whatever the checks made of that. */
  claimed?: true;
  /** Its policy is left to a `failure` request. */
  deferred?: true;
  /** It is a parent's, which ended because a child aborted. */
  byChild?: true;
  action?: Action;
  /** Where `action` is a child's abort: what its parents will make of that. */
  upshot?: Action;
  /** The working tree that a `read` step found, and when. */
  found?: { tree: string; at: number };
}

/** Something that the step's next brief must say. */
export interface Note {
  kind: "finding" | "error" | "interrupted";
  from: string;
  result: Result;
  /** The step has completed since. */
  addressed?: true;
}

/** What a `for_each` or workflow step grew its children from. */
export interface Expansion {
  items?: Json[];
  inputs?: Record<string, string>;
  env?: Record<string, string>;
  /** Set where a nested template has a `cwd` of its own. */
  workplace?: Workplace;
}

/** Where steps work, and the git tree there as it was at their start. */
export interface Workplace {
  cwd?: string;
  baseline?: Baseline;
}

export interface Progress {
  phase: Phase;
  tries: number;
  /** How often a goto has reset it. */
  resets?: number;
  /** The event that last made it anew. Values worked out before that are stale. */
  since?: number;
  /** Its `when` held. */
  admitted?: true;
  /** The user said to go on without it, which a goto past it does not undo. */
  waived?: true;
  attempt?: Attempt;
  last?: EndedAttempt;
  /** A `completed` report that waits for its checks. It outlives an interruption, so that paid work is not redone. */
  claim?: Result;
  /** The agent's own conversation, kept while it can be continued, and what has been charged for it. */
  conversation?: { id: string; costUsd: number; tokens?: Tokens };
  result?: Result;
  /** Its result before it was reset. */
  previous?: Result;
  notes?: Note[];
  stop?: Stop;
  notBefore?: number;
  /** In a row, with no resume between. */
  interruptions?: number;
  expansion?: Expansion;
  costUsd?: number;
  tokens?: Tokens;
  startedAt?: number;
  endedAt?: number;
}

/** A goto that has been answered and counted, and waits until it can reset its steps. */
export interface WaitingGoto {
  from: string;
  /** The step that declares the goto: `from`, or its parent if that is an instance. */
  source: string;
  target: string;
  findings: Result;
}

/** What the user asked for beyond the template. It holds for later resumes too. */
export interface RunOptions {
  provider?: string;
  model?: string;
  /** A ceiling. */
  access?: Access;
  jobs?: number;
  maxCostUsd?: number;
}

/** Where a run works and who drives it. A run of `engine.py` has no directory until someone resumes it. */
export interface Setting extends Workplace {
  startedIn?: string;
  worktree?: { cwd: string; root: string; branch: string; repository: string };
  options: RunOptions;
  /** The long-lived process that drives the run, if one does. */
  driver?: Owner | null;
  /** Set where the run's authority is not this file but a server, which the driver of that `kind` can reach. */
  authority?: { kind: string; [key: string]: Json };
}

export interface RunFacts extends Setting {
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
  adopted?: Record<string, Json>;
}

interface Course {
  /** The number of events so far. */
  seq: number;
  /** Of the latest attempt. */
  serial: number;
  updatedAt: number;
  costUsd: number;
  /** Agent attempts whose cost is unknown. */
  unpriced: number;
  /** The sum over the attempts whose provider counted them. */
  tokens?: Tokens;
  /** When an attempt that may change files last ended. */
  writerEndedAt?: number;
  cancelled?: string;
  unavailable?: { step: string; error: string; resetAt?: number; blocked?: true };
  gotos: WaitingGoto[];
  /** The last attempts of children that the latest goto discarded, so that a repeated call still gets its answer. */
  discarded?: [id: string, last: EndedAttempt][];
}

export interface RunState extends RunFacts, Course {
  /** Pairs, because an id may be any text and order matters. */
  steps: [id: string, progress: Progress][];
  loops: [id: string, count: number][];
}

/** A step as it stands in a run: one of the template's, an instance of a `for_each`, or a nested workflow's. */
export interface Node {
  readonly id: string;
  readonly step: Step;
  readonly group: Group;
  /** Its place in the group. */
  readonly position: number;
  readonly dependencies: Node[];
  readonly dependents: Node[];
  progress: Progress;
  children?: Group;
  /** Dependencies that are not `cleared`. */
  blockers: number;
  /** It and all its ancestors are completed or skipped. */
  cleared: boolean;
}

/** The steps of one workflow, or the instances of one `for_each`, with counts that spare us from walking them. */
export interface Group {
  readonly parent: Node | undefined;
  readonly nodes: Node[];
  /** Pending with every ancestor done: those that can start, and those that need values worked out first. */
  readonly startable: Set<Node>;
  readonly unopened: Set<Node>;
  unfinished: number;
  /** Those that take up a place of `max_parallel`. */
  occupied: number;
  aborted: number;
}

export interface Run extends RunFacts, Course {
  top: Group;
  nodes: Map<string, Node>;
  loops: Map<string, number>;
  /** Follows from the progress of the nodes; `tally.ts` keeps it so. */
  tally: {
    /** Groups with a startable or unopened node. */
    offering: Set<Group>;
    /** Granted, running or undecided. */
    busy: Set<Node>;
    asking: Set<Node>;
    stopped: Set<Node>;
    /** Parents whose children have all finished, or one of which has aborted. */
    closing: Set<Node>;
  };
}
