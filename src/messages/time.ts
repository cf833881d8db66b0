/** Local time without a zone, as `engine.py` writes it: `2026-01-31T09:05:00.123`. */
export function localTime(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, -1);
}

/** Local time to the minute: `2026-01-31 09:05`. */
export const localMinute = (at: number): string => localTime(at).slice(0, 16).replace("T", " ");

/** Local time without the date: `09:05:00`. */
export const timeOfDay = (at: number): string => localTime(at).slice(11, 19);

/** Formats a duration: `0.4s`, `12s`, `3m05s`, `2h10m`. */
export function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const pair = (count: number, units: string): string =>
    `${Math.floor(count / 60)}${units[0]}${String(count % 60).padStart(2, "0")}${units[1]}`;
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  return seconds < 3600 ? pair(seconds, "ms") : pair(Math.floor(seconds / 60), "hm");
}
