// The results of the steps that a step depends on.

import { basename } from "node:path";
import { EMPTY_RESULT, type StepResult } from "../core/attempt-result.ts";
import { latestResultOf } from "../core/conclusions.ts";
import { reachable } from "../core/dependency-graph.ts";
import { heldNodes, isHeld } from "../core/merges.ts";
import type { Run, StepGroup, StepNode } from "../core/run.ts";
import { inFileOrder, isInstance, isUnfinished, kindOf, lastChildren, lineage } from "../core/step-tree-queries.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import { wholeResult } from "../store/large-result-files.ts";
import { runFolder } from "../store/paths.ts";
import type { RunContext } from "../store/run-context.ts";
import type { BriefEntry, BriefSection } from "./budget.ts";
import { excerptOf, excerptOfResult } from "./excerpt.ts";
import { itemOf } from "./step-scope.ts";
import { fateOf } from "./unfinished-work.ts";
import { numberOfAnswer, USER_WORDS_TITLE } from "./user-words.ts";

/** The first steps of a nested workflow, and the instances of a `for_each`, have their parent's dependencies. */
const dependentOf = (node: StepNode): StepNode | undefined =>
  lineage(node).find((each) => each.dependencies.length > 0);

const dependenciesOf = (node: StepNode): StepNode[] => dependentOf(node)?.dependencies ?? [];

/** A nested workflow that has failed has a result of its own, with the errors of its steps. */
const standsForChildren = (node: StepNode): boolean =>
  node.children !== undefined &&
  node.progress.phase !== "skipped" &&
  !(isUnfinished(node) && kindOf(node) === "workflow");

/** A parent's result is that of its last children. An approval, skipped or not, passes on what it was to approve. */
function sourcesOf(node: StepNode): StepNode[] {
  const passedOn = (each: StepNode): StepNode[] => [
    ...(standsForChildren(each) ? lastChildren(each) : []),
    ...(each.step.kind === "approval" ? dependenciesOf(each) : []),
  ];
  return inFileOrder([...reachable(dependenciesOf(node), passedOn)].filter((each) => !standsForChildren(each)));
}

const whatIsLeftBy = ({ step }: StepNode): Localized =>
  step.isolate
    ? words("Nothing that it changed was kept.", "它的改动没有保留。")
    : words("What it changed may still be there.", "它改动过的内容可能还在。");

function skipRemark(node: StepNode): Localized {
  const { step, progress } = node;
  if (step.kind === "approval") return words("(skipped: nobody approved this)", "（已跳过：无人批准）");
  if (progress.startedAt === undefined) return words("(skipped)", "（已跳过）");
  const changes = whatIsLeftBy(node);
  return words(
    `(skipped) It began but did not complete, so count none of its checks as passed. ${changes.en}`,
    `（已跳过）该步骤开始过但没有完成，它的各项检查都不能算通过；${changes.zh}`,
  );
}

/** An approval's comment or choice is among the user's words, except in a run from before those were kept. */
function approvalParts(context: RunContext, node: StepNode): BriefEntry["parts"] {
  const { run } = context;
  const { last, result = EMPTY_RESULT } = node.progress;
  const number = numberOfAnswer(run, node.id, last?.serial);
  if (number === 0)
    return [words("The user approved.", "用户已批准。")[run.language], excerptOfResult(context, result)];
  const remark = words(
    `The user approved, with answer ${number} under "${USER_WORDS_TITLE.en}".`,
    `用户已批准，答复见「${USER_WORDS_TITLE.zh}」第 ${number} 条。`,
  );
  return [remark[run.language]];
}

const HELD = words(
  "(Its work is held apart, and is not in the files.)",
  "（它的改动另行保存，尚未合并，不在当前文件中。）",
);

export function resultWithData(context: RunContext, result: StepResult): BriefEntry["parts"] {
  const data = wholeResult(context.path, result).data ?? null;
  return [
    excerptOfResult(context, result),
    ...(data === null ? [] : [excerptOf(context, `data: ${JSON.stringify(data)}`)]),
  ];
}

