// The state of a run. `SerializedRunState` is what a run file stores; `Run` is the same with its steps linked to each other.

import type { ProviderDefaults, ProviderFlags } from "./agent-choice.ts";
import type { AttemptStatus, StepResult } from "./attempt-result.ts";
import type { IsolatedTree, TreeHistory } from "./checkpoints.ts";
import type { Acceptance, CheckRecord, EarlierEvidence, Referral, RoundEvidence } from "./checks.ts";
import type { GitBaseline, OwnerProcess, ProcessIdentity } from "./owner-and-baseline-types.ts";
import type { QueueEntry } from "./queue.ts";
import type { TokenCounts } from "./token-usage.ts";
import type { UndoRecord } from "./undo-records.ts";
import type { AccessLevel, JsonValue, Language, ProviderChoice, Step, Workflow } from "./workflow.ts";

export type StepPhase =
  | "pending"
  /** `wfe failure` has answered `retry`. The step shows as pending, but its caller has already called the agent again. */
  | "granted"
  | "running"
  /** An open approval, or a check that has been referred to a person. */
  | "asking"
  /** The step's agent has asked the user a question. No attempt is open. */
  | "question"
  /** A `for_each` or workflow step whose children are running. */
  | "expanded"
  /** The last attempt went wrong, and the failure policy has not been applied yet. */
  | "undecided"
  /** The step has completed its work in an isolated tree, and that work is not merged yet. No attempt is open. */
  | "merging"
  /** The step has done its work, and its `outputs`, `until` or `finish_when` are yet to be evaluated. No attempt is open. */
  | "evaluating"
  | "failed"
  | "completed"
  | "skipped";

export type StepStopCauseCode =
  "tries" | "rejected" | "loops" | "unjudged" | "rounds" | "interruptions" | "child" | "cancelled";

/** How a step has paused or aborted the run, and why. */
export interface PauseOrAbortDecision {
  action: "pause" | "abort";
  cause: StepStopCauseCode;
}

/** What follows an attempt that went wrong. */
export type FailureDecision =
  | { action: "retry"; notBefore?: number }
  | { action: "skip" | "continue" }
  | { action: "goto"; target: string; loop: number }
  | PauseOrAbortDecision;

export interface OpenAttempt {
  /** The attempt's number. Numbers count up through the whole run, and are never reused. */
  serial: number;
  owner?: OwnerProcess;
  process?: ProcessIdentity;
  /** The working tree before a step began that may not change every file. */
  tree?: string;
  /** The question, if the step is an approval or its check has been referred to a person. */
  question?: string;
  choices?: string[];
  referral?: Omit<Referral, "question">;
  /** How many of the run's `userMessages` the agent has been given. */
  heard?: number;
  /** Set if the step's own provider was unavailable when the attempt started. */
  fallback?: ProviderChoice;
  provider?: string;
  model?: string;
  costUsd?: number;
}

export interface EndedAttempt {
  serial: number;
  end: AttemptStatus;
  /** The agent reported `completed`, whether or not the checks then passed. */
  claimed?: true;
  /** The failure policy waits for the caller's `wfe failure`. */
  deferred?: true;
  /** The step is a parent, and its attempt ended because a child aborted. */
  byChild?: true;
  action?: FailureDecision;
  /** If `action` is a child step's abort: what its parents' policies will do about that. */
  upshot?: FailureDecision;
}

/** A question that an agent has asked the user. */
export interface AgentQuestion {
  /** The attempt that asked it. */
  serial: number;
  text: StepResult;
  choices?: string[];
}

/** A note from the user, or their answer to `question`. An approval's comment or choice counts as an answer. */
export interface UserMessage {
  at: number;
  text: StepResult;
  question?: AgentQuestion & {
    step: string;
    /** The text is the comment of a rejection that sends work back. */
    sentBack?: true;
  };
}

/**
 * Something that the step's next brief must say. `answered`: the step asked `result`, and the user has answered.
 * `conflict`: its work could not be merged, because of the files in `result`, one on each line.
 */
export interface NoteForNextBrief {
  kind: "finding" | "error" | "interrupted" | "answered" | "conflict";
  from: string;
  result: StepResult;
  /** The step has completed since this note was added. */
  addressed?: true;
}

/** The values from which a `for_each` or workflow step's children were created. */
export interface StepExpansionValues {
  items?: JsonValue[];
  inputs?: Record<string, string>;
  env?: Record<string, string>;
  /** Set where a nested template has a `cwd` of its own. */
  workplace?: CwdAndGitBaseline;
}

/** Where steps work, and the git tree there as it was at their start. */
export interface CwdAndGitBaseline {
  cwd?: string;
  baseline?: GitBaseline;
}

/** Where an isolated tree is checked out on this machine. `cwd` is the step's folder in it. */
export interface TreeFolder {
  root: string;
  cwd: string;
}

