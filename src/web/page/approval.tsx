import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { RunDetail, RunStep } from "../shapes.ts";
import { runApi, useAction } from "./api-client.ts";
import { ErrorCallout, Text } from "./components.tsx";
import { t } from "./preferences.ts";
import { address } from "./routing.ts";
import type { RunIndex } from "./run-index.ts";
import { StateIcon } from "./states.tsx";

const MAX_SHOWN = 3;

function Approval({ run, step, attempt }: { run: RunDetail; step: RunStep; attempt: number }): VNode {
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
      <header>
        <h2>
          <StateIcon state="asking" silent />
          {title}
        </h2>
        {!run.active && (
          <label class="choice">
            <input type="checkbox" checked={goOn} onChange={({ currentTarget }) => setGoOn(currentTarget.checked)} />
            {t("Go on unattended after my answer", "答复后以无人值守的方式继续")}
          </label>
        )}
      </header>
      <Text text={step.question ?? ""} />
      <div class="answer">
        <textarea
          rows={1}
          value={comment}
          aria-label={t("Comment", "意见")}
          placeholder={hint}
          onInput={({ currentTarget }) => setComment(currentTarget.value)}
        />
        <button type="button" class="button" aria-disabled={action.busy} onClick={answer(false)}>
          {t("Reject", "驳回")}
        </button>
        <button type="button" class="button primary" aria-disabled={action.busy} onClick={answer(true)}>
          {t("Approve", "批准")}
        </button>
      </div>
      <ErrorCallout problem={action.problem} />
    </section>
  );
}

/** The first few open approvals, and the chosen step's. */
export function Approvals({ index }: { index: RunIndex }): VNode {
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
