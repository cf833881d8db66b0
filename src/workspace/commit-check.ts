// The check behind `wfe committed`: the run's changes must be committed, and the changes that the user had not
// committed when the run began must be neither committed nor lost.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { FileChange, FileModeAndObjectId } from "../core/authorship.ts";
import { printable, shellWord } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import type { BaselineContext } from "./baseline.ts";
import { type BaselineComparison, compareToBaseline } from "./changes-since-baseline.ts";
import { findRepository, listedIn, parentFolders } from "./find-repository.ts";
import { git, hasObject } from "./git.ts";
import { asAlternate, emptyTree, GITLINK_MODE, type RunGitContext } from "./run-objects.ts";
import { type CommitChange, changesByCommit, diffTrees, idOf, modeOf } from "./tree-diff.ts";
import {
  holdsUserWork,
  leavesOnlyUserWork,
  outcomeOf,
  type UserEditedFileVersions,
} from "./uncommitted-edits-check.ts";

/** The user's version of a file from before the run. It is gone from the working tree, but `tree` has it. */
interface LostUserVersion {
  path: string;
  version: FileModeAndObjectId;
  tree: string;
}

interface CommitVerdict {
  comparison: BaselineComparison;
  /** The run's changes that are neither committed nor named in the report. */
  uncommitted: string[];
  /** The run's uncommitted changes that the report names in `data.left`. */
  left: string[];
  /** Files in which a commit included ("swept up") the user's uncommitted changes. */
  swept: string[];
  /** The swept files to unstage: all but those whose change exists only in the index, and would be lost. */
  unstage: string[];
  /** The parent of the first commit that swept up a file; null if that commit has no parent. */
  beforeSweep: string | null;
  lost: LostUserVersion[];
  /** The user's changes in which the run edited some lines. */
  reworked: LostUserVersion[];
  /** History was rewritten: HEAD lacks a change that it had when the run began. */
  rewritten: boolean;
}

/** The diffs from which a commit step is judged. Each starts at the base, the commit at which the run began. */
interface CommitDiffs extends BaselineComparison {
  context: BaselineContext;
  headOrEmpty: string;
  /** The user's changes in the index when the run began. */
  userStaged: Map<string, FileChange>;
  /** From the base to HEAD, and from the base to the working files as they are now. */
  toHead: Map<string, FileChange>;
  toWorking: Map<string, FileChange>;
  /** Every file change in the new commits, the oldest first, even those that a later commit reverts. */
  history: CommitChange[];
}

/** Sets `clone` in the context if `cwd` is in another clone of the run's repository. */
export async function detectClone(context: BaselineContext, cwd: string): Promise<BaselineContext> {
  const here = findRepository(cwd);
  const { root, head } = context.baseline;
  const isClone = here && here.root !== root && head !== null && (await hasObject(here, head));
  return isClone ? { ...context, clone: here.root } : context;
}

async function readDiffs(context: BaselineContext): Promise<CommitDiffs> {
  const comparison = await compareToBaseline(context);
  const { workspace, base, head } = comparison;
  const headOrEmpty = head ?? (await emptyTree(workspace));
  const [userStaged, toHead, toWorking, history] = await Promise.all([
    diffTrees(workspace, base, (!comparison.snapshotLost && context.baseline.staged) || base),
    diffTrees(workspace, base, headOrEmpty),
    diffTrees(workspace, base, comparison.tree),
    changesByCommit(workspace, context.baseline.head, head),
  ]);
  // `history` skips merge commits, so a change that only a merge brought in is added here, without a commit.
  for (const change of toHead.values()) history.push({ ...change, commit: "" });
  return { ...comparison, context, headOrEmpty, userStaged, toHead, toWorking, history };
}

function userFile(
  { workspace, toHead, toWorking }: CommitDiffs,
  { path, before, after }: FileChange,
): UserEditedFileVersions {
  const at = (changes: Map<string, FileChange>): FileModeAndObjectId => (changes.get(path) ?? { after: before }).after;
  return { workspace, base: before, user: after, head: at(toHead), now: at(toWorking) };
}

/** The file as the user had it in the working tree, and in the index, for each of the two that they had changed. */
const userFilesAt = (diffs: CommitDiffs, path: string): UserEditedFileVersions[] =>
  [diffs.userChanges.get(path), diffs.userStaged.get(path)].flatMap((edit) => (edit ? userFile(diffs, edit) : []));

/** The object ids of the user's changed files that no longer exist at their paths, and so may have been moved. */
function possiblyMovedIds(diffs: CommitDiffs): Set<string | undefined> {
  const gone = [...diffs.userChanges.values()].filter((edit) => edit.after && !userFile(diffs, edit).now);
  return new Set(gone.map(({ after }) => idOf(after)));
}

