// One frame of the live view: the run, as many of its steps as fit, and a progress bar.

import { displayStatusOf, subjectOf } from "../core/display-status.ts";
import { allNodes, isDone, lineage } from "../core/nodes.ts";
import type { StepNode } from "../core/run.ts";
import { progressOf } from "../core/status.ts";
import { STATE_WORDS } from "../messages/states.ts";
import { oneLine } from "../messages/text.ts";
import { duration } from "../messages/time.ts";
import { words } from "../messages/words.ts";
import { isAbandoned } from "../views/run.ts";
import { STATE_STYLES, stateSign, stateWord, usageSpans } from "./looks.ts";
import { dotted, type Line, span, widthOfLine } from "./paint.ts";
import { activityOf, cellsOf, detailOf, FIGURES, type Moment } from "./step-row.ts";
import { table } from "./table.ts";

/** The title and the bar, each with a blank line. */
const FIXED_ROWS = 4;
const MAX_ROWS = 24;
/** Of a run that does not fit, this many steps are shown beside those that matter now. */
const NEIGHBOURS = 6;
const NARROWEST_DETAIL = 10;

/** Those that have stopped or ask, those at work, their parents, and the nearest to where the run stands. */
function mostTelling({ run }: Moment, nodes: StepNode[], room: number): StepNode[] {
  const { stopped, asking, busy } = run.tally;
  const pressing = [...stopped, ...asking, ...busy].slice(0, room);
  const chosen = new Set([...new Set([...pressing, ...pressing.flatMap(lineage)])].slice(0, room));
  const count = Math.min(room, Math.max(chosen.size, NEIGHBOURS) + NEIGHBOURS);
  const front = nodes.findIndex((node) => !isDone(node) && !node.children);
  const middle = front < 0 ? nodes.length : front;
  for (let distance = 0; chosen.size < count && distance <= nodes.length; distance += 1)
    for (const node of [nodes[middle + distance], nodes[middle - distance]])
      if (node && chosen.size < count) chosen.add(node);
  return nodes.filter((node) => chosen.has(node));
}

function others({ stateOf, language }: Moment, nodes: StepNode[], shown: Set<StepNode>): Line {
  const counts = new Map<string, number>();
  for (const node of nodes) {
    if (shown.has(node) || node.children?.nodes.length) continue;
    const word = STATE_WORDS[stateOf(node)][language];
    counts.set(word, (counts.get(word) ?? 0) + 1);
  }
  const parts = [...counts].map(([word, count]) => `${count} ${word}`);
  return [span(words(`  … and ${parts.join(", ")}`, `  … 另有 ${parts.join("，")}`)[language], "dim")];
}

function stepRows(moment: Moment, room: number, spinner: string | undefined): Line[] {
  const { run, columns } = moment;
  const nodes = allNodes(run);
  const shown = nodes.length <= room ? nodes : mostTelling(moment, nodes, Math.max(1, room - 1));
  // Where there is room, what a running step does gets a line of its own.
  const isRoomy = nodes.length + run.tally.busy.size <= room;
  const cells = shown.map((node) => cellsOf(moment, node));
  const rows = table(cells, FIGURES).flatMap((cells, at) => {
    const node = shown[at] as StepNode;
    const state = moment.stateOf(node);
    const spins = node.progress.phase === "running" && state !== "interrupted";
    const row = [stateSign(state, spins ? spinner : undefined), ...cells];
    const activity = activityOf(moment, node);
    if (activity && isRoomy) return [row, [span(`  └ ${activity}`, "dim")]];
    const detail = activity || detailOf(moment, node);
    const fits = detail && columns - widthOfLine(row) - 3 >= Math.min(NARROWEST_DETAIL, detail.length * 2);
    return [fits ? [...row, span(`  ${detail}`, "dim")] : row];
  });
  return shown.length < nodes.length ? [...rows, others(moment, nodes, new Set(shown))] : rows;
}

function progressBar({ run, language, columns }: Moment, workedMs: number): Line {
  const { completed, total } = progressOf(run);
  // A run that Claude Code or a script drives has no owner between steps. It counts as active, or `idle` would flicker.
  const state = displayStatusOf(run, !isAbandoned(run));
  const { style } = STATE_STYLES[state];
  const width = Math.max(4, Math.min(24, columns - (run.tokens ? 70 : 56)));
  const filled = Math.floor((width * completed) / total);
  const facts = dotted([
    span(`${completed}/${total}`),
    state === "running" ? undefined : stateWord(state, language),
    span(duration(workedMs)),
    ...usageSpans(run, language),
  ]);
  return [span("━".repeat(filled), style), span("─".repeat(width - filled), "dim"), span("  "), ...facts];
}

export function board(moment: Moment, rows: number, workedMs: number, spinner?: string): Line[] {
  const { run } = moment;
  const subject = oneLine(subjectOf(run.inputs, run.workflow.description));
  const title = [span(oneLine(run.template), "bold"), span(`  ${subject}`, "dim")];
  const steps = stepRows(moment, Math.min(MAX_ROWS, rows - FIXED_ROWS), spinner);
  return [title, [], ...steps, [], progressBar(moment, workedMs)].slice(-Math.max(1, rows));
}
