// What this process descends from. A program can clear its own environment, but not that of the programs above it.
import type { ProcessIdentity } from "../core/owner-and-baseline-types.ts";
import { liveness } from "./pid-liveness.ts";
import { type ProcessRow, processTable } from "./process-table.ts";

/** It is read once, because that starts `ps` on a Mac. */
let lineage: ProcessRow[] | undefined;
let tags: string[] | undefined;

function selfAndAncestors(): ProcessRow[] {
  if (lineage) return lineage;
  // One call of `ps` lists all processes sooner than several calls list a few.
  const all = process.platform === "linux" ? undefined : processTable.rows();
  const rowOf = (pid: number) => (all ? all.find((row) => row.pid === pid) : processTable.row(pid));
  const rows = new Map<number, ProcessRow>();
  for (let row = rowOf(process.pid); row && !rows.has(row.pid); row = row.parent ? rowOf(row.parent) : undefined)
    rows.set(row.pid, row);
  lineage = [...rows.values()];
  return lineage;
}

/** Whether this process, or one above it, is the given live process or a member of its process group. */
export const descendsFrom = (leader: ProcessIdentity): boolean =>
  selfAndAncestors().some(({ pid, group }) => pid === leader.pid || group === leader.pid) &&
  liveness(leader) === "alive";

/** The attempts' tags that this process and those above it were started with. */
export function inheritedTags(): string[] {
  if (tags) return tags;
  const tagsOf = processTable.variable("WFE_ATTEMPT");
  tags = selfAndAncestors().flatMap(({ pid }) => tagsOf(pid)?.split(":") ?? []);
  return tags;
}
