// Reads a run's checkpoints back from git, and has the core say who changed what. Diffs, checks, commits, undo and the
// run's summary all start from the result.
import {
  type AuthoredChange,
  type AuthoredCommit,
  attributeChanges,
  type CheckpointInterval,
  committersOf,
} from "../core/authorship.ts";
import {
  type AttemptSpan,
  addCheckpoint,
  branchOfHistory,
  checkpointOfBaseline,
  historyOf,
  type LeftOutFile,
  nestedBaseline,
  predatesCheckpoints,
  type RecordedCheckpoint,
  type TreeHistory,
} from "../core/checkpoints.ts";
import type { GitBaseline } from "../core/owner-and-baseline-types.ts";
import type { StepNode } from "../core/run.ts";
import { isFinished, statusOf } from "../core/run-status.ts";
import { workingDirectoryOf } from "../core/step-tree-queries.ts";
import { ignoreMatcher } from "../settings/ignored-paths.ts";
import { ensureRunFolder } from "../store/create-run-folders.ts";
import { runFoldersOf } from "../store/run-context.ts";
import { baseOf, repositoryGone } from "../workspace/changes-since-baseline.ts";
import { commitsGained, locallyMadeCommits } from "../workspace/commit-origin.ts";
import { editTree, versionsIn } from "../workspace/edit-tree.ts";
import { listedIn, repositoryAt } from "../workspace/find-repository.ts";
import { openWorkspace, type RunGitContext } from "../workspace/run-objects.ts";
import { ignoredAtStart } from "../workspace/snapshot.ts";
import { diffTreePairs, diffTrees, resolveTrees } from "../workspace/tree-diff.ts";
import { openSpans, type RunAndPath } from "./open-spans.ts";
import { spansOfOtherRuns } from "./other-runs.ts";
import { currentCheckpoint } from "./take-checkpoint.ts";

export interface RunWork {
  workspace: RunGitContext;
  baseline: GitBaseline;
  /** By position: the baseline first. The last is the working tree now, or as it was when the run ended. */
  checkpoints: RecordedCheckpoint[];
  /** All closed, as if the attempts that are at work ended now. */
  spans: AttemptSpan[];
  changes: AuthoredChange[];
  /** The commits that HEAD gained at each checkpoint, the oldest first. HEAD may have dropped some of them since. */
  commits: AuthoredCommit[];
  /** What the latest commit step left out. */
  left: LeftOutFile[];
  /** The branch that the run works on. Null for a detached HEAD. */
  branch: string | null;
  /** Up to this position there are no checkpoints, so all that changed counts as the run's. 0 if none is missing. */
  unrecordedUntil: number;
  /** If the baseline's snapshot is lost: the files that the user had changed before. They count as theirs alone. */
  lostFiles: string[];
}

/** The recorded history, with the present state of the working tree at its end while the run goes on. */
async function historyUpToNow(context: RunAndPath, baseline: GitBaseline, hasTree: boolean): Promise<TreeHistory> {
  const { run } = context;
  const recorded = historyOf(run, nestedBaseline(run, baseline));
  // On Temporal, attempts work in clones of their own, so their checkpoints do not follow on from one another.
  const history = structuredClone((!run.authority && recorded) || { checkpoints: [], spans: [], seq: 0 });
  const closes = openSpans(context, baseline.root, history);
  const last = history.checkpoints.at(-1);
  const hasEnded = last?.final && isFinished(statusOf(run));
  const now = hasTree && !hasEnded ? await currentCheckpoint(context, baseline) : undefined;
  const branch = branchOfHistory(baseline, history);
  // Another branch's files say nothing about the run's work, unless an attempt that is at work has switched to it.
  const isOnBranch = branch === undefined || now?.branch === branch || closes.some(({ lost }) => !lost);
  const checkpoint = (run.authority || isOnBranch ? now : undefined) ?? last ?? checkpointOfBaseline(baseline);
  addCheckpoint(history, { checkpoint, closes }, Date.now());
  return history;
}

/** The baseline's files where its snapshot is lost: its commit, with the user's files as `later` has them. */
async function guessStart(workspace: RunGitContext, baseline: GitBaseline, later: string) {
  const [base, wasDirty] = [await baseOf(workspace, baseline.head), listedIn(baseline.dirty)];
  const files = [...(await diffTrees(workspace, base, later)).values()].filter(({ path }) => wasDirty(path));
  const tree = await editTree(workspace, base, new Map(files.map(({ path, after }) => [path, after])));
  return { start: { index: base, tree }, lostFiles: files.map(({ path }) => path) };
}

