// Opens a run from its run file and its journal, or from whichever of them is sound. Writes nothing, takes no lock.
import { readFileSync } from "node:fs";
import { apply } from "../core/apply.ts";
import type { Run } from "../core/run.ts";
import { fromState } from "../core/state.ts";
import { systemCode, WfeError } from "../messages/error.ts";
import { type Words, words } from "../messages/words.ts";
import { isRecord, refuseNewerFormat } from "./format.ts";
import { holdsEntry, type Line, readLines, type Span } from "./journal.ts";
import { readLegacyRun } from "./legacy.ts";
import { journalFile, runName } from "./paths.ts";
import { readSnapshot } from "./run-file.ts";

export interface Loaded {
  run: Run;
  /** The journal's last sound line. Undefined where the journal does not lead to this state, and needs a new base. */
  tip: Span | undefined;
  /** The bytes of a run file that we did not write, to be kept before it is replaced. */
  foreign?: Buffer;
  warning?: Words;
}

type RunFile = { bytes?: Buffer } & ({ fault: string } | { run: Run; journal?: Span; edited?: boolean });

function readRunFile(path: string): RunFile {
  let bytes: Buffer | undefined;
  try {
    bytes = readFileSync(path);
    const source = bytes.toString("utf8").replace(/^\uFEFF/, "");
    const file: unknown = JSON.parse(source);
    if (!isRecord(file)) throw new Error("it holds no JSON object");
    refuseNewerFormat(file.format, path);
    if (file.format === undefined) return { bytes, run: readLegacyRun(file, source, runName(path)) };
    const { state, journal, edited } = readSnapshot(file);
    return { bytes, run: fromState(state), journal, edited };
  } catch (error) {
    if (error instanceof WfeError || (systemCode(error) ?? "ENOENT") !== "ENOENT") throw error;
    return { bytes, fault: bytes?.length === 0 ? "it is empty" : (error as Error).message };
  }
}

function damagedJournal(path: string, { start }: Line): WfeError {
  const file = journalFile(path);
  return new WfeError(
    "journal-damaged",
    words(`The journal ${file} is damaged at byte ${start}.`, `日志 ${file} 在第 ${start} 字节处损坏。`),
    words(
      "Restore it from a backup, or move it away: the run then goes on from its run file, which may be some steps behind.",
      "请从备份恢复；或将其移走，运行会从运行文件继续（可能落后几步）。",
    ),
  );
}

/** Advances a run by lines of its journal. A base among them replaces the run. */
export function replay(path: string, start: Run | undefined, lines: Line[]): Run | undefined {
  let run = start;
  for (const line of lines) {
    const { entry } = line;
    try {
      if (entry && "state" in entry) run = Object.assign(fromState(entry.state), { id: runName(path) });
      else if (entry && run) for (const event of entry.events) apply(run, event, entry.at);
    } catch {
      throw damagedJournal(path, line);
    }
    if (!entry || run?.seq !== entry.seq) throw damagedJournal(path, line);
  }
  return run;
}

const spanOf = ({ start, end }: Span): Span => ({ start, end });

function fromJournal(path: string): (Loaded & { tip: Span }) | undefined {
  const lines = readLines(journalFile(path));
  const base = lines.findLastIndex(({ entry }) => entry && "state" in entry);
  const run = replay(path, undefined, lines.slice(Math.max(0, base)));
  return run && { run, tip: spanOf(lines.at(-1) as Line) };
}

function unreadable(path: string, fault: string): WfeError {
  return new WfeError(
    "run-damaged",
    words(`${path} is not a readable run file: ${fault}.`, `${path} 不是可读的运行文件：${fault}。`),
    words(
      "It has no journal to rebuild it from. Restore it from git or a backup, or move it out of the folder.",
      "也没有可用于重建的日志。请从 git 或备份恢复，或将其移出该目录。",
    ),
  );
}

const rebuilt = (path: string): Words =>
  words(
    `${path} is damaged or was edited; the run was rebuilt from its journal. Change a run with wfe update or wfe resume.`,
    `${path} 已损坏或被手动修改，已根据日志重建。请用 wfe update 或 wfe resume 修改运行。`,
  );

const editsIgnored = (path: string): Words =>
  words(
    `${path} was edited, and only its "state" counts. Change a run with wfe update or wfe resume.`,
    `${path} 被手动修改过，仅其中的 "state" 有效。请用 wfe update 或 wfe resume 修改运行。`,
  );

function load(path: string): Loaded {
  const file = readRunFile(path);
  if ("fault" in file) {
    const journalled = fromJournal(path);
    if (!journalled) throw unreadable(path, file.fault);
    return { ...journalled, foreign: file.bytes, warning: rebuilt(path) };
  }
  const { run, journal, edited, bytes } = file;
  if (journal && !edited && holdsEntry(journalFile(path), journal, run.seq, run.updatedAt)) {
    const tail = readLines(journalFile(path), journal.end);
    return { run: replay(path, run, tail) as Run, tip: spanOf(tail.at(-1) ?? journal) };
  }
  // The two have parted: one was rolled back, or the run went on elsewhere and its file came here by git.
  const foreign = !journal || edited ? bytes : undefined;
  const own: Loaded = { run, tip: undefined, foreign, warning: edited ? editsIgnored(path) : undefined };
  let journalled: Loaded | undefined;
  try {
    journalled = fromJournal(path);
  } catch (error) {
    if (edited || (error as WfeError).code !== "journal-damaged") throw error;
  }
  if (!journalled || (!edited && run.updatedAt > journalled.run.updatedAt)) return own;
  return { ...journalled, foreign, warning: edited ? rebuilt(path) : undefined };
}

export function loadRun(path: string): Loaded {
  const loaded = load(path);
  // A run file may have been copied or renamed.
  loaded.run.id = runName(path);
  return loaded;
}

export const readRun = (path: string): Run => loadRun(path).run;