/** A step's hold on its isolated tree. It is taken away when the tree's work is discarded. */
export interface Isolation {
  /** The tree's `serial`. */
  serial: number;
  /** Set while attempts can work in the tree, and never on Temporal, where each attempt has a worker's clone. */
  folder?: TreeFolder;
  /** Set once the step has completed. */
  outcome?: "held" | "merged";
  /** The merge has paused the run: for a conflict with an outside change, or because it could not be written. */
  blocked?: "outside" | "error";
}

/** An agent's own conversation, and what has been charged for it. */
export interface AgentConversation {
  id: string;
  /** Missing in format 1. */
  provider?: string;
  costUsd: number;
  tokens?: TokenCounts;
}

/** The rounds of an `until` step that is past its first. */
export interface Rounds {
  /** The number of the round that is under way, or is next. */
  current: number;
  /** The rounds that do not count towards `max_rounds`, because the user has resumed the run since. */
  excused?: number;
  /** The result of the round before. */
  last: StepResult;
  evidence?: RoundEvidence;
}

/** A provider that was unavailable. The record stays until the provider answers again. */
export interface Outage {
  choice: ProviderChoice;
  /** The step that met it. */
  step: string;
  error: string;
  resetAt?: number;
  /** When the provider may be tried again. Unset once that time has come. */
  until?: number;
  /** How often in a row it was unavailable. */
  count: number;
}

export interface StepExecutionState {
  phase: StepPhase;
  tries: number;
  /** How often a goto has reset the step. */
  resets?: number;
  /** The number of the event that last created or reset the step. Evaluations from before that event are stale. */
  since?: number;
  /** The step's `when` condition was true. */
  admitted?: true;
  /** The step's `writes`, evaluated. Set only if that holds variables. */
  writes?: string[];
  /** The user skipped the step with `resume --skip`. It stays skipped when a goto resets the steps around it. */
  waived?: true;
  attempt?: OpenAttempt;
  last?: EndedAttempt;
  /** Set in the phase `question`. */
  question?: AgentQuestion;
  /** A `completed` report that waits for its checks. It outlives an interruption, so that paid work is not redone. */
  claim?: StepResult;
  check?: CheckRecord;
  /** What the engine had seen of the step, and of those within it, when a goto reset it. */
  beforeGoto?: EarlierEvidence;
  isolation?: Isolation;
  /** The step is being done again after a conflict. While it is at work, other merges into the same tree wait. */
  conflicted?: true;
  /** Kept while the step's own next attempt can continue it. */
  conversation?: AgentConversation;
  /** The conversation in which the step completed, if another step `continues` it. */
  finalConversation?: AgentConversation;
  rounds?: Rounds;
  /** On an `always` step that has yet to end. `owed`: its dependencies have begun. `due`: it may run now. */
  cleanUp?: "owed" | "due";
  /** The step has failed, and `on_failure: continue` lets the steps behind it run. */
  continued?: true;
  /** The step whose `finish_when` has skipped this one. */
  finishedBy?: string;
  /** The step has sent work back, and must see it again. */
  sentBack?: true;
  /** In the phase `evaluating`: an expression has failed, which has paused the run. */
  blocked?: true;
  result?: StepResult;
  /** The step's result from before it was last reset. */
  previous?: StepResult;
  notes?: NoteForNextBrief[];
  stop?: PauseOrAbortDecision;
  notBefore?: number;
  /** How many attempts in a row were interrupted, since the last resume. */
  interruptions?: number;
  expansion?: StepExpansionValues;
  costUsd?: number;
  tokens?: TokenCounts;
  startedAt?: number;
  endedAt?: number;
}

/** A goto that has been decided and counted, but cannot reset its steps until none of them is running. */
export interface PendingGoto {
  from: string;
  /** The step that declares the goto: `from`, or its parent if that is an instance. */
  source: string;
  target: string;
  findings: StepResult;
}

/** The flags with which the user started the run. They hold for later resumes too. */
export interface RunOptions extends ProviderFlags {
  /** The most access that any agent step gets. */
  access?: AccessLevel;
  jobs?: number;
  /** Shell text, in place of the template's `setup`. */
  setup?: string;
  maxCostUsd?: number;
}

/** Where a run works and who drives it. A run of `engine.py` has no directory until someone resumes it. */
export interface RunConfig extends CwdAndGitBaseline {
  startedIn?: string;
  worktree?: { cwd: string; root: string; branch: string; repository: string };
  options: RunOptions;
  queue?: QueueEntry | null;
  /** The long-lived process that drives the run, if one does. */
  driver?: OwnerProcess | null;
  /** The run's backend, if that is a server such as Temporal. The local files are then only a copy of the run. */
  authority?: { kind: string; [key: string]: JsonValue };
}

