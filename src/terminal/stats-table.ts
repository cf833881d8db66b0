// The table of `wfe stats`.
import type { Language } from "../core/workflow.ts";
import { alignedDollars, shortCost, tokenCount } from "../messages/cost.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { FIGURE_WORDS, IN_ALL } from "../messages/stats.ts";
import { duration } from "../messages/time.ts";
import type { RunFigures, RunStats } from "../views/stats.ts";
import { type StyledLine, span, widthOfLine } from "./styled-text.ts";
import { table } from "./table.ts";

type FigureName = keyof typeof FIGURE_WORDS;

const ENDS: FigureName[] = ["runs", "completed", "failed", "cancelled", "unfinished"];
const EFFORT: FigureName[] = ["rejections", "time", "tokens", "cost"];

function cell(figures: RunFigures, name: FigureName): string {
  if (name === "time") return duration(figures.duration_ms);
  if (name === "tokens") return figures.tokens ? tokenCount(figures.tokens) : "–";
  if (name === "cost") return shortCost(figures, alignedDollars) || alignedDollars(0);
  return String(figures[name]);
}

/** A terminal that is too narrow for all the columns gets two tables. */
export function statsTable(stats: RunStats, language: Language, columns: number): StyledLine[] {
  const tableOf = (names: FigureName[]): StyledLine[] => {
    const heads = [words("Template", "模板"), ...names.map((name) => FIGURE_WORDS[name])];
    const row = (title: string, figures: RunFigures, style?: "bold"): StyledLine =>
      [title, ...names.map((name) => cell(figures, name))].map((text) => span(text, style));
    const rows = [
      heads.map((head) => span(head[language], "dim")),
      ...stats.templates.map((each) => row(oneLine(each.template, 40), each)),
      row(IN_ALL[language], stats, "bold"),
    ];
    return table(rows, [...heads.keys()].slice(1));
  };
  const whole = tableOf([...ENDS, ...EFFORT]);
  return whole.every((line) => widthOfLine(line) <= columns) ? whole : [...tableOf(ENDS), [], ...tableOf(EFFORT)];
}
