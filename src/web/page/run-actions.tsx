// Approve, resume, redo, skip and cancel. The engine judges each request; the page only hides what it would surely refuse.
import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { GraphStepWithStatus, RunDetail } from "../api-types.ts";
import { runApi, useAction } from "./api-client.ts";
import { Button, ErrorCallout, Field, Text } from "./components.tsx";
import { ConfirmDialog } from "./confirm-dialog.tsx";
import { t } from "./preferences.ts";
import { address } from "./routing.ts";
import { hasEnded, StateIcon } from "./state-icons-and-badges.tsx";
import type { RunDetailLookup } from "./step-and-attempt-lookups.ts";

const MAX_NAMED = 12;

function resumeRequest(form: FormData): object {
  const budget = form.get("budget");
  return { reload: form.has("reload"), options: budget ? { maxCostUsd: Number(budget) } : undefined };
}

function ResumeFields({ run }: { run: RunDetail }): VNode {
  const budget = t("New budget in US dollars", "新的预算（美元）");
  return (
    <>
      {!run.cwd && (
        <p>
          {t("This run names no directory, so it will work in ", "这次运行没有记录目录，将在此目录中工作：")}
          <code>{run.dashboardCwd}</code>
        </p>
      )}
      {run.overBudget && <Field label={budget} name="budget" type="number" step="any" min={run.budgetUsd} required />}
      {run.canReload && (
        <label class="choice row">
          <input name="reload" type="checkbox" />
          {t("Take the template as it is now", "采用模板的最新内容")}
        </label>
      )}
    </>
  );
}

interface ConfirmProps {
  run: RunDetail;
  kind: "resume" | "cancel";
  /** Further fields of a resume request. */
  request?: { from: string } | { skip: string[] };
  title: string;
  /** The label of the confirming button. */
  verb: string;
  onClose(): void;
  children: ComponentChildren;
}

function Confirm({ run, kind, request, children, ...dialog }: ConfirmProps): VNode {
  const isResume = kind === "resume";
  return (
    <ConfirmDialog
      {...dialog}
      look={isResume ? "primary" : "danger"}
      path={runApi(run.name, `/${kind}`)}
      bodyOf={(form) => (isResume ? { ...resumeRequest(form), ...request } : {})}
    >
      {children}
      {isResume && <ResumeFields run={run} />}
    </ConfirmDialog>
  );
}