export interface RunDefinition extends RunConfig {
  id: string;
  /** The template's file name, without its extension. */
  template: string;
  templatePath?: string;
  workflow: Workflow;
  inputs: Record<string, string>;
  language: Language;
  home: string;
  today: string;
  /** Local time, as `engine.py` writes it. */
  createdAt: string;
  /** Set if `engine.py` began the run: those keys of its run file that we keep but do not use. */
  adopted?: Record<string, JsonValue>;
}

interface RunCounters {
  /** The number of events so far. */
  seq: number;
  /** The serial of the latest attempt. */
  serial: number;
  updatedAt: number;
  costUsd: number;
  /** The number of agent attempts whose cost is unknown. */
  unpriced: number;
  /** The sum over the attempts whose provider counted them. */
  tokens?: TokenCounts;
  /** The checkpoints of each repository that the run works in. */
  trees?: TreeHistory[];
  /** Every isolated tree that was made, oldest first. Those of discarded work stay, so that its diff can be read. */
  isolatedTrees?: IsolatedTree[];
  /** The undos that can still be taken back, the latest last. */
  undos?: UndoRecord<StepsSnapshot>[];
  /** All that the user has said to the run, oldest first. Nothing is ever taken out. */
  userMessages?: UserMessage[];
  /** How many of `userMessages` some agent has been given, other than a commit step's. */
  heard?: number;
  /** What people have accepted where a check could not decide, oldest first. */
  acceptances?: Acceptance[];
  /** The user has paused the run. */
  paused?: true;
  cancelled?: string;
  /** Why no step may start. One provider's outage is in `outages` instead, except in format 1 and for a subagent. */
  unavailable?: { step: string; error: string; resetAt?: number; blocked?: true; needsReload?: true };
  outages?: Outage[];
  /** The settings as they were at the latest outage. The core needs them only while there is one. */
  providerDefaults?: ProviderDefaults;
  /** Holds the template's rendered `outputs` as its data. */
  outputs?: StepResult;
  gotos: PendingGoto[];
  /** The last attempts of children that the latest goto discarded, so that a repeated report is still recognised. */
  discarded?: [id: string, last: EndedAttempt][];
}

export interface SerializedRunState extends RunDefinition, RunCounters {
  /** A list of pairs and not an object, because an id may be any text and the order matters. */
  steps: [id: string, progress: StepExecutionState][];
  loops: [id: string, count: number][];
}

/** The part of a run's state that an undo changes. */
export type StepsSnapshot = Pick<
  SerializedRunState,
  "steps" | "loops" | "gotos" | "discarded" | "cancelled" | "unavailable" | "outputs"
>;

/** A step in a run's tree of steps: one of the template's, an instance of a `for_each`, or a nested workflow's. */
export interface StepNode {
  readonly id: string;
  readonly step: Step;
  readonly group: StepGroup;
  /** The step's index in its group. */
  readonly position: number;
  readonly dependencies: StepNode[];
  readonly dependents: StepNode[];
  progress: StepExecutionState;
  children?: StepGroup;
  /** The number of dependencies that are not yet `cleared`. */
  blockers: number;
  /** The step and all its ancestors are done, with the clean-ups within them. */
  cleared: boolean;
  /** The number of clean-ups among the step's descendants that are owed or due. */
  innerCleanUps: number;
}

/** The steps of one workflow, or the instances of one `for_each`, with counts that spare us from walking them. */
export interface StepGroup {
  readonly parent: StepNode | undefined;
  readonly nodes: StepNode[];
  /** The pending steps whose dependencies are done: those that can start, and those that must be evaluated first. */
  readonly startable: Set<StepNode>;
  readonly unevaluated: Set<StepNode>;
  unfinished: number;
  /** The number of steps that count against `max_parallel`. */
  occupied: number;
  aborted: number;
}

export interface Run extends RunDefinition, RunCounters {
  top: StepGroup;
  nodes: Map<string, StepNode>;
  loops: Map<string, number>;
  /** Sets that are derived from the steps' progress, for quick look-up. `step-sets-by-state.ts` keeps them up to date. */
  tally: {
    /** The groups that have a startable or unevaluated step. */
    offering: Set<StepGroup>;
    /** The steps whose phase is `granted`, `running`, `undecided`, `merging` or `evaluating`. */
    busy: Set<StepNode>;
    /** The `conflicted` steps that have begun again. */
    redoing: Set<StepNode>;
    /** The open approvals. */
    asking: Set<StepNode>;
    /** The steps whose agents' questions are open. */
    questions: Set<StepNode>;
    stopped: Set<StepNode>;
    /** The steps that have failed with `on_failure: continue`. */
    continued: Set<StepNode>;
    /** Parents whose children have all finished, or one of which has aborted. */
    closing: Set<StepNode>;
    /** The clean-ups that are owed or due. */
    cleanUps: Set<StepNode>;
    /** The pending clean-ups whose dependencies are done without having begun. */
    unneeded: Set<StepNode>;
  };
}
