// The table of `wfe runs`.
import { displayStatusOf, NEEDING_USER, subjectOf } from "../core/display-status.ts";
import type { Language } from "../core/workflow.ts";
import { oneLine } from "../messages/text.ts";
import { words } from "../messages/words.ts";
import type { RunSummary } from "../store/listing.ts";
import { runName } from "../store/paths.ts";
import { lookOfRun } from "./looks.ts";
import { fitted, type Line, span, widthOfLine } from "./paint.ts";
import { cents, table } from "./table.ts";

const NARROWEST_SUBJECT = 8;

export const needsUser = (run: RunSummary): boolean => NEEDING_USER.includes(displayStatusOf(run));

function needOf(run: RunSummary, language: Language): string {
  if (run.reason) return run.reason;
  const [asking, step] = [run.approvals.join(", "), run.current_step];
  return asking
    ? words(`Waiting for approval of ${asking}`, `等待审批 ${asking}`)[language]
    : words(`Nothing drives it; it stands at ${step}`, `当前无人驱动，停在 ${step}`)[language];
}

/** A run that needs the user has a bold name, and a second line that says why. */
export function runList(runs: RunSummary[], language: Language, columns: number): Line[] {
  const rows = runs.map((run) => {
    const { word, style } = lookOfRun(run);
    return [
      span(oneLine(runName(run.path), 255), needsUser(run) ? "bold" : undefined),
      span(word[language], style),
      span(`${run.completed_steps}/${run.total_steps}`),
      span(run.cost_usd === null ? "$?" : run.cost_usd > 0 ? cents(run.cost_usd) : "", "dim"),
    ];
  });
  return table(rows, [2, 3]).flatMap((cells, at) => {
    const run = runs[at] as RunSummary;
    const { sign, style } = lookOfRun(run);
    const row = [span(`${sign} `, style), ...cells];
    const subject = oneLine(subjectOf(run.inputs, run.description), 100);
    const hasRoom = columns - widthOfLine(row) - 2 >= NARROWEST_SUBJECT;
    const first = hasRoom ? fitted([...row, span(`  ${subject}`, "dim")], columns) : row;
    return needsUser(run) ? [first, fitted([span(`  └ ${oneLine(needOf(run, language))}`, style)], columns)] : [first];
  });
}
