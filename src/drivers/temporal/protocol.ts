// The messages between clients, workers and the workflow. Temporal histories store them, so no key or name may change.
import type { AttemptResult } from "../../core/attempt-result.ts";
import type { AttemptRuntimeDetails } from "../../core/events.ts";
import type { GitBaseline, OwnerProcess } from "../../core/owner-and-baseline-types.ts";
import type { RequestRefusal, RunRequest } from "../../core/requests.ts";
import type { Run, SerializedRunState } from "../../core/run.ts";
import type { NotifyEventName } from "../../core/run-status.ts";
import type { Language } from "../../core/workflow.ts";
import type { JournalEntry } from "../../store/journal.ts";
import type { ActiveCommitHooks } from "../../workspace/active-hooks.ts";
import type { CommitStepOutcome, MergeInClone } from "../../workspace/checkout-record.ts";
import type { TreeState, TreeStateChange } from "../../workspace/tree-state.ts";

export const RUN_WORKFLOW = "wfeRun";
export const BLOB_WORKFLOW = "wfeParcel";

/** Steps may wait long for a free worker, so their task queue is apart from that of the short activities. */
export const stepsQueue = (taskQueue: string): string => `${taskQueue}-steps`;

/** The run's working tree, which every step starts from and is merged into. */
export type SharedWorkingTreeState = {
  /** The tree's current state. */
  tip: TreeState;
  branch: string;
  /** The commit that was last pushed to `branch`. */
  pushed: string;
  /** Whether the tree has changed since that push. */
  isAhead: boolean;
  /** The run's folders, relative to the repository's root. A folder outside the repository is left out. */
  folders: { cwd: string; startedIn?: string; home?: string };
  /** The hooks that a commit runs in the user's repository. */
  hooks?: ActiveCommitHooks;
};

/** Where a run lives on Temporal, and the state of its shared tree. A run stores this as `authority`. */
export type TemporalBackendRecord = {
  kind: "temporal";
  address: string;
  namespace: string;
  taskQueue: string;
  workflowId: string;
  remote?: string;
  tree?: SharedWorkingTreeState;
  /** `--wait`: resume the run by itself when an unavailable provider is back. */
  wait?: boolean;
  /** `--worktree`: the user's uncommitted changes were left out of the tree that was sent. */
  committedOnly?: boolean;
};

/** A run stores its backend under the key `authority`. */
export const backendOf = (run: Pick<Run, "authority">): TemporalBackendRecord => run.authority as TemporalBackendRecord;

export type RunLocator = Pick<TemporalBackendRecord, "workflowId" | "remote">;

/** A payload that may be large names its run, which tells the codec where to put it. */
export interface PayloadWithRunLocator {
  locator: RunLocator;
}

/** Maps paths in the run's folder to their refs in the blob store. Null means that the file was deleted. */
export type BlobRefsByPath = Record<string, string | null>;

/** An item of the replication log: the run's journal and files, in order, from which every copy of the run is built. */
export interface ReplicationLogItem {
  entry?: JournalEntry;
  /** Files that steps read: large results, personas and `run.dir`. */
  files?: BlobRefsByPath;
  /** Files that only people read: briefs and logs. */
  records?: BlobRefsByPath;
}

/** A part of the replication log that was moved to the blob store: the items from the previous archive up to `end`. */
export interface ReplicationLogArchiveRef {
  end: number;
  ref: string;
}

/**
 * A position in a replication log. `chain` identifies a workflow and its continue-as-new executions. Resuming a run
 * whose workflow has ended starts a new chain, with a new log.
 */
export interface ReplicationLogCursor {
  chain: string;
  position: number;
}

export interface ReplicationLogPage extends PayloadWithRunLocator {
  chain: string;
  archives: ReplicationLogArchiveRef[];
  /** The position after `items`. */
  end: number;
  items: ReplicationLogItem[];
  more: boolean;
}

/** An attempt that a worker has begun. */
export interface ActiveAttempt {
  /** The id of the `attempt` activity that the worker took. */
  offer: string;
  serial: number;
  owner: OwnerProcess;
  /** The task queue that only this worker polls. */
  queue: string;
}

export type AgentProviderAndModel = Pick<AttemptRuntimeDetails, "provider" | "model">;

/** What a worker sends back when an attempt ends, or before it checks an agent's `completed` report. */
export interface AttemptResultPayload extends PayloadWithRunLocator, Pick<ReplicationLogItem, "files" | "records"> {
  /** The attempt's result. */
  ending: AttemptResult;
  /** The working tree before a `read` step began. */
  fingerprint?: string;
  /** Only in older histories. Workers now send this with the `note` signal. */
  agent?: AgentProviderAndModel;
  change?: TreeStateChange;
  /** The parts of `change` that `wfe merge` brought in. */
  heldWork?: MergeInClone[];
  /** What `wfe commit` did during the attempt. */
  committed?: CommitStepOutcome;
  /** The agent's conversation, if the worker keeps it, and the task queue that reaches that worker even after a restart. */
  conversation?: { id: string; queue: string } & Pick<AttemptRuntimeDetails, "inherited">;
}

/** A delivery that waits to be merged and recorded. `flight` is the attempt that it belongs to. */
export interface PendingCompletion {
  flight: ActiveAttempt;
  delivery: AttemptResultPayload;
  /** The delivery is a report that still has to be checked, so the attempt goes on. */
  isClaim?: true;
}

