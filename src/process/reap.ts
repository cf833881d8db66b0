import type { ProcessId } from "../core/machine.ts";
import { liveness } from "./identity.ts";
import { exists, type ProcessRow, table } from "./table.ts";

/** Between SIGTERM and SIGKILL. */
const GRACE_MS = 3000;
/** A process that outlasts SIGKILL by this long is stuck in the kernel, and will run no code of its own again. */
const STUCK_MS = 10_000;
/** A group's id is not given to a stranger this soon after the group began: the pids would have to go once around. */
const NOT_YET_REUSED_MS = 30_000;

/** What tells an attempt's processes from strangers. */
export interface ProcessTree {
  /** Part of `WFE_ATTEMPT`, which children inherit wherever they go. */
  tag: string | undefined;
  /** A process group that is known to be the attempt's. */
  group?: number;
  /** The dead leader of a group of the attempt's. Its id may be a stranger's by now, so a member must vouch for it. */
  formerLeader?: ProcessId;
}

function selfAndAncestors(rows: ProcessRow[]): Set<number> {
  const parents = new Map(rows.map((row) => [row.pid, row.parent]));
  const line = new Set<number>();
  for (let pid: number | undefined = process.pid; pid && !line.has(pid); pid = parents.get(pid)) line.add(pid);
  return line;
}

const keyOf = (row: ProcessRow): string => `${row.pid} ${row.started}`;

/** Whether the process is in that leader's group, and too old to be in a stranger's of the same id. */
function isEarlyMember(row: ProcessRow, leader: ProcessId | undefined): boolean {
  if (row.group !== leader?.pid || !table.startTime) return false;
  const later = table.startTime(row.started) - table.startTime(leader.started);
  return later >= 0 && later <= NOT_YET_REUSED_MS;
}

/**
 * Where the system hides some environments: the groups of marked processes in which nobody is seen to lack the mark.
 * A group with such a stranger may be a daemon of the user's, which runs jobs with its clients' environments.
 */
function groupsOfMarked(all: ProcessRow[], marked: Set<ProcessRow>, spared: Set<number>): number[] {
  if (!table.hidesEnvironments || marked.size === 0) return [];
  const pathOf = table.variable("PATH");
  const strangers = all.filter((row) => spared.has(row.pid) || (!marked.has(row) && pathOf(row.pid) !== undefined));
  return [...marked].map((row) => row.group).filter((group) => !strangers.some((row) => row.group === group));
}

/** `known` holds earlier finds: one that was known only by its parent must stay known once that parent is gone. */
function membersOf({ tag: mark, group, formerLeader }: ProcessTree, known: ReadonlyMap<string, unknown>): ProcessRow[] {
  const all = table.rows();
  // Without the table, only the group can be reached, and only as a whole.
  if (!all) return group && exists(-group) ? [{ pid: -group, parent: 0, group, started: "" }] : [];
  const spared = selfAndAncestors(all);
  const rows = all.filter((row) => !spared.has(row.pid));
  const marksOf = table.variable("WFE_ATTEMPT");
  const marked = new Set(mark ? rows.filter((row) => `:${marksOf(row.pid) ?? ""}:`.includes(`:${mark}:`)) : []);
  const witness = rows.find(
    (row) => (marked.has(row) && row.group === formerLeader?.pid) || isEarlyMember(row, formerLeader),
  );
  const groups = new Set([group ?? witness?.group, ...groupsOfMarked(all, marked, spared)]);
  const members = new Set(rows.filter((row) => marked.has(row) || groups.has(row.group) || known.has(keyOf(row))));
  // A set visits what is added during the loop, so this takes in descendants at any depth.
  for (const member of members) for (const row of rows) if (row.parent === member.pid) members.add(row);
  return [...members];
}

/** False where the process is not ours to signal, such as one under `sudo`. */
function send(pid: number, signal: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, signal);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "EPERM";
  }
}

/** SIGTERM to each process once, SIGKILL after the grace, until none is left. Spares this process and its ancestors. */
export async function endTree(tree: ProcessTree): Promise<void> {
  const reachable = new Map<string, boolean>();
  const began = performance.now();
  for (let pause = 5; ; pause = Math.min(pause * 2, 100)) {
    const waited = performance.now() - began;
    const members = membersOf(tree, reachable).filter((row) => reachable.get(keyOf(row)) !== false);
    if (members.length === 0) return;
    // What a process starts after its SIGTERM is its cleaning up, and has the rest of the grace.
    const warned = new Set(members.filter((row) => reachable.has(keyOf(row))).map((row) => row.pid));
    for (const row of members) {
      if (waited >= GRACE_MS) reachable.set(keyOf(row), send(row.pid, "SIGKILL"));
      else if (warned.has(row.parent)) warned.add(row.pid);
      else if (!reachable.has(keyOf(row))) reachable.set(keyOf(row), send(row.pid, "SIGTERM"));
    }
    if (waited > GRACE_MS + STUCK_MS) return;
    await new Promise((wake) => setTimeout(wake, pause));
  }
}

/**
 * Ends what is left of an attempt on this machine: the recorded process's group, every process that carries the mark,
 * and their descendants. The mark finds those in sessions of their own, and those whose pid was never recorded.
 */
export function reap({ mark, process: leader }: { mark: string; process?: ProcessId }): Promise<void> {
  const state = leader && liveness(leader);
  if (state === "alive") return endTree({ tag: mark, group: leader?.pid });
  return endTree({ tag: mark, formerLeader: state === "dead" ? leader : undefined });
}
