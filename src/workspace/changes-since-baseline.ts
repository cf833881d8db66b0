// Compares a run's working tree with its baseline. All paths are relative to the repository's root.
import { MAX_DIFF_BYTES } from "../core/limits.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";
import type { BaselineContext } from "./baseline.ts";
import { listedIn, repositoryAt } from "./find-repository.ts";
import { git, hasObject, treeDiffArgs } from "./git.ts";
import { type GitStatus, readStatus } from "./git-status.ts";
import { emptyTree, excludePathspec, openWorkspace, type RunGitContext, snapshot } from "./snapshot.ts";
import { diffTrees, type FileChange } from "./tree-diff.ts";

export interface BaselineComparison {
  workspace: RunGitContext;
  head: string | null;
  /** A snapshot of the working files as they are now. */
  tree: string;
  /** The baseline's HEAD, or the empty tree. */
  base: string;
  /** The baseline's snapshot; `base` where that is lost. */
  start: string;
  /** The baseline's snapshot was deleted with the run's folder. Only the names of the user's files are known. */
  snapshotLost: boolean;
  /** The user's uncommitted changes when the run began: the diff from `base` to `start`. */
  userChanges: Map<string, FileChange>;
  /** The files that the run has changed: the value of `run.changed`. */
  changed: string[];
  /** Files that differ from `start`, but that the run is not known to have changed. */
  notByRun: string[];
}

/** Opens the repository that the run works in, and reads its status. Throws if the repository is gone. */
export async function openRepository(
  context: BaselineContext,
): Promise<{ workspace: RunGitContext; status: GitStatus }> {
  const root = context.clone ?? context.baseline.root;
  const repository = repositoryAt(root);
  const workspace = repository && openWorkspace(repository, context);
  const status = workspace && (await readStatus(workspace, workspace.runsPath));
  if (workspace && status) return { workspace, status };
  throw new WfeError(
    "repository-gone",
    words(
      `The run works in ${root}, where git finds no repository now.`,
      `此运行的工作目录 ${root} 已不是可用的 git 仓库。`,
    ),
    words("Put the repository back there, or start a new run.", "请把仓库放回原处，或重新开始一次运行。"),
  );
}

async function baseOf(workspace: RunGitContext, head: string | null): Promise<string> {
  if (head === null) return emptyTree(workspace);
  if (await hasObject(workspace, head)) return head;
  throw new WfeError(
    "base-gone",
    words(
      `The run began at commit ${head}, which ${workspace.root} does not have.`,
      `此运行始于提交 ${head}，但 ${workspace.root} 中没有这个提交。`,
    ),
    words("Fetch that commit, or start a new run.", "请取回（fetch）该提交，或重新开始一次运行。"),
  );
}

export async function compareToBaseline(context: BaselineContext): Promise<BaselineComparison> {
  const { baseline } = context;
  const { workspace, status } = await openRepository(context);
  const base = await baseOf(workspace, baseline.head);
  const snapshotLost = baseline.tree !== base && !(await hasObject(workspace, baseline.tree));
  const start = snapshotLost ? base : baseline.tree;
  const userChanges = await diffTrees(workspace, base, start);
  const tree = await snapshot(workspace, status, [...userChanges.keys()]);
  const differing = [...(await diffTrees(workspace, start, tree)).values()];

  const wasDirty = listedIn(baseline.dirty);
  // Another clone never had the user's uncommitted changes, so there a file that equals the base is unchanged.
  const isForeign = ({ path, after }: FileChange): boolean =>
    context.clone ? userChanges.get(path)?.before === after : snapshotLost && wasDirty(path);
  const changed = differing.filter((change) => !isForeign(change)).map(({ path }) => path);
  const notByRun = differing.filter(isForeign).map(({ path }) => path);
  return { workspace, head: status.head, tree, base, start, snapshotLost, userChanges, changed, notByRun };
}

const MAX_FILE_BYTES = 50_000;
/** How far a long diff is read in search of files that still fit. */
const MAX_READ_BYTES = 16_000_000;
const MAX_LISTED = 300;
/** This many paths fit on a command line, and their diffs are more than `MAX_DIFF_BYTES` has room for. */
const MAX_PATHS = 2500;

/** `run.changed`: the files that differ from the baseline, committed or not. */
export const changedFiles = async (context: BaselineContext): Promise<string[]> =>
  (await compareToBaseline(context)).changed;

function firstLines(text: string, bytes: number): string {
  const start = Buffer.from(text.slice(0, bytes)).subarray(0, bytes).toString();
  return start.slice(0, start.lastIndexOf("\n") + 1);
}

/** Cuts a diff to `MAX_DIFF_BYTES`. Each file gets a share, so that one generated file does not crowd out the rest. */
function shorten(diff: string, changed: string[]): string {
  let room = MAX_DIFF_BYTES;
  const parts: string[] = [];
  const files = diff.split(/^(?=diff --git )/m);
  for (const file of files) {
    if (room < 1000) break;
    const part = firstLines(file, Math.min(room, Math.max(MAX_FILE_BYTES, MAX_DIFF_BYTES / files.length)));
    parts.push(part.length < file.length ? `${part}[wfe: the rest of this file's diff is cut]\n` : part);
    room -= Buffer.byteLength(part);
  }
  const more = changed.length > MAX_LISTED ? [`… and ${changed.length - MAX_LISTED} more`] : [];
  return [
    parts.join(""),
    `[wfe: this diff is cut to ${MAX_DIFF_BYTES / 1000} KB. Read what is missing in the files. Changed (${changed.length}):]`,
    ...changed.slice(0, MAX_LISTED),
    ...more,
  ].join("\n");
}

function patchOf({ workspace, start, tree, changed, notByRun }: BaselineComparison): Promise<string> {
  const all = [".", ...(workspace.runsPath ? [excludePathspec(workspace.runsPath)] : [])];
  const paths = notByRun.length === 0 ? all : changed.slice(0, MAX_PATHS).map((path) => `:(literal)${path}`);
  return git(workspace, [...treeDiffArgs(start, tree), "--", ...paths], { maxBytes: MAX_READ_BYTES });
}

/** `run.diff`: the diff of `changedFiles`. A long one is cut, says so, and lists the files. */
export async function diffSince(context: BaselineContext): Promise<string> {
  const comparison = await compareToBaseline(context);
  const whole = comparison.changed.length > 0 ? `${await patchOf(comparison)}\n` : "";
  const diff = Buffer.byteLength(whole) > MAX_DIFF_BYTES ? shorten(whole, comparison.changed) : whole;
  if (!comparison.snapshotLost || comparison.notByRun.length === 0) return diff;
  const files = comparison.notByRun.slice(0, MAX_LISTED).join(", ");
  return `[wfe: the run's snapshot is lost, so this leaves out the files that the user had changed before: ${files}]\n${diff}`;
}

/** Identifies HEAD and the working files as they are now, for `changedSince`. Parallel steps may call it at once. */
export async function fingerprint(context: BaselineContext): Promise<string> {
  const { workspace, status } = await openRepository(context);
  return `${status.head} ${await snapshot(workspace, status)}`;
}

/** The files that differ from a fingerprint; `HEAD` comes first if that has moved. */
export async function changedSince(context: BaselineContext, earlier: string): Promise<string[]> {
  const [earlierHead, earlierTree = ""] = earlier.split(" ");
  const { workspace, status } = await openRepository(context);
  const files = await diffTrees(workspace, earlierTree, await snapshot(workspace, status));
  return [...(earlierHead === String(status.head) ? [] : ["HEAD"]), ...files.keys()];
}
