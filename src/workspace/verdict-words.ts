import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { printable, shellWord } from "../messages/text.ts";
import { type Localized, words } from "../messages/words.ts";
import type { CommitVerdict, LostUserVersion } from "./committed.ts";
import { asAlternate, GITLINK_MODE, type GitWorkspace } from "./snapshot.ts";
import { modeOf } from "./tree-diff.ts";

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
const gitIn = ({ root }: GitWorkspace): string => `git -C ${shellWord(root)}`;

/** A git command line for exactly these files. Too many names, or unprintable ones, are passed in a file. */
function gitOn(workspace: GitWorkspace, command: string, paths: string[]): string {
  const start = `${gitIn(workspace)} --literal-pathspecs ${command}`;
  if (paths.length <= MAX_NAMED && paths.every(isPrintable)) return `${start} -- ${paths.map(shellWord).join(" ")}`;
  const file = join(mkdtempSync(`${workspace.objects}-paths-`), "paths");
  writeFileSync(file, paths.join("\0"));
  return `${start} --pathspec-file-nul --pathspec-from-file=${shellWord(file)}`;
}

function restoreCommands(workspace: GitWorkspace, losses: LostUserVersion[]): string[] {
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