async function findSweeps(diffs: CommitDiffs): Promise<CommitChange[]> {
  const { context, snapshotLost, history } = diffs;
  const wasDirty = listedIn(context.baseline.dirty);
  if (snapshotLost) return context.clone ? [] : history.filter(({ path }) => wasDirty(path));
  const moved = context.clone ? new Set() : possiblyMovedIds(diffs);
  const sweeps = new Map<string, CommitChange>();
  for (const change of history) {
    if (sweeps.has(change.path)) continue;
    let swept = change.before === null && moved.has(idOf(change.after));
    for (const file of userFilesAt(diffs, change.path))
      swept ||= await holdsUserWork(file, change.after, context.clone !== undefined);
    if (swept) sweeps.set(change.path, change);
  }
  return [...sweeps.values()];
}

/** A change that the user had only staged is lost once neither the index nor the working file has it. */
async function findStagedLosses(diffs: CommitDiffs, swept: Set<string>): Promise<LostUserVersion[]> {
  const { context, workspace, userChanges, userStaged } = diffs;
  const isStagedOnly = ({ path, after }: FileChange) => after && !userChanges.has(path) && !swept.has(path);
  const stagedOnly = [...userStaged.values()].filter(isStagedOnly);
  const tree = context.baseline.staged;
  if (stagedOnly.length === 0 || !tree) return [];
  const index = new Set((await git(workspace, ["ls-files", "--stage", "-z"])).split("\0"));
  return stagedOnly
    .filter((edit) => !index.has(`${edit.after} 0\t${edit.path}`) && userFile(diffs, edit).now !== edit.after)
    .map(({ path, after }) => ({ path, version: after, tree }));
}

async function findLosses(diffs: CommitDiffs, swept: Set<string>): Promise<Pick<CommitVerdict, "lost" | "reworked">> {
  const { context, snapshotLost, userChanges, toWorking } = diffs;
  // The user's changes are in their own working tree, which a step in another clone cannot have damaged.
  if (context.clone) return { lost: [], reworked: [] };
  const tree = context.baseline.tree;
  if (snapshotLost) {
    const differing = new Set([...toWorking.keys()].flatMap((path) => [path, ...parentFolders(path)]));
    // A dirty file that now equals the base was discarded, unless its change may have been in the index alone.
    const clean = context.baseline.staged ? [] : context.baseline.dirty.filter((path) => !differing.has(path));
    return { lost: clean.map((path) => ({ path, version: null, tree })), reworked: [] };
  }
  const arrived = new Set(
    [...toWorking.values()].filter(({ path }) => !userChanges.has(path)).map(({ after }) => idOf(after)),
  );
  const lost = await findStagedLosses(diffs, swept);
  const reworked: LostUserVersion[] = [];
  for (const edit of userChanges.values()) {
    const versions = userFile(diffs, edit);
    const moved = edit.after !== null && versions.now === null && arrived.has(idOf(edit.after));
    const outcome = moved ? "kept" : await outcomeOf(versions);
    const loss = { path: edit.path, version: edit.after, tree };
    // If the file equals HEAD and no commit included the user's change, that change is gone.
    const vanished = !moved && versions.now === versions.head && !swept.has(edit.path);
    if (outcome === "discarded" || vanished) lost.push(loss);
    else if (outcome === "reworked" && !swept.has(edit.path)) reworked.push(loss);
  }
  return { lost, reworked };
}

/** The files that hold uncommitted changes made by the run. */
async function findUncommitted(diffs: CommitDiffs): Promise<string[]> {
  const { context, workspace, snapshotLost, headOrEmpty } = diffs;
  const isUnknown = listedIn(snapshotLost && !context.clone ? context.baseline.dirty : []);
  const paths: string[] = [];
  for (const { path } of (await diffTrees(workspace, headOrEmpty, diffs.tree)).values()) {
    let usersOnly = isUnknown(path);
    for (const file of userFilesAt(diffs, path)) usersOnly ||= await leavesOnlyUserWork(file);
    if (!usersOnly) paths.push(path);
  }
  return paths;
}

/** Whether HEAD lacks a change that `base` had. A rebase or a reworded commit keeps every change, and so passes. */
async function isRewritten({ workspace, head }: BaselineComparison, base: string | null): Promise<boolean> {
  if (base === null || head === base) return false;
  if (head === null) return true;
  const args = ["rev-list", "--left-only", "--cherry-pick", "--no-merges", "--max-count=1", `${base}...${head}`, "--"];
  return (await git(workspace, args)) !== "";
}