/** The workflow's input: at the start of a chain, and again whenever it continues as new. */
export interface WorkflowInput extends PayloadWithRunLocator {
  chain: string;
  state: SerializedRunState;
  archives: ReplicationLogArchiveRef[];
  items: ReplicationLogItem[];
  /** The attempts that workers are running. */
  flights: ActiveAttempt[];
  /** The deliveries that are not yet recorded. */
  landings: PendingCompletion[];
  /** For each step whose conversation a worker keeps, that worker's task queue. */
  keepers?: [step: string, queue: string][];
}

/** Invites a worker to run one attempt. Which step it runs is decided when the worker sends `begin`. */
export interface AttemptOffer extends PayloadWithRunLocator {
  chain: string;
  offer: string;
}

/** The position that a worker's copy of the run must reach before an activity uses it. */
export interface RequiredReplicaPosition extends PayloadWithRunLocator, ReplicationLogCursor {}

export interface StepChange extends TreeStateChange {
  step: string;
  serial: number;
  commits?: string[];
  /** The serial of the isolated tree that gets the change. Without it, the run's own tree does. */
  into?: number;
  /** The serial of the isolated tree whose completed work this is. Without it, this is one attempt's change. */
  workOf?: number;
  /** Set if an attempt has brought that work in with `wfe merge`: its serial. A conflict is then that attempt's. */
  by?: number;
}

export interface TreeMergeActivityInput extends PayloadWithRunLocator {
  tree: SharedWorkingTreeState;
  /** The latest state of each isolated tree that gets a change, by serial. Older histories lack it. */
  isolatedTips?: Record<number, TreeState>;
  changes: StepChange[];
  /** Whether to push the merged tree to the run's branch. */
  push: boolean;
  run: { id: string; language: Language; baseline: Pick<GitBaseline, "head" | "tree">; at: number };
}

export interface TreeMergeActivityResult {
  tree: SharedWorkingTreeState;
  /** The message for the user, by the serial of each attempt whose change was not merged. */
  conflicts: Record<number, string>;
  /** For each of the input's `changes`, the tree around its merge; null after a conflict. Older histories lack it. */
  merges?: (TreeStateChange | null)[];
  /** For completed work that was not merged, by its index in `changes`. */
  conflictingFiles?: Record<number, string[]>;
}

export interface WorkerActivityFunctions {
  /** Runs an attempt of whichever step is ready when a worker takes the offer. Null if no step is. */
  attempt(offer: AttemptOffer): Promise<AttemptResultPayload | null>;
  /** Waits for an attempt whose activity has timed out or ended. Null if the worker no longer has the attempt. */
  rejoin(offer: string): Promise<AttemptResultPayload | null>;
  /** Brings a worker's copy of the run up to date, so that its agents get what the user has just said. */
  catchUp(request: RequiredReplicaPosition): Promise<void>;
  /** Evaluates the steps' `when`, `writes`, `for_each`, `with`, or question and choices. */
  open(
    request: RequiredReplicaPosition & { steps: string[] },
  ): Promise<PayloadWithRunLocator & { requests: RunRequest[] }>;
  merge(request: TreeMergeActivityInput): Promise<TreeMergeActivityResult>;
  archive(request: PayloadWithRunLocator & { items: ReplicationLogItem[] }): Promise<string>;
  /** Runs the settings' `notify` program for the event in `occasion`. */
  notify(request: RequiredReplicaPosition & { occasion: NotifyEventName }): Promise<void>;
}

export interface UserRequestBatch extends PayloadWithRunLocator {
  requests: RunRequest[];
  /** The files that the requests refer to. */
  files?: BlobRefsByPath;
  /** A batch that arrives both as an update and as a signal takes effect once. Older histories lack this. */
  id?: string;
}

/** The workflow's updates, signals and query, by name. */
export interface WorkflowMessageHandlers {
  /** Update: submits a user's requests in order, and stops at the first that is refused. */
  request(batch: UserRequestBatch): { refusal?: RequestRefusal; changed: boolean };
  /** Signal: the same with no reply. Unlike an update, it waits on the server until a worker starts. */
  post(batch: UserRequestBatch): void;
  /** Update: merges a step's held work, and returns the files that conflict. Null if the merge could not be made. */
  mergeHeld(request: { step: string }): Promise<string[] | null>;
  /** Update: a worker takes an offer. Returns the new attempt's serial, or null if no step is ready any more. */
  begin(
    request: Omit<ActiveAttempt, "serial"> & { cursor: ReplicationLogCursor },
  ): (ReplicationLogPage & { serial: number }) | null;
  /** Signal: records the provider and model of a running attempt, and how many user messages its agent has been given. */
  note(facts: AgentProviderAndModel & Pick<AttemptRuntimeDetails, "heard"> & { serial: number }): void;
  /** Signal: records an agent's `completed` report before the worker checks it. */
  claim(delivery: AttemptResultPayload & { offer: string }): void;
  /** Query: the next page of the replication log. `withRecords` includes briefs and logs. */
  feed(request: { cursor: ReplicationLogCursor; withRecords: boolean }): ReplicationLogPage;
}

export type MessageArgument<Name extends keyof WorkflowMessageHandlers> = Parameters<WorkflowMessageHandlers[Name]>[0];
export type MessageReply<Name extends keyof WorkflowMessageHandlers> = Awaited<
  ReturnType<WorkflowMessageHandlers[Name]>
>;

/** An activity's heartbeat: the end of the attempt's log in base64, and any error that is being retried. */
export interface ActivityHeartbeatDetails {
  log?: { serial: number; offset: number; bytes: string };
  trouble?: string;
}
