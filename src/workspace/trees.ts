// Compares git trees, file by file.
import { git } from "./git.ts";
import { isWithin } from "./repository.ts";
import type { Workspace } from "./snapshot.ts";

/** A file's mode and object id, as `100644 8ab6…`; null where there is no such file. */
export type FileVersion = string | null;

export interface FileChange {
  path: string;
  before: FileVersion;
  after: FileVersion;
}

export type Committed = FileChange & { commit: string };

export const modeOf = (version: FileVersion): string | undefined => version?.slice(0, 6);
export const idOf = (version: FileVersion): string | undefined => version?.slice(7);

const RAW = ["diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];

const versionOf = (mode?: string, id?: string): FileVersion => (mode === "000000" ? null : `${mode} ${id}`);

/** Reads `diff-tree`'s records, each with the commit that was last named before it. */
function parse(output: string, hidden: string | undefined): Committed[] {
  const fields = output.split("\0");
  const changes = [];
  let commit = "";
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at] ?? "";
    if (!field.startsWith(":")) {
      commit = field;
      continue;
    }
    const [oldMode, newMode, oldId, newId] = field.slice(1).split(" ");
    const path = fields[++at] ?? "";
    if (hidden && isWithin(path, hidden)) continue;
    changes.push({ commit, path, before: versionOf(oldMode, oldId), after: versionOf(newMode, newId) });
  }
  return changes;
}

/** The files that differ between two trees or commits, by path, in git's order. */
export async function compare(workspace: Workspace, from: string, to: string): Promise<Map<string, FileChange>> {
  const changes = from === to ? [] : parse(await git(workspace, [...RAW, from, to, "--"]), workspace.hidden);
  return new Map(changes.map((change) => [change.path, change]));
}

/** What each commit after `base` changed, the oldest first. Merges are passed over. */
export async function changesByCommit(
  workspace: Workspace,
  base: string | null,
  head: string | null,
): Promise<Committed[]> {
  if (head === null || head === base) return [];
  const commits = await git(workspace, ["rev-list", "--reverse", "--topo-order", head, ...(base ? [`^${base}`] : [])]);
  return parse(await git(workspace, [...RAW, "--root", "--stdin"], { input: `${commits}\n` }), workspace.hidden);
}