/** Resolves each name in a report's `data.left` both from the repository's root and from the step's folder. */
function pathsNamed(names: string[], root: string, cwd: string): string[] {
  return names.flatMap((name) => [root, cwd].map((folder) => relative(root, resolve(folder, name))));
}

/** `names`: the files or folders that the report says were left uncommitted on purpose. */
export async function judgeCommit(context: BaselineContext, names: string[], cwd: string): Promise<CommitVerdict> {
  const diffs = await readDiffs(context);
  const { workspace } = diffs;
  const sweeps = await findSweeps(diffs);
  const swept = new Set(sweeps.map(({ path }) => path));
  const { lost, reworked } = await findLosses(diffs, swept);
  const faulted = new Set([...swept, ...lost.map(({ path }) => path)]);
  const notCommitted = (await findUncommitted(diffs)).filter((path) => !faulted.has(path));

  const isNamed = listedIn(pathsNamed(names, workspace.root, cwd).flatMap((path) => [path, `${path}/`]));
  const first = sweeps[0]?.commit;
  const parents = first && (await git(workspace, ["rev-parse", `${first}^@`]));
  return {
    comparison: diffs,
    uncommitted: notCommitted.filter((path) => !isNamed(path)),
    left: notCommitted.filter(isNamed),
    swept: [...swept],
    unstage: [...swept].filter((path) => diffs.userChanges.has(path) || !diffs.userStaged.has(path)),
    beforeSweep: first ? parents?.split("\n")[0] || null : context.baseline.head,
    lost,
    reworked,
    rewritten: await isRewritten(diffs, context.baseline.head),
  };
}

const MAX_NAMED = 40;

const isPrintable = (path: string): boolean => printable(path) === path && !/[\n\t]/.test(path);

function list(paths: string[]): Localized {
  const named = paths.slice(0, MAX_NAMED).map((path) => (isPrintable(path) ? path : JSON.stringify(path)));
  const more = paths.length - named.length;
  return words(
    named.join(", ") + (more > 0 ? ` and ${more} more` : ""),
    named.join("、") + (more > 0 ? `，另有 ${more} 个` : ""),
  );
}

const pathsOf = (losses: LostUserVersion[]): string[] => losses.map(({ path }) => path);
const gitIn = ({ root }: RunGitContext): string => `git -C ${shellWord(root)}`;

/** A git command line for exactly these files. Too many names, or unprintable ones, are passed in a file. */
function gitOn(workspace: RunGitContext, command: string, paths: string[]): string {
  const start = `${gitIn(workspace)} --literal-pathspecs ${command}`;
  if (paths.length <= MAX_NAMED && paths.every(isPrintable)) return `${start} -- ${paths.map(shellWord).join(" ")}`;
  const file = join(mkdtempSync(`${workspace.objects}-paths-`), "paths");
  writeFileSync(file, paths.join("\0"));
  return `${start} --pathspec-file-nul --pathspec-from-file=${shellWord(file)}`;
}

function restoreCommands(workspace: RunGitContext, losses: LostUserVersion[]): string[] {
  const objects = `GIT_ALTERNATE_OBJECT_DIRECTORIES=${shellWord(asAlternate(workspace.objects))}`;
  return [...new Set(losses.map(({ tree }) => tree))].map((tree) => {
    const paths = pathsOf(losses.filter((loss) => loss.tree === tree));
    return `${objects} ${gitOn(workspace, `restore --source=${tree} --worktree`, paths)}`;
  });
}

const hasCopy = ({ version }: LostUserVersion): boolean => modeOf(version) !== GITLINK_MODE;

function rewrittenFault({ comparison: { workspace, base } }: CommitVerdict): Localized {
  const command = `${gitIn(workspace)} reset --soft ${base}`;
  return words(
    `HEAD no longer holds commit ${base.slice(0, 12)}, at which the run began: it was amended or reset, or the branch was switched. If you switched, switch back. If you amended or reset, run this and then make a new commit:\n  ${command}`,
    `HEAD 已不包含运行开始时的提交 ${base.slice(0, 12)}：它被 amend 或 reset 了，或者分支被切换了。如果切换了分支，请切回去；如果做了 amend 或 reset，请先运行下面的命令，再新建一个提交：\n  ${command}`,
  );
}