/** Copies the link without the token, which would let whoever reads the link start commands. */
function CopyLink(): VNode {
  const [isCopied, setCopied] = useState(false);
  const copy = async (): Promise<void> => {
    await navigator.clipboard.writeText(`${location.origin}/${location.hash}`);
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  const label = isCopied ? t("Copied", "已复制") : t("Copy link", "复制链接");
  return <Button icon={isCopied ? "check" : "link"} label={label} onClick={copy} />;
}

export function RunActions({ run, children }: { run: RunDetail; children: ComponentChildren }): VNode {
  const [asking, ask] = useState<"resume" | "cancel" | undefined>(undefined);
  const { state } = run;
  const isStopped = state === "approval" ? run.reason !== undefined : state !== "completed";
  const shared = { run, onClose: () => ask(undefined) };
  return (
    <div class="buttons row wrap">
      <CopyLink />
      {children}
      {!hasEnded(state) && <Button icon="stopped" label={t("Cancel run", "取消运行")} onClick={() => ask("cancel")} />}
      {isStopped && !run.active && !run.cancelled && (
        <Button look="primary" icon="play" label={t("Resume", "继续")} onClick={() => ask("resume")} />
      )}
      {asking === "resume" && (
        <Confirm {...shared} kind="resume" title={t("Resume this run?", "继续这次运行？")} verb={t("Resume", "继续")}>
          <p>
            {t(
              "It goes on unattended. Completed steps are kept, and a step that stopped it gets fresh tries.",
              "将以无人值守的方式继续。已完成的步骤保持不变，导致停下的步骤会重新获得尝试次数。",
            )}
          </p>
        </Confirm>
      )}
      {asking === "cancel" && (
        <Confirm
          {...shared}
          kind="cancel"
          title={t("Cancel this run?", "取消这次运行？")}
          verb={t("Cancel run", "取消运行")}
        >
          <p>
            {t(
              "Its running steps are stopped. Its history, and the files that it has changed, are kept.",
              "正在执行的步骤会被终止。历史记录和已改动的文件都会保留。",
            )}
          </p>
        </Confirm>
      )}
    </div>
  );
}

export function StepActions({
  run,
  step,
  redone,
}: {
  run: RunDetail;
  step: GraphStepWithStatus;
  redone: string[];
}): VNode {
  const [asking, ask] = useState<"redo" | "skip" | undefined>(undefined);
  const { id, state } = step;
  const canAct = !run.active && !step.discarded;
  const shared = { run, kind: "resume", onClose: () => ask(undefined) } as const;
  return (
    <>
      {canAct && !run.cancelled && ["failed", "crashed", "rejected", "interrupted"].includes(state) && (
        <Button look="small" label={t("Skip", "跳过")} onClick={() => ask("skip")} />
      )}
      {canAct && (state !== "pending" || run.cancelled) && (
        <Button look="small" icon="redo" label={t("Redo from here", "从这里重做")} onClick={() => ask("redo")} />
      )}
      {asking === "redo" && (
        <Confirm
          {...shared}
          title={t(`Redo from ${id}?`, `从 ${id} 重做？`)}
          verb={t("Redo", "重做")}
          request={{ from: id }}
        >
          <p>
            {t(
              "These steps run again, unattended. Earlier attempts stay on record, and no file is put back.",
              "以下步骤将以无人值守的方式重新执行。之前的尝试仍有记录，文件不会还原。",
            )}
          </p>
          <p class="tags row wrap">
            {redone.slice(0, MAX_NAMED).map((each) => (
              <span key={each} class="tag">
                {each}
              </span>
            ))}
            {redone.length > MAX_NAMED && `+${redone.length - MAX_NAMED}`}
          </p>
        </Confirm>
      )}
      {asking === "skip" && (
        <Confirm
          {...shared}
          title={t(`Go on without ${id}?`, `跳过 ${id} 并继续？`)}
          verb={t("Skip", "跳过")}
          request={{ skip: [id] }}
        >
          <p>{t("The step is skipped, and the run goes on unattended.", "跳过该步骤，并以无人值守的方式继续。")}</p>
        </Confirm>
      )}
    </>
  );
}

const MAX_SHOWN = 3;

function Approval({ run, step, attempt }: { run: RunDetail; step: GraphStepWithStatus; attempt: number }): VNode {
  const action = useAction();
  const [comment, setComment] = useState("");
  const [goOn, setGoOn] = useState(true);
  const title = t(`${step.id} needs your approval`, `${step.id} 等待你审批`);
  const answer = (approved: boolean) => () =>
    action.send(runApi(run.name, "/answer"), { step: step.id, attempt, approved, comment, goOn });
  const hint = step.goto
    ? t(`Comment (if you reject, ${step.goto.target} gets it)`, `意见（驳回时会转交给 ${step.goto.target}）`)
    : t("Comment (optional)", "意见（可不填）");
  return (
    <section class="approval tone-wait" aria-label={title}>
      <header class="row wrap">
        <h2 class="row">
          <StateIcon state="asking" silent />
          {title}
        </h2>
        {!run.active && (
          <label class="choice row">
            <input type="checkbox" checked={goOn} onChange={({ currentTarget }) => setGoOn(currentTarget.checked)} />
            {t("Go on unattended after my answer", "答复后以无人值守的方式继续")}
          </label>
        )}
      </header>
      <Text text={step.question ?? ""} />
      <div class="answer row wrap">
        <textarea
          rows={1}
          value={comment}
          aria-label={t("Comment", "意见")}
          placeholder={hint}
          onInput={({ currentTarget }) => setComment(currentTarget.value)}
        />
        <Button label={t("Reject", "驳回")} aria-disabled={action.busy} onClick={answer(false)} />
        <Button look="primary" label={t("Approve", "批准")} aria-disabled={action.busy} onClick={answer(true)} />
      </div>
      <ErrorCallout problem={action.problem} />
    </section>
  );
}

/** The first few open approvals, and the chosen step's. */
export function Approvals({ index }: { index: RunDetailLookup }): VNode {
  const chosen = address.get().query.step;
  const open = index.run.steps.filter(({ state }) => state === "asking");
  const shown = open.filter(({ id }, at) => at < MAX_SHOWN || id === chosen);
  const more = open.length - shown.length;
  return (
    <>
      {shown.map((step) => {
        const attempt = index.attemptsAt(step.id).at(-1)?.serial ?? 0;
        return <Approval key={attempt} run={index.run} step={step} attempt={attempt} />;
      })}
      {more > 0 && <p class="muted">{t(`${more} more wait behind these.`, `另有 ${more} 项等待审批。`)}</p>}
    </>
  );
}
