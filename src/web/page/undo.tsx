// Undo of a run or from a step, and the undo of an undo. Each first shows what the engine's dry run says it would do.

import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { COMMIT_WORDS, KEPT_WORDS } from "../../messages/undo.ts";
import type { RunDetail, RunSummaryResponse, UndoPreview } from "../api-types.ts";
import { runApi, urlOf, useDataOncePer } from "./api-client.ts";
import { Button, Pending } from "./components.tsx";
import { ConfirmDialog } from "./confirm-dialog.tsx";
import { Icon } from "./icons.tsx";
import { say, t } from "./preferences.ts";
import { DialogWarnings } from "./run-dialogs.tsx";
import { Commits, Group, Names } from "./run-summary.tsx";

/** With neither key, the whole run is undone. */
interface UndoTarget {
  step?: string;
  redo?: true;
}

/** Whether an undo of the whole run can work, and has something to take back. */
export function offersUndo(run: RunDetail, changes: RunSummaryResponse | undefined): boolean {
  const { summary, isBranchGone } = changes ?? {};
  if (!run.canUndo || run.mergedInto || !summary?.offersUndo || isBranchGone || changes?.revision !== run.revision)
    return false;
  return summary.commits.length + summary.changed.length + Object.keys(summary.attempts).length > 0;
}

function wordsFor(run: RunDetail, { step, redo }: UndoTarget): Record<"label" | "title" | "verb" | "about", string> {
  const safe = run.branch
    ? t(
        "Every edit in the run's own worktree counts as its work. The undo can be undone.",
        "该运行专属工作树中的改动都算作它的改动。撤销之后可以恢复。",
      )
    : t("Your own edits stay, and the undo can be undone.", "你自己的修改会保留，撤销之后也可以恢复。");
  if (redo) {
    const label = t("Undo the undo", "取消撤销");
    const about = t(
      "The files, commits and steps return to how they were before the latest undo. Your later edits stay.",
      "文件、提交和步骤将回到上一次撤销之前的状态。你之后的修改会保留。",
    );
    return { label, title: t("Undo the undo?", "取消上一次撤销？"), verb: t("Bring back", "恢复"), about };
  }
  const verb = t("Undo", "撤销");
  if (step === undefined) {
    const about = t(`The run's changes are taken back. ${safe}`, `这次运行的改动将被撤回。${safe}`);
    return { label: t("Undo run", "撤销运行"), title: t("Undo this run?", "撤销这次运行？"), verb, about };
  }
  const about = t(
    `The changes of this step and of all behind it are taken back. ${safe}`,
    `该步骤及其后所有步骤的改动将被撤回。${safe}`,
  );
  return { label: t("Undo from here", "从这里撤销"), title: t(`Undo from ${step}?`, `从 ${step} 撤销？`), verb, about };
}

function Preview({ preview: { files, commits, branches, kept, steps, cancels } }: { preview: UndoPreview }): VNode {
  const names = (title: string, list: string[], look?: string): VNode => (
    <Group key={title} title={title} size={list.length} look={look}>
      <Names names={list} />
    </Group>
  );
  return (
    <>
      {cancels && (
        <strong>{t("The run has not completed, so it is also cancelled.", "这次运行尚未完成，将随之取消。")}</strong>
      )}
      {names(t("Files that change", "将改动的文件"), files)}
      {[...Map.groupBy(commits, ({ action }) => action)].map(([action, some]) => (
        <Group key={action} title={say(COMMIT_WORDS[action])} size={some.length}>
          <Commits commits={some} />
        </Group>
      ))}
      {names(t("Other branches that keep these commits", "仍保留这些提交的其他分支"), branches)}
      {names(t("Steps that become pending", "变为未开始的步骤"), steps)}
      {[...Map.groupBy(kept, ({ reason }) => reason)].map(([reason, some]) =>
        names(
          say(KEPT_WORDS[reason]),
          some.map(({ path }) => path),
          "tone-warning",
        ),
      )}
    </>
  );
}

function UndoDialog({ run, target, onClose }: { run: RunDetail; target: UndoTarget; onClose(): void }): VNode {
  const path = runApi(run.name, "/undo");
  // The preview never changes under the user's eyes. If the run does, the server refuses the confirmation.
  const { data: preview, problem } = useDataOncePer<UndoPreview>("", urlOf(path, { ...target }));
  const { title, verb, about } = wordsFor(run, target);
  const bodyOf = preview?.changed ? () => ({ ...target, revision: preview.revision }) : undefined;
  return (
    <ConfirmDialog
      {...{ title, verb, path, bodyOf, onClose }}
      look={target.redo ? "primary" : "danger"}
      refusal={problem}
    >
      {!preview && !problem && <Pending />}
      {preview && <p>{preview.changed ? about : t("There is nothing to undo.", "没有可撤销的内容。")}</p>}
      <DialogWarnings warnings={preview?.warnings} />
      {preview?.changed && <Preview preview={preview} />}
    </ConfirmDialog>
  );
}

/** A dialog that is open stays open when the offer ends, so that it can show how its request went. */
export function UndoButton({ run, isOffered, ...target }: UndoTarget & { run: RunDetail; isOffered: boolean }): VNode {
  const [isAsking, setAsking] = useState(false);
  const look = target.step !== undefined || target.redo ? "small" : "";
  return (
    <>
      {isOffered && (
        <Button look={look} icon="undo" label={wordsFor(run, target).label} onClick={() => setAsking(true)} />
      )}
      {isAsking && <UndoDialog run={run} target={target} onClose={() => setAsking(false)} />}
    </>
  );
}

/** Says that changes were undone, and offers to bring them back for as long as that is possible. */
export function UndoneNotice({
  run,
  changes,
}: {
  run: RunDetail;
  changes: RunSummaryResponse | undefined;
}): VNode | null {
  const { summary, isBranchGone } = changes ?? {};
  // Just after an undo, the summary at hand is still the one from before it.
  const canRedo = run.canRedo && changes?.revision === run.revision;
  if (!summary || !(summary.undone || canRedo)) return null;
  return (
    <div class="callout tone-busy">
      <Icon name="back" solid />
      <p role="status">
        {summary.changed.length + summary.commits.length > 0
          ? t("Some of the run's changes were undone.", "这次运行的部分改动已撤销。")
          : t("The run's changes were undone.", "这次运行的改动已撤销。")}
      </p>
      <UndoButton run={run} redo isOffered={canRedo && !isBranchGone} />
    </div>
  );
}