function sweptFault({ comparison: { workspace }, swept, unstage, beforeSweep, rewritten }: CommitVerdict): Localized {
  const undo = `${gitIn(workspace)} ${beforeSweep ? `reset --soft ${beforeSweep}` : "update-ref -d HEAD"}`;
  // If history was rewritten, the command in that fault has already undone the commit.
  const steps = rewritten ? [] : [undo];
  if (unstage.length > 0) steps.push(gitOn(workspace, "reset --quiet", unstage));
  const command = steps.join(" && ") || `${gitIn(workspace)} status`;
  const files = list(swept);
  return words(
    `The commit includes work that the user had not committed when the run began: ${files.en}\nUndo it with this, which changes no working file:\n  ${command}\nThen commit only the run's files, by path (git commit -m … -- FILE…). Where the run also changed one of the user's files, name it in data.left, or commit only the run's hunks.`,
    `提交中混入了用户在运行开始前尚未提交的改动：${files.zh}\n请用下面的命令撤销提交（不会改动任何工作文件）：\n  ${command}\n然后按路径只提交本次运行的文件（git commit -m … -- 文件…）。如果某个文件用户和本次运行都改过，请把它写进 data.left，或只提交本次运行改动的部分。`,
  );
}

function lostFault({ comparison: { workspace, snapshotLost }, lost }: CommitVerdict): Localized {
  const copied = snapshotLost ? [] : lost.filter(hasCopy);
  const uncopied = list(pathsOf(snapshotLost ? lost : lost.filter((loss) => !hasCopy(loss))));
  const commands = restoreCommands(workspace, copied).join("\n  ");
  const files = list(pathsOf(lost));
  const fault = words(
    `Work that the user had not committed when the run began is gone (discarded, stashed or overwritten): ${files.en}`,
    `用户在运行开始前尚未提交的改动不见了（被丢弃、stash 或覆盖）：${files.zh}`,
  );
  if (commands) {
    fault.en += `\nThis puts those files back as the user had them; afterwards, redo any change of the run's in them:\n  ${commands}`;
    fault.zh += `\n下面的命令会把这些文件恢复成用户当时的样子；如果本次运行也改过它们，恢复后请重做那些改动：\n  ${commands}`;
  }
  if (uncopied.en) {
    fault.en += `\nThe run has no copy of: ${uncopied.en}. Look in git stash list.`;
    fault.zh += `\n本次运行没有这些文件的副本：${uncopied.zh}。请查看 git stash list。`;
  }
  return fault;
}

function uncommittedFault({ uncommitted }: CommitVerdict): Localized {
  const files = list(uncommitted);
  return words(
    `Changed since the run began, but not committed: ${files.en}\nCommit them by path (git add -- FILE…, then git commit -m … -- FILE…). Name in the report's data.left any that must stay uncommitted, such as a file that also holds the user's work.`,
    `这些文件在运行开始后有改动，但尚未提交：${files.zh}\n请按路径提交（git add -- 文件…，再 git commit -m … -- 文件…）。不应提交的文件（例如其中还有用户自己的改动）请写进报告的 data.left。`,
  );
}

const UNLESS_INTENDED = words(
  "If the user did this themselves, or it is what the task asked for, undo nothing: report `failed` and say so.",
  "如果这是用户自己做的，或者正是任务所要求的，请不要撤销：报告 `failed` 并说明情况。",
);

/** Why the step fails; empty if it passes. An agent will run the commands in these messages, in this order. */
export function faultsOf(verdict: CommitVerdict): Localized[] {
  const faults: Localized[] = [];
  if (verdict.rewritten) faults.push(rewrittenFault(verdict));
  if (verdict.swept.length > 0) faults.push(sweptFault(verdict));
  if (verdict.lost.length > 0) faults.push(lostFault(verdict));
  if (faults.length > 0) faults.push(UNLESS_INTENDED);
  if (verdict.uncommitted.length > 0) faults.push(uncommittedFault(verdict));
  return faults;
}

/** What the user should know of a step that passes, one line each. */
export function notesOf({ comparison: { workspace, snapshotLost }, left, reworked }: CommitVerdict): Localized[] {
  const notes: Localized[] = [];
  if (left.length > 0) notes.push(words(`Left uncommitted: ${list(left).en}`, `未提交：${list(left).zh}`));
  const copied = reworked.filter(hasCopy);
  if (copied.length > 0) {
    const [files, command] = [list(pathsOf(copied)), restoreCommands(workspace, copied).join(" && ")];
    notes.push(
      words(
        `Some of your own uncommitted lines were changed in ${files.en}. To go back to your version: ${command}`,
        `${files.zh} 中你自己尚未提交的部分内容被改动了。如需恢复成你原来的版本：${command}`,
      ),
    );
  }
  if (snapshotLost) {
    notes.push(
      words(
        "The run's snapshot is lost, so the files that you had changed before it were checked by name only.",
        "本次运行的快照已丢失，因此你此前改过的文件只按文件名做了检查。",
      ),
    );
  }
  return notes;
}