/** Replaces the checkpoints whose objects are lost, and all before them, with the start. Trees become plain tree ids. */
async function dropLostCheckpoints(workspace: RunGitContext, baseline: GitBaseline, all: RecordedCheckpoint[]) {
  const trees = await resolveTrees(
    workspace,
    all.map(({ tree }) => tree),
  );
  const lastLost = trees.lastIndexOf(undefined);
  const guess = trees[0]
    ? undefined
    : await guessStart(workspace, baseline, trees[lastLost + 1] ?? trees.findLast(Boolean) ?? baseline.head ?? "");
  const [startTree = ""] = guess ? await resolveTrees(workspace, [guess.start.tree]) : trees;
  const start = { ...(all[0] as RecordedCheckpoint), ...guess?.start, tree: startTree };
  const checkpoints = all.map((each, at) => (at === 0 || at <= lastLost ? start : { ...each, tree: trees[at] ?? "" }));
  return { checkpoints, lostUntil: lastLost + 1, lostFiles: guess?.lostFiles ?? [] };
}

/** The commits that HEAD gained, and for each interval the files that came with commits made elsewhere. */
async function readCommits(workspace: RunGitContext, checkpoints: RecordedCheckpoint[], spans: AttemptSpan[]) {
  const commits: AuthoredCommit[] = [];
  const pulled = new Map<number, Set<string>>();
  let local: Set<string> | undefined;
  for (const [position, { head, tree }] of checkpoints.entries()) {
    const before = checkpoints[position - 1];
    if (!before || head === null || head === before.head) continue;
    local ??= await locallyMadeCommits(workspace);
    const gained = await commitsGained(workspace, before.head, head);
    const arrived = new Set<string>();
    for (const { id, paths } of gained) {
      const owners = committersOf(spans, position, id, local.has(id));
      commits.push({ id, position, owners });
      if (owners.length === 0 && !local.has(id)) for (const path of paths) arrived.add(path);
    }
    const [committed, working] = await Promise.all([head, tree].map((id) => versionsIn(workspace, id, [...arrived])));
    pulled.set(position, new Set([...arrived].filter((path) => committed?.get(path) === working?.get(path))));
  }
  return { commits, pulled };
}

/** Who changed what in the repository of this baseline. Throws if the repository is gone. */
export async function readWorkIn(context: RunAndPath, given: GitBaseline): Promise<RunWork> {
  const { path, run } = context;
  const baseline = historyOf(run, nestedBaseline(run, given))?.baseline ?? given;
  const isOwnTree = baseline.root === run.worktree?.root;
  const tree = repositoryAt(baseline.root);
  // A completed run's worktree is removed, and the user's repository has all its commits.
  const repository = tree ?? (isOwnTree && run.worktree ? repositoryAt(run.worktree.repository) : undefined);
  if (!repository) throw repositoryGone(baseline.root);
  ensureRunFolder(path);
  const workspace = openWorkspace(repository, runFoldersOf(path));
  const history = await historyUpToNow(context, baseline, tree !== undefined);
  const createdAt = Date.parse(run.createdAt);
  const first = { ...checkpointOfBaseline(baseline), at: createdAt, lastSeenAt: createdAt };
  const { checkpoints, lostUntil, lostFiles } = await dropLostCheckpoints(workspace, baseline, [
    first,
    ...history.checkpoints,
  ]);
  const unrecordedUntil = Math.max(lostUntil, predatesCheckpoints(baseline) || run.authority ? 1 : 0);
  const { spans } = history;
  const trees = checkpoints.map((each) => each.tree);
  const [diffs, { commits, pulled }] = await Promise.all([
    diffTreePairs(
      workspace,
      trees.slice(1).map((each, at) => [trees[at] as string, each]),
    ),
    readCommits(workspace, checkpoints, spans),
  ]);
  const intervals = diffs.map(
    (files, at): CheckpointInterval => ({ files, pulled: pulled.get(at + 1), isUnrecorded: at < unrecordedUntil }),
  );
  const hasChanges = diffs.some((files) => files.length > 0);
  const changes = !hasChanges
    ? []
    : attributeChanges({
        checkpoints,
        intervals,
        spans,
        otherRuns: spansOfOtherRuns(context, baseline),
        isIgnored: await ignoreMatcher(run.home),
        wasIgnoredByGit: ignoredAtStart(workspace),
        isOwnTree,
      });
  const branch = branchOfHistory(baseline, history) ?? null;
  return {
    workspace,
    baseline,
    checkpoints,
    spans,
    changes,
    commits,
    left: history.left ?? [],
    branch,
    unrecordedUntil,
    lostFiles,
  };
}

/** Who changed what in the run's repository, or in the one where `node` works. Undefined outside git. */
export async function readRunWork(context: RunAndPath, node?: StepNode): Promise<RunWork | undefined> {
  const { baseline } = workingDirectoryOf(context.run, node);
  return baseline && readWorkIn(context, baseline);
}
