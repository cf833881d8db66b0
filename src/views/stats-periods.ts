// The stretch of time that statistics cover, and its division into periods of the local calendar.
import { oneLine } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { localTime } from "../messages/time.ts";
import { WfeError } from "../messages/wfe-error.ts";

export type PeriodUnit = "hour" | "day" | "week" | "month" | "year";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const UNIT_MS: Record<string, number> = { m: 60_000, h: HOUR_MS, d: DAY_MS, w: 7 * DAY_MS };

/** The moment that `7d` or `2026-01-31` stands for. A date begins at local midnight. */
export function parseSince(typed: string, now: number): number {
  const [, count, unit = ""] = /^(\d{1,5}(?:\.\d+)?) ?([mhdw])$/.exec(typed) ?? [];
  if (count) return Math.max(0, now - Math.round(Number(count) * (UNIT_MS[unit] ?? 0)));
  const midnight = /^\d{4}-\d\d-\d\d$/.test(typed) ? Date.parse(`${typed}T00:00`) : Number.NaN;
  // `Date.parse` takes February 30 for a day in March.
  if (!Number.isNaN(midnight) && localTime(midnight).startsWith(typed)) return Math.max(0, midnight);
  const shown = oneLine(typed, 60);
  throw new WfeError(
    "usage",
    words(`"${shown}" is neither a length of time nor a date.`, `「${shown}」既不是时长，也不是日期。`),
    words("Write it as 90m, 12h, 7d, 4w or 2026-01-31.", "请写成 90m、12h、7d、4w 或 2026-01-31 的形式。"),
  );
}

/** The start of the period that lies `offset` periods after the one that holds `date`. Weeks begin on Monday. */
function startOf(unit: PeriodUnit, date: Date, offset: number): number {
  const [year, month, day] = [date.getFullYear(), date.getMonth(), date.getDate()];
  switch (unit) {
    case "hour":
      return new Date(date).setMinutes(0, 0, 0) + offset * HOUR_MS;
    case "day":
      return new Date(year, month, day + offset).getTime();
    case "week":
      return new Date(year, month, day - ((date.getDay() + 6) % 7) + 7 * offset).getTime();
    case "month":
      return new Date(year, month + offset).getTime();
    case "year":
      return new Date(year + offset, 0).getTime();
  }
}

/** Each unit with the most days for which it still gives few enough periods for a chart. */
const MAX_DAYS: [PeriodUnit, number][] = [
  ["hour", 2],
  ["day", 62],
  ["week", 420],
  ["month", 1830],
];

export function periodsBetween(from: number, to: number): { unit: PeriodUnit; starts: number[] } {
  const [unit] = MAX_DAYS.find(([, days]) => to - from <= days * DAY_MS) ?? ["year" as const];
  const [first, starts] = [new Date(from), [] as number[]];
  while (startOf(unit, first, starts.length) <= to) starts.push(startOf(unit, first, starts.length));
  return { unit, starts };
}
