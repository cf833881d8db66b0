import { dollars } from "../../messages/cost.ts";
import { duration } from "../../messages/time.ts";
import { t } from "./preferences.ts";

const DAY_MS = 86_400_000;

const locale = (): string => t("en", "zh-CN");

export const px = (length: number): string => `${length}px`;

export const percent = (share: number): string => `${(100 * share).toFixed(3)}%`;

export const capitalised = (text: string): string => text.replace(/^./, (first) => first.toUpperCase());

export const count = (number: number): string => number.toLocaleString("en");

export const counted = (number: number, noun: string, zh: string): string =>
  t(`${count(number)} ${noun}${number === 1 ? "" : "s"}`, `${count(number)} ${zh}`);

/** An unknown cost never shows as 0. */
export const cost = (usd: number | null | undefined): string => (usd == null ? "–" : dollars(usd));

export function durationText(ms: number): string {
  if (ms < 2 * DAY_MS) return ms > 0 && ms < 95 ? `${Math.round(ms)}ms` : duration(Math.max(0, ms));
  return counted(Math.round(ms / DAY_MS), "day", "天");
}

export const bytes = (size: number): string =>
  size < 1e6 ? `${Math.ceil(size / 1e3)} KB` : `${(size / 1e6).toFixed(1)} MB`;

const formats = new Map<string, Intl.DateTimeFormat>();

export function formatted(at: number, options: Intl.DateTimeFormatOptions): string {
  const key = locale() + JSON.stringify(options);
  const format = formats.get(key) ?? new Intl.DateTimeFormat(locale(), { ...options, hourCycle: "h23" });
  formats.set(key, format);
  return format.format(at);
}

export const dateTimeText = (at: number): string => formatted(at, { dateStyle: "medium", timeStyle: "medium" });

export const timeText = (at: number): string => formatted(at, { timeStyle: "medium" });

export function ago(at: number, now: number): string {
  const minutes = Math.floor((now - at) / 60_000);
  const [hours, days] = [Math.floor(minutes / 60), Math.floor(minutes / 1440)];
  if (minutes < 1) return t("just now", "刚刚");
  if (hours < 1) return t(`${minutes} min ago`, `${minutes} 分钟前`);
  if (days < 1) return t(`${hours} h ago`, `${hours} 小时前`);
  return days < 7 ? t(`${counted(days, "day", "")} ago`, `${days} 天前`) : formatted(at, { dateStyle: "medium" });
}
