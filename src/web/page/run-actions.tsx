// Resume, redo, skip and cancel. The engine judges each request; the page only hides what it would surely refuse.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunDetail, RunStep } from "../shapes.ts";
import { runApi } from "./api-client.ts";
import { Confirm } from "./dialog.tsx";
import { Icon } from "./icons.tsx";
import { t } from "./preferences.ts";
import { hasEnded } from "./states.tsx";

const MAX_NAMED = 12;

function resumeRequest(form: FormData): object {
  const budget = form.get("budget");
  return { reload: form.has("reload"), options: budget ? { maxCostUsd: Number(budget) } : undefined };
}

function ResumeFields({ run }: { run: RunDetail }): VNode {
  return (
    <>
      {!run.cwd && (
        <p>
          {t("This run names no directory, so it will work in ", "这次运行没有记录目录，将在此目录中工作：")}
          <code>{run.dashboardCwd}</code>
        </p>
      )}
      {run.overBudget && (
        <label class="field">
          <span>{t("New budget in US dollars", "新的预算（美元）")}</span>
          <input name="budget" type="number" step="any" min={run.budgetUsd} required />
        </label>
      )}
      {run.canReload && (
        <label class="choice">
          <input name="reload" type="checkbox" />
          {t("Take the template as it is now", "采用模板的最新内容")}
        </label>
      )}
    </>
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
  return (
    <button type="button" class="button" onClick={copy}>
      <Icon name={isCopied ? "check" : "link"} />
      {isCopied ? t("Copied", "已复制") : t("Copy link", "复制链接")}
    </button>
  );
}

export function RunActions({ run }: { run: RunDetail }): VNode {
  const [asking, ask] = useState<"resume" | "cancel" | undefined>(undefined);
  const { state } = run;
  const isStopped = state === "approval" ? run.reason !== undefined : state !== "completed";
  const close = (): void => ask(undefined);
  return (
    <div class="buttons">
      <CopyLink />
      {!hasEnded(state) && (
        <button type="button" class="button" onClick={() => ask("cancel")}>
          <Icon name="stopped" />
          {t("Cancel run", "取消运行")}
        </button>
      )}
      {isStopped && !run.active && !run.cancelled && (
        <button type="button" class="button primary" onClick={() => ask("resume")}>
          <Icon name="play" />
          {t("Resume", "继续")}
        </button>
      )}
      {asking === "resume" && (
        <Confirm
          title={t("Resume this run?", "继续这次运行？")}
          verb={t("Resume", "继续")}
          path={runApi(run.name, "/resume")}
          body={resumeRequest}
          onClose={close}
        >
          <p>
            {t(
              "It goes on unattended. Completed steps are kept, and a step that stopped it gets fresh tries.",
              "将以无人值守的方式继续。已完成的步骤保持不变，导致停下的步骤会重新获得尝试次数。",
            )}
          </p>
          <ResumeFields run={run} />
        </Confirm>
      )}
      {asking === "cancel" && (
        <Confirm
          title={t("Cancel this run?", "取消这次运行？")}
          verb={t("Cancel run", "取消运行")}
          dangerous
          path={runApi(run.name, "/cancel")}
          body={() => ({})}
          onClose={close}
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

export function StepActions({ run, step, redone }: { run: RunDetail; step: RunStep; redone: string[] }): VNode {
  const [asking, ask] = useState<"redo" | "skip" | undefined>(undefined);
  const { id, state } = step;
  const isOpen = !run.active && !step.discarded;
  const shared = { path: runApi(run.name, "/resume"), onClose: () => ask(undefined) };
  return (
    <>
      {isOpen && !run.cancelled && ["failed", "crashed", "rejected", "interrupted"].includes(state) && (
        <button type="button" class="button small" onClick={() => ask("skip")}>
          {t("Skip", "跳过")}
        </button>
      )}
      {isOpen && (state !== "pending" || run.cancelled) && (
        <button type="button" class="button small" onClick={() => ask("redo")}>
          <Icon name="redo" />
          {t("Redo from here", "从这里重做")}
        </button>
      )}
      {asking === "redo" && (
        <Confirm
          {...shared}
          title={t(`Redo from ${id}?`, `从 ${id} 重做？`)}
          verb={t("Redo", "重做")}
          body={(form) => ({ ...resumeRequest(form), from: id })}
        >
          <p>
            {t(
              "These steps run again, unattended. Earlier attempts stay on record, and no file is put back.",
              "以下步骤将以无人值守的方式重新执行。之前的尝试仍有记录，文件不会还原。",
            )}
          </p>
          <p class="tags">
            {redone.slice(0, MAX_NAMED).map((each) => (
              <span key={each} class="tag">
                {each}
              </span>
            ))}
            {redone.length > MAX_NAMED && `+${redone.length - MAX_NAMED}`}
          </p>
          <ResumeFields run={run} />
        </Confirm>
      )}
      {asking === "skip" && (
        <Confirm
          {...shared}
          title={t(`Go on without ${id}?`, `跳过 ${id} 并继续？`)}
          verb={t("Skip", "跳过")}
          body={(form) => ({ ...resumeRequest(form), skip: [id] })}
        >
          <p>{t("The step is skipped, and the run goes on unattended.", "跳过该步骤，并以无人值守的方式继续。")}</p>
          <ResumeFields run={run} />
        </Confirm>
      )}
    </>
  );
}
