// What a step is told about the conditions that follow its work: the rounds of an `until`, and a `finish_when`.
import { finishWhenOf, lastRoundOf, mayEndEarly, roundOf, untilOf } from "../core/conclusions.ts";
import type { Run, StepNode } from "../core/run.ts";
import { lineage } from "../core/step-tree-queries.ts";
import type { Expression } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import type { RunContext } from "../store/run-context.ts";
import type { BriefEntry, BriefSection } from "./budget.ts";
import { resultWithData } from "./earlier-results.ts";

const shown = ({ source }: Expression): string => `\`${oneLine(source, 400)}\``;

/** The step itself, and the workflow steps around it, as far as they have `until`. The outermost comes first. */
const loopsAround = (node: StepNode): StepNode[] => lineage(node).filter(untilOf).reverse();

export const isInLaterRound = (node: StepNode): boolean => lineage(node).some(({ progress }) => progress.rounds);

/** Whether the engine will look at the `data` of the step's own report. */
export const isDataJudged = (node: StepNode): boolean =>
  [untilOf(node)?.condition, finishWhenOf(node)].some((each) => each && /(?<![\w.])data\b/.test(each.source));

function ownRoundWords(round: string, condition: string): Localized {
  return words(
    `This step is done in rounds, and this is round ${round}. Once you report \`completed\`, the engine looks at ${condition}, where \`result\` is your summary and \`data\` is your report's data. If that holds, the workflow goes on. If not, another round begins.\n\nSo a round that leaves work for the next is \`completed\` too: say truthfully how far the work is. The next round is shown only this round's report, and later steps only that of the last round. Let your summary cover all rounds so far, and what is left.`,
    `本步骤分轮进行，现在是第 ${round} 轮。你报告 \`completed\` 之后，引擎会判断 ${condition}（其中 \`result\` 是你的 summary，\`data\` 是报告里的 data）：成立则工作流继续，否则再来一轮。\n\n因此，即使还有工作留给下一轮，本轮也报 \`completed\`，并如实说明进展。下一轮只能看到本轮的报告，后续步骤只能看到最后一轮的报告，所以 summary 要涵盖至今各轮的工作和剩余事项。`,
  );
}

function outerRoundWords(id: string, round: string, condition: string): Localized {
  return words(
    `This step is part of "${id}", whose steps are done in rounds, and this is round ${round}. Once they have all ended, the engine looks at ${condition}, where \`result\` and \`data\` are those of "${id}" as a whole. If that does not hold, they are all done again, and the files stay as they are. The steps after "${id}" see only the results of the last round.`,
    `本步骤属于「${id}」，其中的步骤分轮进行，现在是第 ${round} 轮。它们全部结束后，引擎会判断 ${condition}（其中 \`result\` 和 \`data\` 指「${id}」整体的结果）：不成立则全部再做一轮，文件保持原样。「${id}」之后的步骤只能看到最后一轮的结果。`,
  );
}

function roundWords(run: Run, node: StepNode, loop: StepNode): string[] {
  const until = untilOf(loop);
  if (!until) return [];
  const [now, max] = [roundOf(loop), lastRoundOf(loop, until)];
  const [round, condition] = [words(`${now} of at most ${max}`, `${now}/${max}`)[run.language], shown(until.condition)];
  const text = loop === node ? ownRoundWords(round, condition) : outerRoundWords(oneLine(loop.id), round, condition);
  return [text[run.language]];
}

function lastRoundEntry(context: RunContext, node: StepNode, loop: StepNode): BriefEntry[] {
  const { rounds } = loop.progress;
  if (!rounds) return [];
  const [before, id] = [rounds.current - 1, oneLine(loop.id)];
  const title =
    loop === node
      ? words(`### The result of round ${before}`, `### 第 ${before} 轮的结果`)
      : words(`### The result of round ${before} of ${id}`, `### ${id} 第 ${before} 轮的结果`);
  return [{ parts: [title[context.run.language], ...resultWithData(context, rounds.last)] }];
}

/** `lead` is empty if the step is in no loop. */
export function roundSections(context: RunContext, node: StepNode): { lead: string; last: BriefSection } {
  const [{ run }, loops] = [context, loopsAround(node)];
  const lines = loops.flatMap((loop) => roundWords(run, node, loop));
  return {
    lead: lines.length > 0 ? [words("## Rounds", "## 轮次")[run.language], ...lines].join("\n\n") : "",
    last: { entries: loops.flatMap((loop) => lastRoundEntry(context, node, loop)), shortestExcerpt: 2000 },
  };
}

/** Empty if the step has no `finish_when`, or that does not apply to this attempt. */
export function earlyEndWords(run: Run, node: StepNode): Localized {
  const condition = finishWhenOf(node);
  if (!condition || !mayEndEarly(run, node)) return words("", "");
  return words(
    ` If ${shown(condition)} then holds, the workflow ends early, and its remaining steps are skipped.`,
    `届时若 ${shown(condition)} 成立，工作流将提前结束，其余步骤会被跳过。`,
  );
}
