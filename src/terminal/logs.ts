// The logs of a run's attempts, in bounded memory.
import { nodeOfAttempt } from "../core/nodes.ts";
import { oneLine, printableJson } from "../messages/text.ts";
import { catchUpLater } from "../runs/follow.ts";
import { readHistory } from "../store/history.ts";
import { logFile } from "../store/paths.ts";
import type { RunStore } from "../store/store.ts";
import { hasDriver, hasStopped } from "../views/run.ts";
import { LogReader } from "./log-reader.ts";

export interface LogChunk {
  step: string;
  serial: number;
  text: string;
}

/** Yields the logs, one attempt after another. With `follow`, it goes on until the run ends, pauses or has no driver. */
export async function* logChunks(
  store: RunStore,
  chosen: (id: string) => boolean,
  follow: boolean,
): AsyncGenerator<LogChunk> {
  const open = new Map<number, { step: string; reader: LogReader }>();
  for (let seen = 0; ; await catchUpLater(store)) {
    const { path, run } = store;
    // This is decided before the logs are read, so that their last lines are not missed.
    const isLast = !follow || hasStopped(run) || !hasDriver(run);
    for (const { serial, step } of run.serial > seen ? readHistory(path) : []) {
      if (serial > seen && serial <= run.serial && chosen(step))
        open.set(serial, { step, reader: new LogReader(logFile(path, serial)) });
    }
    seen = run.serial;
    for (const [serial, { step, reader }] of open) {
      if (!nodeOfAttempt(run, serial)) open.delete(serial);
      for (const text of reader.read()) yield { step, serial, text };
    }
    if (isLast) return;
  }
}

export const asJsonLine = (chunk: LogChunk): string => `${printableJson(chunk)}\n`;

/** Gives a formatter that puts a heading before a chunk whenever the attempt changes. */
export function underHeadings(): (chunk: LogChunk) => string {
  let before: LogChunk | undefined;
  return (chunk) => {
    const { step, serial, text } = chunk;
    const gap = before ? (before.text.endsWith("\n") ? "\n" : "\n\n") : "";
    const heading = before?.serial === serial ? "" : `${gap}── ${oneLine(step)} #${serial} ──\n`;
    before = chunk;
    return heading + text;
  };
}
