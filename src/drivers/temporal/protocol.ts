// What clients, workers and the workflow say to each other. Histories hold these shapes, so they are a stored format.

import type { AttemptResult } from "../../core/attempt-result.ts";
import type { AttemptFacts } from "../../core/events.ts";
import type { Baseline, Owner } from "../../core/machine.ts";
import type { Refusal, RunRequest } from "../../core/requests.ts";
import type { Run, RunState } from "../../core/run.ts";
import type { NotifyEvent } from "../../core/status.ts";
import type { Language } from "../../core/workflow.ts";
import type { JournalEntry } from "../../store/journal.ts";
import type { TreeState, TreeStateChange } from "../../workspace/tree-state.ts";

export const WORKFLOW = "wfeRun";
export const PARCEL = "wfeParcel";

/** Steps wait for a free job, so they have a queue apart from the workflow and its short activities. */
export const stepsQueue = (taskQueue: string): string => `${taskQueue}-steps`;

/** The run's working tree, which every step starts from and is merged into. */
export type RemoteTree = {
  tip: TreeState;
  branch: string;
  /** The commit that the branch was last set to, and whether the tip has moved on since. */
  pushed: string;
  isAhead: boolean;
  /** Those of the run's folders that lie in the repository, from its root. */
  folders: { cwd: string; startedIn?: string; home?: string };
};

export type TemporalBackend = {
  kind: "temporal";
  address: string;
  namespace: string;
  taskQueue: string;
  workflowId: string;
  /** A git URL. */
  remote?: string;
  tree?: RemoteTree;
  /** Sits out an unavailable provider. */
  wait?: boolean;
};

export const backendOf = (run: Pick<Run, "authority">): TemporalBackend => run.authority as TemporalBackend;

export type RunLocator = Pick<TemporalBackend, "workflowId" | "remote">;

/** A payload that may be large names its run, which tells the codec where to put it. */
export interface Located {
  locator: RunLocator;
}

/** Paths in the run's folder, and where the depot has their bytes. Null: the file is gone. */
export type BlobRefs = Record<string, string | null>;

/** The feed is the run's journal together with its files. Every mirror is made from it. */
export interface LogItem {
  entry?: JournalEntry;
  /** What steps read: large results, personas and `run.dir`. */
  files?: BlobRefs;
  /** What only people read: briefs and logs. */
  records?: BlobRefs;
}

/** A stretch of the feed that the depot holds: the items before `end` that no earlier archive has. */
export interface LogArchive {
  end: number;
  ref: string;
}

/** A run that is resumed after its workflow has ended gets a new chain of executions, with a feed of its own. */
export interface LogCursor {
  chain: string;
  position: number;
}

export interface LogPage extends Located {
  chain: string;
  archives: LogArchive[];
  /** The position after `items`. */
  end: number;
  items: LogItem[];
  more: boolean;
}

/** An attempt that a worker has begun. */
export interface ActiveAttempt {
  offer: string;
  serial: number;
  owner: Owner;
  /** The task queue of that worker alone. */
  queue: string;
}

export type AgentFacts = Pick<AttemptFacts, "provider" | "model">;

/** How an attempt ended, or the claim that it is about to check. */
export interface AttemptDelivery extends Located, Pick<LogItem, "files" | "records"> {
  ending: AttemptResult;
  /** The working tree before a `read` step began. */
  fingerprint?: string;
  /** Only in older histories. Workers now send this with the `note` signal. */
  agent?: AgentFacts;
  change?: TreeStateChange;
}

export interface PendingCompletion {
  flight: ActiveAttempt;
  delivery: AttemptDelivery;
  isClaim?: true;
}

/** The workflow's input: at the start of a chain, and again whenever it continues as new. */
export interface WorkflowInput extends Located {
  chain: string;
  state: RunState;
  archives: LogArchive[];
  items: LogItem[];
  flights: ActiveAttempt[];
  landings: PendingCompletion[];
}

export interface AttemptOffer extends Located {
  chain: string;
  offer: string;
}

/** How far a mirror must have come before it is used. */
export interface LogOffset extends Located, LogCursor {}

export interface MergeRequest extends Located {
  tree: RemoteTree;
  changes: (TreeStateChange & { step: string; serial: number })[];
  /** The branch is to follow. */
  push: boolean;
  run: { id: string; language: Language; baseline: Pick<Baseline, "head" | "tree">; at: number };
}

export interface Activities {
  /** Takes whichever step is ready by then. Null if none is. */
  attempt(offer: AttemptOffer): Promise<AttemptDelivery | null>;
  /** Waits for an attempt that the server has lost track of. Null if the worker has too. */
  rejoin(offer: string): Promise<AttemptDelivery | null>;
  open(wanted: LogOffset & { steps: string[] }): Promise<Located & { requests: RunRequest[] }>;
  merge(wanted: MergeRequest): Promise<{ tree: RemoteTree; conflicts: Record<number, string> }>;
  archive(wanted: Located & { items: LogItem[] }): Promise<string>;
  notify(wanted: LogOffset & { occasion: NotifyEvent }): Promise<void>;
}

/** The workflow's updates, signal and query, by name. */
export interface WorkflowMessages {
  /** A person's requests. Those after a refused one are left out. */
  request(wanted: Located & { requests: RunRequest[]; files?: BlobRefs }): { refusal?: Refusal; changed: boolean };
  begin(wanted: Omit<ActiveAttempt, "serial"> & { cursor: LogCursor }): (LogPage & { serial: number }) | null;
  /** Signal: records the provider and model of a running attempt. */
  note(facts: AgentFacts & { serial: number }): void;
  claim(delivery: AttemptDelivery & { offer: string }): void;
  feed(wanted: { cursor: LogCursor; withRecords: boolean }): LogPage;
}

/** A worker's heartbeat carries the end of the attempt's log, in base64, and what holds the attempt up. */
export interface Heartbeat {
  log?: { serial: number; offset: number; bytes: string };
  trouble?: string;
}