/** A cancelled step's result is only the reason for the cancel. */
function unfinishedParts(context: RunContext, node: StepNode): BriefEntry["parts"] {
  const { en, zh } = fateOf(node);
  const said = node.progress.stop?.cause === "cancelled" ? undefined : latestResultOf(node);
  const left = node.progress.continued && node.step.kind !== "approval" ? whatIsLeftBy(node) : undefined;
  const remark = words(`(This step ${en}.)${left ? ` ${left.en}` : ""}`, `（该步骤${zh}。）${left?.zh ?? ""}`)[
    context.run.language
  ];
  return said?.text ? [remark, excerptOfResult(context, said)] : [remark];
}

function resultParts(context: RunContext, node: StepNode): BriefEntry["parts"] {
  const { phase, result = EMPTY_RESULT } = node.progress;
  if (phase === "skipped") return [skipRemark(node)[context.run.language]];
  if (isUnfinished(node)) return unfinishedParts(context, node);
  if (node.step.kind === "approval") return approvalParts(context, node);
  const held = lineage(node).some(isHeld) ? [HELD[context.run.language]] : [];
  // Only an agent's data is shown, since a command's data would repeat its output.
  return [
    ...held,
    ...(node.step.kind === "agent" ? resultWithData(context, result) : [excerptOfResult(context, result)]),
  ];
}

/** The file of a large result that needs no remark beside it. */
const fileOf = (node: StepNode): string | undefined =>
  node.progress.phase === "completed" && node.step.kind !== "approval" && !lineage(node).some(isHeld)
    ? node.progress.result?.file
    : undefined;

/** A thousand instances of one dependency must not crowd out the other dependencies. */
const rankOf = (node: StepNode): number => lineage(node).find(isInstance)?.position ?? 0;

function titleOf(node: StepNode): string {
  const item = itemOf(node);
  return `### ${oneLine(node.id)}${item === undefined ? "" : ` (${oneLine(JSON.stringify(item), 120)})`}`;
}

/** One entry that names the files of these results. It has the last rank, so only the file of what is left out has it. */
function pathsEntry({ path, run }: RunContext, sources: { source: StepNode; file?: string }[]): BriefEntry {
  const folder = runFolder(path);
  const [text, data] = [
    words("Text: ", "全文：")[run.language],
    words("Data, if any: ", "data（如有）：")[run.language],
  ];
  const lines = sources.map(({ source, file = "" }) => {
    const named = `${folder}/${basename(file)}`;
    return `${titleOf(source)}\n${text}${named}${source.step.kind === "agent" ? `\n${data}${named}.json` : ""}`;
  });
  return { parts: [lines.join("\n\n")], rank: Number.MAX_SAFE_INTEGER, count: lines.length };
}

/** No brief has room for more than 64 results of 500 characters. So the files of later results are not even read. */
const [MAX_LONG_RESULTS, LONG] = [64, 500];

function sectionOf(context: RunContext, node: StepNode): BriefSection {
  const sources = sourcesOf(node).map((source) => ({ source, rank: rankOf(source), file: fileOf(source) }));
  const long = sources.filter(({ source, file }) => file || (source.progress.result?.text.length ?? 0) >= LONG);
  const unread = new Set(
    long
      .sort((a, b) => a.rank - b.rank)
      .slice(MAX_LONG_RESULTS)
      .filter(({ file }) => file),
  );
  const entries = sources
    .filter((each) => !unread.has(each))
    .map(({ source, rank }): BriefEntry => ({ parts: [titleOf(source), ...resultParts(context, source)], rank }));
  if (unread.size > 0) entries.push(pathsEntry(context, [...unread]));
  return { entries, shortestExcerpt: 600 };
}

/** The section that the instances of a `for_each` share, and the state of its dependencies when it was made. */
const sharedSections = new WeakMap<StepGroup, { state: string; section: BriefSection }>();

export function earlierResultsSection(context: RunContext, node: StepNode): BriefSection {
  const dependent = dependentOf(node);
  const instances = dependent && kindOf(dependent) === "each" ? dependent.children : undefined;
  if (!instances) return sectionOf(context, node);
  const ends = dependenciesOf(node).map(({ progress }) => [progress.phase, progress.last?.serial]);
  const state = JSON.stringify([ends, heldNodes(context.run).length]);
  const known = sharedSections.get(instances);
  const section = known?.state === state ? known.section : sectionOf(context, node);
  sharedSections.set(instances, { state, section });
  return section;
}

export const earlierResultsLead = (run: Run, { entries }: BriefSection): string =>
  entries.length > 0 ? words("## Results of earlier steps", "## 前序步骤的结果")[run.language] : "";
