// What clients, workers and the workflow say to each other. Histories hold these shapes, so they are a stored format.
import type { Baseline, Owner } from "../core/machine.ts";
import type { Ending, Refusal, Request } from "../core/requests.ts";
import type { Run, RunState } from "../core/run.ts";
import type { Occasion } from "../core/status.ts";
import type { Language } from "../core/workflow.ts";
import type { Entry } from "../store/journal.ts";
import type { Tip, TipChange } from "../workspace/tip.ts";

export const WORKFLOW = "wfeRun";
export const PARCEL = "wfeParcel";

/** Steps wait for a free job, so they have a queue apart from the workflow and its short activities. */
export const stepsQueue = (taskQueue: string): string => `${taskQueue}-steps`;

/** The run's working tree, which every step starts from and is merged into. */
export type Tree = {
  tip: Tip;
  branch: string;
  /** The commit that the branch was last set to, and whether the tip has moved on since. */
  pushed: string;
  isAhead: boolean;
  /** Those of the run's folders that lie in the repository, from its root. */
  folders: { cwd: string; startedIn?: string; home?: string };
};

export type Authority = {
  kind: "temporal";
  address: string;
  namespace: string;
  taskQueue: string;
  workflowId: string;
  /** A git URL. */
  remote?: string;
  tree?: Tree;
  /** Sits out an unavailable provider. */
  wait?: boolean;
};

export const authorityOf = (run: Pick<Run, "authority">): Authority => run.authority as Authority;

export type Locator = Pick<Authority, "workflowId" | "remote">;

/** A payload that may be large names its run, which tells the codec where to put it. */
export interface Located {
  locator: Locator;
}

/** Paths in the run's folder, and where the depot has their bytes. Null: the file is gone. */
export type Files = Record<string, string | null>;

/** The feed is the run's journal together with its files. Every mirror is made from it. */
export interface Item {
  entry?: Entry;
  /** What steps read: large results, personas and `run.dir`. */
  files?: Files;
  /** What only people read: briefs and logs. */
  records?: Files;
}

/** A stretch of the feed that the depot holds: the items before `end` that no earlier archive has. */
export interface Archive {
  end: number;
  ref: string;
}

/** A run that is resumed after its workflow has ended gets a new chain of executions, with a feed of its own. */
export interface Cursor {
  chain: string;
  position: number;
}

export interface Page extends Located {
  chain: string;
  archives: Archive[];
  /** The position after `items`. */
  end: number;
  items: Item[];
  more: boolean;
}

/** An attempt that a worker has begun. */
export interface Flight {
  offer: string;
  serial: number;
  owner: Owner;
  /** The task queue of that worker alone. */
  queue: string;
}

/** How an attempt ended, or the claim that it is about to check. */
export interface Delivery extends Located, Pick<Item, "files" | "records"> {
  ending: Ending;
  /** The working tree before a `read` step began. */
  fingerprint?: string;
  /** Which agent was called, if one was. */
  agent?: { provider?: string; model?: string };
  change?: TipChange;
}

export interface Landing {
  flight: Flight;
  delivery: Delivery;
  isClaim?: true;
}

/** The workflow's input: at the start of a chain, and again whenever it continues as new. */
export interface Start extends Located {
  chain: string;
  state: RunState;
  archives: Archive[];
  items: Item[];
  flights: Flight[];
  landings: Landing[];
}

export interface Offer extends Located {
  chain: string;
  offer: string;
}

/** How far a mirror must have come before it is used. */
export interface Bookmark extends Located, Cursor {}

export interface Merge extends Located {
  tree: Tree;
  changes: (TipChange & { step: string; serial: number })[];
  /** The branch is to follow. */
  push: boolean;
  run: { id: string; language: Language; baseline: Pick<Baseline, "head" | "tree">; at: number };
}

export interface Activities {
  /** Takes whichever step is ready by then. Null if none is. */
  attempt(offer: Offer): Promise<Delivery | null>;
  /** Waits for an attempt that the server has lost track of. Null if the worker has too. */
  rejoin(offer: string): Promise<Delivery | null>;
  open(wanted: Bookmark & { steps: string[] }): Promise<Located & { requests: Request[] }>;
  merge(wanted: Merge): Promise<{ tree: Tree; conflicts: Record<number, string> }>;
  archive(wanted: Located & { items: Item[] }): Promise<string>;
  notify(wanted: Bookmark & { occasion: Occasion }): Promise<void>;
}

/** The workflow's updates, signal and query, by name. */
export interface Messages {
  /** A person's requests. Those after a refused one are left out. */
  request(wanted: Located & { requests: Request[]; files?: Files }): { refusal?: Refusal; changed: boolean };
  begin(wanted: Omit<Flight, "serial"> & { cursor: Cursor }): (Page & { serial: number }) | null;
  claim(delivery: Delivery & { offer: string }): void;
  feed(wanted: { cursor: Cursor; withRecords: boolean }): Page;
}

/** A worker's heartbeat carries the end of the attempt's log, in base64, and what holds the attempt up. */
export interface Pulse {
  log?: { serial: number; offset: number; bytes: string };
  trouble?: string;
}
