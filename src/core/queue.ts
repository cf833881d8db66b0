// The queue of runs, and the rule of who starts next. Each queued run has a process of its own, which asks `obstacleOf`
// until nothing is in its way, and then drives the run. These shapes are part of the stored format.

/** What a queued run waits for. `run` is the id of the run that is in its way. */
export type QueueObstacle =
  /** All of `max_runs` are in use, or due to runs ahead of it. */
  | { kind: "slot"; maxRuns: number }
  /** Another run works in its tree, or is ahead of it there. `idle`: nothing drives that run. */
  | { kind: "tree" | "idle"; run: string }
  | { kind: "uncommitted"; run: string; paths: string[] }
  /** With `goesOn`, the hold ends by itself. */
  | { kind: "limit"; run: string; until?: number; goesOn: boolean }
  /** Its tree is no longer on the branch on which it was queued. */
  | { kind: "branch"; branch: string }
  /** Its turn came, but its tree could not be prepared. It is paused. */
  | { kind: "fault"; text: string };

/** What the user asks of the queue for one run. */
export interface QueueRequest {
  /** `--wait`: the run outlasts a usage limit. */
  wait?: true;
  /** `--now`: the run takes its next turn at once. */
  now?: true;
}

/** Where a queued run is to start. It gets its baseline, and its worktree, only when its first turn comes. */
export interface QueuedStart {
  /** As they were when the run was queued. Null outside git, as is `branch` for a detached HEAD. */
  branch: string | null;
  head: string | null;
  /** `--worktree`. The names are recorded before the tree is made, so that a kill leaves no stray one. */
  worktree?: true | { cwd: string; root: string; branch: string; repository: string };
}

/** Stored with a run that is in the queue. It stays there for life, so a resume waits for a turn too. */
export interface QueueEntry extends QueueRequest {
  queuedAt: number;
  /** Set until the first turn. */
  start?: QueuedStart;
  hasTurn?: true;
  /** When its latest turn began. */
  turnAt?: number;
  waitsFor?: QueueObstacle;
}

/** Such a run has no baseline yet, so none of its steps may begin. */
export const awaitsFirstTurn = (run: { queue?: QueueEntry | null }): boolean => run.queue?.start !== undefined;

/** Whether the run's driver, if it has one, does nothing but keep its place. */
export const isBetweenTurns = ({ queue }: { queue?: QueueEntry | null }): boolean => Boolean(queue) && !queue?.hasTurn;

/** What the rule needs to know of a run, which need not be in the queue itself. */
export interface QueueRival {
  id: string;
  queue?: QueueEntry | null;
  /** The top folder of the tree that it works in. Undefined for a tree of its own. */
  tree?: string;
  /** It has a step that could go on. */
  isRunning: boolean;
  /** A live `wfe` process drives it, or waits for its turn. */
  isDriven: boolean;
  /** A process is working in its tree for it, or has yet to take its last checkpoint. */
  isAtWork: boolean;
  /** A usage limit or an outage has paused it. */
  outage?: { since: number; resetAt?: number };
}

export type QueuedRival = QueueRival & { queue: QueueEntry };

/** How long a limit is taken to last if the provider names no end. */
const ASSUMED_LIMIT_MS = 1_800_000;

const isWaiting = (run: QueueRival): run is QueuedRival =>
  Boolean(run.queue) && run.isRunning && !(run.queue?.hasTurn && run.isDriven);

/** Runs that have begun go before those that have not, and otherwise the oldest goes first. */
export const inQueueOrder = (a: Pick<QueuedRival, "id" | "queue">, b: typeof a): number =>
  Number(awaitsFirstTurn(a)) - Number(awaitsFirstTurn(b)) ||
  a.queue.queuedAt - b.queue.queuedAt ||
  (a.id < b.id ? -1 : 1);

/** In one tree, the run that worked there last goes first, because its unfinished work may lie there. */
const isAheadInTree = (a: QueuedRival, b: QueuedRival): boolean =>
  ((b.queue.turnAt ?? 0) - (a.queue.turnAt ?? 0) || inQueueOrder(a, b)) < 0;

function treeObstacle(run: QueuedRival, all: QueueRival[]): QueueObstacle | undefined {
  const inTree = all.filter((other) => other !== run && run.tree !== undefined && other.tree === run.tree);
  const holder =
    inTree.find((other) => other.isAtWork) ??
    inTree.find((other) => other.isRunning && (!isWaiting(other) || isAheadInTree(other, run)));
  return holder && { kind: holder.isAtWork || holder.isDriven ? "tree" : "idle", run: holder.id };
}

/** A limit holds only runs that have not begun: to resume a run is to ask for another try. */
function limitObstacle({ queue }: QueuedRival, all: QueueRival[], at: number): QueueObstacle | undefined {
  for (const { id, outage, isDriven } of queue.start ? all.filter((other) => other.queue) : []) {
    if (!outage) continue;
    const end = Math.max(outage.resetAt ?? outage.since + ASSUMED_LIMIT_MS, outage.since);
    const isOver = !isDriven && (queue.queuedAt > end || (queue.wait && at > end));
    if (!isOver) return { kind: "limit", run: id, until: outage.resetAt, goesOn: isDriven || queue.wait === true };
  }
  return undefined;
}

/** Only a run's own process looks at its working tree. The others go by what it has recorded. */
export const isHeldByFiles = ({ waitsFor }: QueueEntry): boolean =>
  waitsFor?.kind === "uncommitted" || waitsFor?.kind === "branch";

/**
 * What keeps a waiting run from starting now, if anything. A run that cannot start lets later ones pass, but never in its
 * own tree. `inFiles` is what stands in the way in the run's working tree.
 */
export function obstacleOf(
  run: QueuedRival,
  others: QueueRival[],
  { maxRuns, at, inFiles }: { maxRuns: number; at: number; inFiles?: QueueObstacle },
): QueueObstacle | undefined {
  if (run.queue.now) return undefined;
  const all = [run, ...others];
  const ownObstacle = (each: QueuedRival) => limitObstacle(each, all, at) ?? treeObstacle(each, all);
  const obstacle = ownObstacle(run) ?? inFiles;
  if (obstacle) return obstacle;
  const atWork = others.filter(({ queue, isDriven }) => queue?.hasTurn && isDriven);
  const ahead = others
    .filter(isWaiting)
    .filter((other) => other.isDriven && inQueueOrder(other, run) < 0)
    .filter((other) => !isHeldByFiles(other.queue) && !ownObstacle(other));
  return atWork.length + ahead.length < maxRuns ? undefined : { kind: "slot", maxRuns };
}
