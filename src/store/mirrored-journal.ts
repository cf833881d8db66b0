// The local journal of a run that lives on Temporal. Its entries were decided there, and are only copied here.
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { toState } from "../core/run-state-conversion.ts";
import { ensureRunFolder } from "./create-run-folders.ts";
import { baseLine, eventsLine, type JournalEntry, JournalWriter, readBytes, readLines } from "./journal.ts";
import { FileLock } from "./lock.ts";
import { journalFile } from "./paths.ts";
import type { RunStore } from "./store.ts";

const lineOf = (entry: JournalEntry): string =>
  "state" in entry ? baseLine(entry.state) : eventsLine(entry.seq, entry.at, entry.events);

/** Whether the run has a journal that is not empty. A run file that was copied here without its folder has none. */
export const hasJournal = (path: string): boolean =>
  existsSync(journalFile(path)) && statSync(journalFile(path)).size > 0;

/** The offset at which the journal's last complete line ends. */
function endOfCompleteLines(file: string, size: number): number {
  const endsInNewline = readBytes(file, Math.max(0, size - 1), 1)?.toString() === "\n";
  return endsInNewline ? size : (readLines(file).at(-1)?.end ?? 0);
}

/** Appends those of the entries that the journal lacks. Several processes may mirror one run at once. */
export function copyEntries(store: RunStore, entries: JournalEntry[]): void {
  if (entries.length === 0) return;
  const lock = new FileLock(join(ensureRunFolder(store.path), "lock"));
  const journal = new JournalWriter(journalFile(store.path));
  try {
    lock.withLock(() => {
      const end = endOfCompleteLines(journalFile(store.path), journal.size() ?? 0);
      if (end > 0) store.refresh();
      const lastSeq = end > 0 ? store.run.seq : -1;
      const lines = entries.filter(({ seq }) => seq > lastSeq).map(lineOf);
      if (end > 0 && lines.length > 0 && store.needsBase) lines.unshift(baseLine(toState(store.run)));
      journal.truncate(end);
      if (lines.length > 0) journal.append(lines, end, false);
    });
  } finally {
    journal.close();
    lock.close();
  }
  store.refresh();
}
