// How the statistics page writes its figures and periods.
import { totalTokens } from "../../core/token-usage.ts";
import { dollars, shortCost, tokenCount } from "../../messages/cost.ts";
import type { FIGURE_WORDS } from "../../messages/stats.ts";
import { duration } from "../../messages/time.ts";
import type { RunFigures } from "../../views/stats.ts";
import type { PeriodUnit } from "../../views/stats-periods.ts";
import { count, formatted } from "./format.ts";
import { t } from "./preferences.ts";

export type StatsFigure = keyof typeof FIGURE_WORDS;

export function amountOf(figures: RunFigures, name: StatsFigure): number {
  if (name === "time") return figures.duration_ms;
  if (name === "tokens") return figures.tokens ? totalTokens(figures.tokens) : 0;
  return name === "cost" ? (figures.cost_usd ?? 0) : figures[name];
}

export function amountText(amount: number, name: StatsFigure): string {
  if (name === "time") return amount > 0 ? duration(amount) : "0";
  if (name === "tokens") return tokenCount({ input: amount, output: 0, cache_read: 0, cache_write: 0 });
  return name === "cost" ? dollars(amount) : count(amount);
}

/** Unlike `amountText`, this shows what is unknown as unknown. */
export function figureText(figures: RunFigures, name: StatsFigure): string {
  if (name === "tokens" && !figures.tokens) return "–";
  return (name === "cost" && shortCost(figures)) || amountText(amountOf(figures, name), name);
}

const DAY = { month: "short", day: "numeric" } as const;
const AXIS_FORMATS: Record<PeriodUnit, Intl.DateTimeFormatOptions> = {
  hour: { hour: "2-digit", minute: "2-digit" },
  day: DAY,
  week: DAY,
  month: { year: "numeric", month: "short" },
  year: { year: "numeric" },
};

/** `start` has no zone, so it reads here as on the server's clock. */
export const periodTick = (start: string, unit: PeriodUnit): string => formatted(Date.parse(start), AXIS_FORMATS[unit]);

export function periodName(start: string, unit: PeriodUnit): string {
  if (unit === "month" || unit === "year") return periodTick(start, unit);
  if (unit === "hour") return formatted(Date.parse(start), { ...DAY, ...AXIS_FORMATS.hour });
  const day = formatted(Date.parse(start), { dateStyle: "medium" });
  return unit === "week" ? t(`Week of ${day}`, `${day}起的一周`) : day;
}
