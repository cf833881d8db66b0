// Compares git trees, file by file.

import { isWithin } from "./find-repository.ts";
import { git } from "./git.ts";
import type { RunGitContext } from "./snapshot.ts";

/** A file's mode and object id, as `100644 8ab6…`; null where there is no such file. */
export type FileModeAndObjectId = string | null;

export interface FileChange {
  path: string;
  before: FileModeAndObjectId;
  after: FileModeAndObjectId;
}

export type CommitChange = FileChange & { commit: string };

export const modeOf = (version: FileModeAndObjectId): string | undefined => version?.slice(0, 6);
export const idOf = (version: FileModeAndObjectId): string | undefined => version?.slice(7);

const RAW_DIFF_ARGS = ["diff-tree", "-r", "-z", "--raw", "--no-renames", "--no-abbrev", "--ignore-submodules=none"];

const versionOf = (mode?: string, id?: string): FileModeAndObjectId => (mode === "000000" ? null : `${mode} ${id}`);

/** Runs `diff-tree --raw -z` and parses its output, in which a commit's id precedes the records of its files. */
async function rawDiff(workspace: RunGitContext, args: string[], input?: string): Promise<CommitChange[]> {
  const fields = (await git(workspace, [...RAW_DIFF_ARGS, ...args], { input })).split("\0");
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
    if (workspace.runsPath && isWithin(path, workspace.runsPath)) continue;
    changes.push({ commit, path, before: versionOf(oldMode, oldId), after: versionOf(newMode, newId) });
  }
  return changes;
}

/** The files that differ between two trees or commits, by path, in git's order. */
export async function diffTrees(workspace: RunGitContext, from: string, to: string): Promise<Map<string, FileChange>> {
  const changes = from === to ? [] : await rawDiff(workspace, [from, to, "--"]);
  return new Map(changes.map((change) => [change.path, change]));
}

/** What each commit after `base` changed, the oldest first. Merge commits are skipped. */
export async function changesByCommit(
  workspace: RunGitContext,
  base: string | null,
  head: string | null,
): Promise<CommitChange[]> {
  if (head === null || head === base) return [];
  const commits = await git(workspace, ["rev-list", "--reverse", "--topo-order", head, ...(base ? [`^${base}`] : [])]);
  return rawDiff(workspace, ["--root", "--stdin"], `${commits}\n`);
}
