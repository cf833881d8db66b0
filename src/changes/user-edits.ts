// The user's uncommitted edits: those from before the run, and the outside changes since.
import { type FileChange, type FileModeAndObjectId, isRunsWork } from "../core/authorship.ts";
import { spansLeadingTo } from "../core/checkpoints.ts";
import { baseOf } from "../workspace/changes-since-baseline.ts";
import { versionsIn } from "../workspace/edit-tree.ts";
import { hasObject } from "../workspace/git.ts";
import { diffTrees } from "../workspace/tree-diff.ts";
import type { RunWork } from "./run-work.ts";
import { versionIn } from "./uncommitted-work.ts";

/** `before` is the committed version, and `after` the user's, which `tree` has. */
export type UserEdit = FileChange & { tree: string };

async function editsAtStart({ workspace, baseline }: RunWork, tree: string): Promise<Map<string, UserEdit>> {
  const edits = await diffTrees(workspace, await baseOf(workspace, baseline.head), tree);
  return new Map([...edits].map(([path, edit]) => [path, { ...edit, tree }]));
}

/** What the user had staged when the run began. */
export async function stagedEdits(work: RunWork): Promise<Map<string, UserEdit>> {
  const index = work.checkpoints[0]?.index;
  return index && (await hasObject(work.workspace, index)) ? editsAtStart(work, index) : new Map();
}

/** The user's edits of working files up to a position. In a file that the run changed, those made before it did. */
export async function workingEdits(work: RunWork, upTo = Infinity): Promise<Map<string, UserEdit>> {
  const { workspace, checkpoints, commits } = work;
  const edits = await editsAtStart(work, checkpoints[0]?.tree as string);
  const takenOver = new Set<string>();
  const latest = new Map<string, { position: number; after: FileModeAndObjectId }>();
  for (const change of work.changes.filter(({ position }) => position <= upTo)) {
    const { path, author } = change;
    if (takenOver.has(path)) continue;
    if (isRunsWork(change)) takenOver.add(path);
    else if (author === "outside") latest.set(path, change);
    // Nobody knows whose this version is, so nobody is blamed for what becomes of it.
    else for (const each of [edits, latest]) each.delete(path);
  }
  for (const position of new Set([...latest.values()].map((each) => each.position))) {
    const paths = [...latest.keys()].filter((path) => latest.get(path)?.position === position);
    // A commit of the run's in the same interval may already hold the edit.
    const hasOwnCommit = commits.some((commit) => commit.position === position && commit.owners.length > 0);
    const head = checkpoints[hasOwnCommit ? position - 1 : position]?.head ?? null;
    const exists = head !== null && (await hasObject(workspace, head));
    for (const [path, before] of await versionsIn(workspace, exists ? head : work.baseline.head, paths)) {
      const after = latest.get(path)?.after ?? null;
      if (before === after) edits.delete(path);
      else edits.set(path, { path, before, after, tree: checkpoints[position]?.tree as string });
    }
  }
  return edits;
}

/** Whether the last change of a file's staged version was made while one of the run's attempts ran commands. */
export async function wasStagedByRun(work: RunWork, path: string): Promise<boolean> {
  const { checkpoints, spans, unrecordedUntil } = work;
  const stagedAt = (position: number) => versionIn(work, checkpoints[position]?.index ?? null, path);
  for (let position = checkpoints.length - 1; position > 0; position--) {
    if (checkpoints[position]?.index === checkpoints[position - 1]?.index) continue;
    if ((await stagedAt(position)) === (await stagedAt(position - 1))) continue;
    const open = spansLeadingTo(spans, position);
    return position <= unrecordedUntil || open.some(({ lost, tools }) => !lost && (tools?.ranCommand ?? true));
  }
  return false;
}
