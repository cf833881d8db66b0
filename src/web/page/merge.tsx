// Merging a run's branch, or a step's held work, and having an agent resolve the conflicts.
import type { VNode } from "preact";
import { useContext } from "preact/hooks";
import type { MergeResult } from "../../core/merge-run.ts";
import { mergeWords } from "../../messages/merge.ts";
import type { ActionResponse, RunDetail } from "../api-types.ts";
import { runApi } from "./api-client.ts";
import { Button } from "./components.tsx";
import { ConfirmDialog } from "./confirm-dialog.tsx";
import { Icon } from "./icons.tsx";
import { say, t } from "./preferences.ts";
import { link } from "./routing.ts";
import { type MergeDialogRequest, OpenDialog, type RunDialogProps } from "./run-dialogs.tsx";
import { Names } from "./run-summary.tsx";

/** With `step`, it merges that step's held work. */
export function MergeButton({ step }: { step?: string }): VNode {
  const open = useContext(OpenDialog);
  const [look, label] =
    step === undefined ? ["primary", t("Merge", "合并")] : ["small", t("Merge its work", "合并其成果")];
  return <Button {...{ look, label }} icon="merge" onClick={() => open({ kind: "merge", step })} />;
}

function wordsFor({ branch, startedIn }: RunDetail, { step, resolve }: MergeDialogRequest): [string, string, string] {
  if (resolve)
    return [
      t("Have an agent resolve the conflicts?", "让智能体解决冲突？"),
      t("Resolve and merge", "解决并合并"),
      t(
        "An agent resolves them in a run of its own, away from your files. If this run has a test, the result must pass it. The branch is then merged, also if you close this page.",
        "智能体会在一次单独的运行中解决冲突，不会动你的文件。如果这次运行有测试命令，结果必须通过它。随后分支会被合并，关闭本页也不影响。",
      ),
    ];
  const about =
    step === undefined
      ? t(
          `${branch} is merged into the current branch of ${startedIn}. The run's tree and branch are then removed.`,
          `${branch} 将合并到 ${startedIn} 的当前分支，随后删除这次运行的工作树和分支。`,
        )
      : t("The step's held work is brought into the run's tree.", "该步骤暂存的成果将并入这次运行的工作树。");
  return [
    step === undefined
      ? t("Merge this run?", "合并这次运行？")
      : t(`Merge the work of ${step}?`, `合并 ${step} 的成果？`),
    t("Merge", "合并"),
    t(`${about} On a conflict, nothing changes.`, `${about}如有冲突，不会做任何改动。`),
  ];
}

interface MergeDialogProps extends RunDialogProps {
  request: MergeDialogRequest;
  onResult(result: MergeResult | undefined): void;
}

export function MergeDialog({ run, request, onResult, onClose }: MergeDialogProps): VNode {
  const [{ step, resolve }, [title, verb, about]] = [request, wordsFor(run, request)];
  function onDone({ merge }: ActionResponse): void {
    if (resolve && merge?.outcome === "resolving") location.assign(link("runs", merge.resolver));
    else onResult(merge);
  }
  return (
    <ConfirmDialog
      {...{ title, verb, onDone, onClose }}
      look="primary"
      path={runApi(run.name, "/merge")}
      bodyOf={() => ({ step, resolve })}
    >
      <p>{about}</p>
    </ConfirmDialog>
  );
}

function Conflict({ result: { files, branch, into, resolver } }: { result: MergeResult }): VNode {
  const open = useContext(OpenDialog);
  const cause = branch
    ? t(
        `Nothing was merged, because ${branch} conflicts with ${into} in:`,
        `未合并，因为 ${branch} 与 ${into} 在以下文件中冲突：`,
      )
    : t(
        "Nothing was merged, because the step's work conflicts with the run's tree in:",
        "未合并，因为该步骤的成果与此运行的工作树在以下文件中冲突：",
      );
  const label = resolver ? t("Go on resolving", "继续解决冲突") : t("Resolve with an agent", "让智能体解决");
  return (
    <div class="callout tone-warning" role="status">
      <Icon name="alert" solid />
      <div>
        <p>{cause}</p>
        <Names names={files} />
        {branch && (
          <div class="remedies row wrap">
            <Button look="small" label={label} onClick={() => open({ kind: "merge", resolve: true })} />
            {resolver && (
              <a class="button small" href={link("runs", resolver)}>
                {t("See the run that resolves them", "查看解决冲突的运行")}
              </a>
            )}
          </div>
        )}
      </div>
    </div>
  );
}

/** `result` is that of the merge which the user has just asked for, if any. */
export function MergeNotice({ run, result }: { run: RunDetail; result: MergeResult | undefined }): VNode | null {
  const { resolves, mergedInto } = run;
  if (resolves)
    return (
      <div class="callout tone-busy">
        <Icon name="merge" />
        <p>
          {t("This run resolves the merge conflicts of ", "这次运行用于解决以下运行的合并冲突：")}
          <a href={link("runs", resolves)}>{resolves}</a>
        </p>
      </div>
    );
  if (!result) return null;
  if (result.outcome === "conflict" || result.outcome === "resolving")
    return result.branch && mergedInto ? null : <Conflict result={result} />;
  return (
    <div class="callout tone-good" role="status">
      <Icon name="check" solid />
      <p>{mergeWords(run.name, result).map(say).join("\n")}</p>
    </div>
  );
}
