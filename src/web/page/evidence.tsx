// What a run's result rests on: what the engine checked, what a model only claimed, and what a person accepted.

import type { VNode } from "preact";
import type { CheckEvidence, RunEvidence } from "../../core/evidence.ts";
import { roundWords } from "../../messages/control.ts";
import { oneLine } from "../../messages/escape-and-quote.ts";
import {
  acceptedWords,
  COMMIT_PROOF_WORDS,
  checksToShow,
  hasEvidence,
  isSound,
  isUnverified,
  keptChangeWords,
  NOTHING_VERIFIED,
  TESTS_PROOF_WORDS,
} from "../../messages/evidence.ts";
import { fileList } from "../../messages/run-summary.ts";
import type { RunDetail } from "../api-types.ts";
import { Card, LongList } from "./components.tsx";
import { capitalised } from "./format.ts";
import { Icon } from "./icons.tsx";
import { say, t } from "./preferences.ts";
import { link } from "./routing.ts";
import { Group, Names } from "./run-summary.tsx";

const MAX_AT_FIRST = 5;
const MAX_TEXT_CHARS = 300;

interface EvidenceProps {
  run: RunDetail;
  evidence: RunEvidence;
}

export function CheckResult({ check }: { check: CheckEvidence }): VNode {
  const { step, command, passed, stale, tests, commit, round } = check;
  const [tone, icon] = !passed
    ? (["bad", "cross"] as const)
    : isSound(check)
      ? (["good", "check"] as const)
      : (["warning", "alert"] as const);
  const [where, how] = [commit ? say(COMMIT_PROOF_WORDS[commit]) : "", tests && say(TESTS_PROOF_WORDS[tests.proof])];
  const verdict = [t(`Passed ${where}`.trim(), `${where}通过`), how].filter(Boolean).join(t(", ", "，"));
  const changed = tests && say(fileList(tests.changed));
  return (
    <div class={`check tone-${tone}`}>
      <Icon name={icon} solid />
      <div>
        <code>{oneLine(command, MAX_TEXT_CHARS)}</code> <span class="tag">{step}</span>
        {round !== undefined && <span class="muted"> {say(roundWords(round))}</span>}
        <p>{passed ? verdict : t("Did not pass", "未通过")}</p>
        {changed && <p class="muted">{t(`Protected files changed: ${changed}`, `有改动的受保护文件：${changed}`)}</p>}
        {passed && stale && <p class="stale">{t("Stale: files have changed since", "已过时：此后文件又有改动")}</p>}
      </div>
    </div>
  );
}

function doubtOf(evidence: RunEvidence): string | undefined {
  if (isUnverified(evidence)) return t("Nothing verified", "未经核验");
  if (evidence.forbidden.length > 0) return t("Forbidden changes kept", "保留了越权改动");
  const checks = checksToShow(evidence.checks);
  if (checks.some(({ passed }) => !passed)) return t("A check did not pass", "有核验未通过");
  const isAllStale = checks.length > 0 && checks.every(({ stale }) => stale);
  return isAllStale ? t("Checks are stale", "核验已过时") : undefined;
}

/** Stands beside the run's status, so that "Completed" is never taken for "verified". */
export function EvidenceBadge({ run, evidence }: EvidenceProps): VNode | null {
  const doubt = run.state === "completed" && doubtOf(evidence);
  if (!doubt) return null;
  return (
    <a class="badge tone-warning" href={link("runs", run.name)}>
      <Icon name="alert" solid />
      {doubt}
    </a>
  );
}

export function Evidence({ evidence }: Pick<EvidenceProps, "evidence">): VNode | null {
  const { commands, limited, forbidden, claimed, accepted } = evidence;
  const checks = checksToShow(evidence.checks);
  if (!hasEvidence(evidence)) return null;
  const acceptances = accepted.map((each, at) => (
    <div key={at}>
      {capitalised(say(acceptedWords(each)))}
      {each.comment && <p class="muted">{oneLine(each.comment, MAX_TEXT_CHARS)}</p>}
    </div>
  ));
  const kept = say(fileList(limited));
  return (
    <Card title={t("Evidence", "依据")}>
      <div class="summary">
        {isUnverified(evidence) && (
          <div class="group tone-warning">
            <h3>{say(NOTHING_VERIFIED)}</h3>
            <p>{t("The result rests on what the agents reported.", "结果只依据智能体自己的汇报。")}</p>
          </div>
        )}
        <Group title={t("Checked by the engine", "引擎核验")} size={checks.length}>
          <LongList
            first={MAX_AT_FIRST}
            items={checks.map((check) => <CheckResult key={check.step} check={check} />)}
          />
          {kept && <p class="muted">{t(`No forbidden file was changed by ${kept}`, `${kept} 没有改动不该改的文件`)}</p>}
        </Group>
        <Group title={t("Forbidden changes", "越权改动")} size={forbidden.length} look="tone-warning">
          <LongList
            first={MAX_AT_FIRST}
            items={forbidden.map((each) => <p key={each.step}>{say(keptChangeWords(each))}</p>)}
          />
        </Group>
        <Group title={t("Commands that succeeded", "执行成功的命令步骤")} size={commands.length}>
          <Names names={commands} />
        </Group>
        <Group title={t("Only claimed by a model", "仅是模型的说法")} size={claimed.length}>
          <Names names={claimed} />
        </Group>
        <Group title={t("Accepted by a person", "人工接受")} size={accepted.length}>
          <LongList first={MAX_AT_FIRST} items={acceptances} />
        </Group>
      </div>
    </Card>
  );
}
