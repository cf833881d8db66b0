// The words for the findings of the commit check, with the commands that mend them.
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { printable, shellWord } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import { lfsFoldersOf } from "../workspace/lfs-content.ts";
import { bytesOfText } from "../workspace/path-bytes.ts";
import { asAlternate, GITLINK_MODE, type RunGitContext } from "../workspace/run-objects.ts";
import { modeOf } from "../workspace/tree-diff.ts";
import type { CommitVerdict } from "./commit-check.ts";
import type { LostUserVersion } from "./lost-user-work.ts";

const MAX_NAMED = 40;

const isPrintable = (path: string): boolean => printable(path) === path && !/[\n\t\p{Cs}]/u.test(path);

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
  writeFileSync(file, bytesOfText(paths.join("\0")));
  return `${start} --pathspec-file-nul --pathspec-from-file=${shellWord(file)}`;
}

function restoreCommands(workspace: RunGitContext, losses: LostUserVersion[]): string[] {
  const objects = `GIT_ALTERNATE_OBJECT_DIRECTORIES=${shellWord([workspace.objects, ...lfsFoldersOf(workspace)].map(asAlternate).join(":"))}`;
  return [...new Set(losses.map(({ tree }) => tree))].map((tree) => {
    const paths = pathsOf(losses.filter((loss) => loss.tree === tree));
    return `${objects} ${gitOn(workspace, `restore --source=${tree} --worktree`, paths)}`;
  });
}

const hasCopy = ({ version }: LostUserVersion): boolean => modeOf(version) !== GITLINK_MODE;

const LEAVE_HISTORY = words(
  "Do not reset, amend or rebase: that could drop a commit which is pushed or is not the run's. Report `failed` and say what happened, so that the user can decide.",
  "不要 reset、amend 或 rebase：那可能丢掉已推送的或不属于本次运行的提交。请报告 `failed` 并说明情况，由用户决定如何处理。",
);

function rewrittenFault({ workspace, mayReset }: CommitVerdict, dropped: string): Localized {
  const command = `${gitIn(workspace)} reset --soft ${dropped}`;
  const remedy = mayReset
    ? words(
        `If you switched, switch back. If you amended or reset, run this and then make a new commit:\n  ${command}`,
        `如果切换了分支，请切回去；如果做了 amend 或 reset，请先运行下面的命令，再新建一个提交：\n  ${command}`,
      )
    : LEAVE_HISTORY;
  return words(
    `HEAD no longer holds commit ${dropped.slice(0, 12)}, which the run did not make: it was amended or reset, or the branch was switched. ${remedy.en}`,
    `HEAD 已不包含提交 ${dropped.slice(0, 12)}（它不是本次运行做的）：它被 amend 或 reset 了，或者分支被切换了。${remedy.zh}`,
  );
}

function sweptFault({ workspace, swept, unstage, beforeSweep, dropped, mayReset }: CommitVerdict): Localized {
  const undo = `${gitIn(workspace)} ${beforeSweep ? `reset --soft ${beforeSweep}` : "update-ref -d HEAD"}`;
  // If history was rewritten, the command in that fault has already undone the commit.
  const steps = dropped ? [] : [undo];
  if (mayReset && unstage.length > 0) steps.push(gitOn(workspace, "reset --quiet", unstage));
  const command = steps.join(" && ") || `${gitIn(workspace)} status`;
  const remedy = mayReset
    ? words(
        `Undo it with this, which changes no working file:\n  ${command}\nThen commit only the run's changes, with wfe commit -m MESSAGE.`,
        `请用下面的命令撤销提交（不会改动任何工作文件）：\n  ${command}\n然后用 wfe commit -m 提交说明 只提交本次运行的改动。`,
      )
    : LEAVE_HISTORY;
  const files = list(swept);
  return words(
    `The commit includes work that the user had not committed: ${files.en}\n${remedy.en}`,
    `提交中混入了用户尚未提交的改动：${files.zh}\n${remedy.zh}`,
  );
}

function lostFault({ workspace, snapshotLost, lost }: CommitVerdict): Localized {
  const copied = snapshotLost ? [] : lost.filter(hasCopy);
  const uncopied = list(pathsOf(snapshotLost ? lost : lost.filter((loss) => !hasCopy(loss))));
  const commands = restoreCommands(workspace, copied).join("\n  ");
  const files = list(pathsOf(lost));
  const fault = words(
    `Work that the user had not committed is gone (discarded, stashed or overwritten): ${files.en}`,
    `用户尚未提交的改动不见了（被丢弃、stash 或覆盖）：${files.zh}`,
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

export function uncommittedFault(paths: string[]): Localized {
  const files = list(paths);
  return words(
    `Changed by the run, but not committed: ${files.en}\nCommit them with wfe commit -m MESSAGE, which leaves out the user's lines. Name in the report's data.left any file that stays uncommitted.`,
    `本次运行改动了这些文件，但尚未提交：${files.zh}\n请用 wfe commit -m 提交说明 来提交，它不会带上用户自己的改动。仍不提交的文件请写进报告的 data.left。`,
  );
}

const UNLESS_INTENDED = words(
  "If the user did this themselves, or it is what the task asked for, undo nothing: report `failed` and say so.",
  "如果这是用户自己做的，或者正是任务所要求的，请不要撤销：报告 `failed` 并说明情况。",
);

/** Why the step fails; empty if it passes. An agent will run the commands in these messages, in this order. */
export function faultsOf(verdict: CommitVerdict): Localized[] {
  const faults: Localized[] = [];
  if (verdict.dropped) faults.push(rewrittenFault(verdict, verdict.dropped));
  if (verdict.swept.length > 0) faults.push(sweptFault(verdict));
  if (verdict.lost.length > 0) faults.push(lostFault(verdict));
  if (faults.length > 0) faults.push(UNLESS_INTENDED);
  return faults;
}

/** What the user should know of a step that passes, one line each. */
export function notesOf({ workspace, snapshotLost, pushed, reworked }: CommitVerdict): Localized[] {
  const notes: Localized[] = [];
  if (pushed.length > 0) {
    notes.push(
      words(
        `Your own edits were committed and pushed while a step was at work, by that step or by an auto-commit: ${list(pushed).en}`,
        `某个步骤执行期间，你自己的改动被该步骤或自动提交工具提交并推送了：${list(pushed).zh}`,
      ),
    );
  }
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

export const leftNote = (paths: string[]): Localized =>
  words(`Left uncommitted: ${list(paths).en}`, `未提交：${list(paths).zh}`);
