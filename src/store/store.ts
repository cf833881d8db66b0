import { existsSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Transition, transition } from "../core/decide.ts";
import type { RunEvent } from "../core/events.ts";
import type { Refusal, RunRequest } from "../core/requests.ts";
import type { Run } from "../core/run.ts";
import { toState } from "../core/state.ts";
import { isFinished, type NotifyEvent, statusOf } from "../core/status.ts";
import { shortHash } from "../files/hash.ts";
import { syncFolder, writeAtomically } from "../files/write.ts";
import { asWfeError, WfeError } from "../messages/error.ts";
import { type Localized, words } from "../messages/words.ts";
import { liveness } from "../process/identity.ts";
import { ensureRunFolder } from "./folder.ts";
import { type ByteRange, baseLine, eventsLine, holdsEntry, JournalWriter, readLines } from "./journal.ts";
import { Lock } from "./lock.ts";
import { journalFile, runFolder } from "./paths.ts";
import { type Loaded, loadRun, replay } from "./read.ts";
import { markReopened } from "./reopened.ts";
import { runFileText } from "./run-file.ts";

/** Decides one request within a change. Undefined means that it was accepted. */
export type Submit = (request: RunRequest) => Refusal | undefined;

/**
 * Is called with events once they are on disk. `own` is false for events that another process recorded.
 * `notify` is set only for this process's own changes, so that the user is notified once.
 */
export type RunEventListener = (events: RunEvent[], at: number, own: boolean, notify?: NotifyEvent) => void;

function notOursToChange({ id, authority }: Run): WfeError {
  return new WfeError(
    "mirror",
    words(
      `${id} runs on ${authority?.kind}; its files here only mirror it.`,
      `${id} 在 ${authority?.kind} 上运行，本地文件只是镜像。`,
    ),
    words("Use wfe resume, approve, reject or cancel.", "请使用 wfe resume、approve、reject 或 cancel。"),
  );
}

/** One run on disk. Every change takes the lock, catches up with the journal, appends, syncs, and then returns. */
export class RunStore {
  readonly path: string;
  readonly warn: (message: Localized) => void;
  /** A long-lived driver sets this, and calls `snapshot` now and then. */
  defersSnapshots = false;
  readonly #listeners = new Set<RunEventListener>();
  #loaded: Loaded;
  /** How the run in memory stands to the disk: `ahead` where the journal was lost, `spoilt` after a failed change. */
  #standing: "sound" | "ahead" | "spoilt" = "sound";
  /** It holds lines of other processes, which may have been killed between their write and their sync. */
  #needsSync = true;
  #files: { lock: Lock; journal: JournalWriter } | undefined;

  private constructor(path: string, loaded: Loaded, warn: (message: Localized) => void) {
    this.path = path;
    this.warn = warn;
    this.#loaded = loaded;
  }

  static open(path: string, warn: (message: Localized) => void): RunStore {
    return new RunStore(path, loadRun(path), warn);
  }

  /** `path` comes from `claimRunPath`. */
  static create(path: string, run: Run, warn: (message: Localized) => void): RunStore {
    const store = new RunStore(path, { run, tip: undefined }, warn);
    store.#open().lock.during(() => {
      store.#rebase();
      store.#writeSnapshot();
    });
    syncFolder(dirname(path));
    return store;
  }

  /** As of the last `refresh` or `change`, either of which may replace the object. */
  get run(): Run {
    return this.#loaded.run;
  }

  /** What was wrong with the run file when it was opened, if anything. */
  get warning(): Localized | undefined {
    return this.#loaded.warning;
  }

  /** Gives the function that stops the listening. */
  listen(listener: RunEventListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Catches up with what other processes have recorded. */
  refresh(): void {
    this.#catchUp(statSync(journalFile(this.path), { throwIfNoEntry: false })?.size ?? 0);
  }

  /** Runs `work`, which must not wait for anything, as one change. Without `sync` it survives a kill, but no power cut. */
  change<T>(work: (submit: Submit) => T, sync = true): T {
    const decisions: (Transition & { at: number })[] = [];
    const result = this.#locked((journal, size) => {
      const { run } = this;
      const [seq, wasFinished] = [run.seq, isFinished(statusOf(run))];
      const base = this.#loaded.tip ? undefined : baseLine(toState(run));
      const lines: string[] = [];
      const submit: Submit = (request) => {
        if (run.authority) throw notOursToChange(run);
        // Times in a run never go backwards, whatever the clock does: they tell the newer of two copies.
        const at = Math.max(Date.now(), run.updatedAt);
        const outcome = transition(run, request, { at, liveness });
        if ("refusal" in outcome) return outcome.refusal;
        if (outcome.events.length === 0) return undefined;
        lines.push(eventsLine(run.seq, at, outcome.events));
        decisions.push({ ...outcome, at });
        return undefined;
      };
      try {
        const result = work(submit);
        if (lines.length > 0) {
          if (wasFinished && !isFinished(statusOf(run))) markReopened(this.path);
          if (base) this.#rebase(base);
          this.#append(journal, lines, size, sync);
        } else if (sync && this.#needsSync) {
          // The answer to a repeated request is a promise too.
          journal.sync();
        }
        if (sync) this.#needsSync = false;
        if (!this.defersSnapshots) this.#tryToWriteSnapshot();
        return result;
      } catch (error) {
        if (run.seq !== seq) {
          this.#standing = "spoilt";
          this.#reload();
        }
        throw error;
      }
    });
    for (const { events, at, notify } of decisions) this.#announce(events, at, true, notify);
    return result;
  }

  /** Brings the run file up to date. */
  snapshot(): void {
    this.#locked(() => this.#tryToWriteSnapshot());
  }

  close(): void {
    this.#files?.lock.close();
    this.#files?.journal.close();
    this.#files = undefined;
  }

  #open(): { lock: Lock; journal: JournalWriter } {
    this.#files ??= {
      lock: new Lock(join(ensureRunFolder(this.path), "lock")),
      journal: new JournalWriter(journalFile(this.path)),
    };
    return this.#files;
  }

  #locked<T>(work: (journal: JournalWriter, size: number) => T): T {
    for (;;) {
      const { lock, journal } = this.#open();
      const done = lock.during(() => {
        const size = journal.size();
        if (size === undefined) return undefined;
        this.#catchUp(size);
        if (this.#standing === "ahead") {
          this.#rebase();
          return undefined;
        }
        return { result: work(journal, size) };
      });
      if (done) return done.result;
      // The journal was taken from under us. The run goes on without its history.
      this.close();
    }
  }

  #append(journal: JournalWriter, lines: string[], size: number, sync: boolean): void {
    const { end } = this.#loaded.tip as ByteRange;
    if (size > end) journal.truncate(end);
    Object.assign(this.#loaded, { tip: journal.append(lines, end, sync), isCurrent: false });
  }

  #catchUp(size: number): void {
    const tip = this.#standing === "sound" ? this.#loaded.tip : undefined;
    if (size === tip?.end) return;
    this.#needsSync = true;
    const file = journalFile(this.path);
    if (!tip || !holdsEntry(file, tip, this.run.seq, this.run.updatedAt)) {
      this.#reload();
      return;
    }
    for (const line of readLines(file, tip.end)) {
      this.#standing = "spoilt";
      const run = replay(this.path, this.run, [line]) as Run;
      Object.assign(this.#loaded, { run, tip: { start: line.start, end: line.end }, isCurrent: false });
      this.#standing = "sound";
      if (line.entry && "events" in line.entry) this.#announce(line.entry.events, line.entry.at, false);
    }
  }

  /** Where the journal has lost what we read in it, we may hold the only copy of that. */
  #reload(): void {
    const hasRead = this.#standing === "ahead" || (this.#standing === "sound" && this.#loaded.tip !== undefined);
    const loaded = hasRead && !existsSync(this.path) ? undefined : loadRun(this.path);
    const isBehind = loaded && (loaded.tip ? loaded.run.seq < this.run.seq : loaded.run.seq <= this.run.seq);
    if (!loaded || (hasRead && isBehind)) {
      this.#loaded.tip = undefined;
      this.#standing = "ahead";
    } else {
      this.#loaded = loaded;
      this.#standing = "sound";
    }
  }

  /** Starts the journal, or a new stretch of it, from a whole state. */
  #rebase(base = baseLine(toState(this.run))): void {
    const { journal } = this.#open();
    this.#keepForeignFile();
    const end = readLines(journalFile(this.path)).at(-1)?.end ?? 0;
    journal.truncate(end);
    Object.assign(this.#loaded, { tip: journal.append([base], end, true), isCurrent: false });
    this.#standing = "sound";
    syncFolder(runFolder(this.path));
    syncFolder(dirname(runFolder(this.path)));
  }

  #keepForeignFile(): void {
    const { foreign } = this.#loaded;
    if (!foreign?.length) return;
    const name = `original-${shortHash(foreign.toString("latin1"))}.json`;
    writeAtomically(join(runFolder(this.path), name), foreign, { sync: true });
    this.#loaded.foreign = undefined;
  }

  /** Needs no sync: the journal can rebuild it. */
  #writeSnapshot(): void {
    const { tip, isCurrent } = this.#loaded;
    if (!tip || isCurrent) return;
    this.#keepForeignFile();
    writeAtomically(this.path, runFileText(this.run, tip), { draft: join(runFolder(this.path), "snapshot.tmp") });
    this.#loaded.isCurrent = true;
  }

  #tryToWriteSnapshot(): void {
    try {
      this.#writeSnapshot();
    } catch (error) {
      const { what } = asWfeError(error);
      this.warn(
        words(
          `The change is safe in the journal, but the run file could not be rewritten: ${what.en}`,
          `改动已安全写入日志，但运行文件未能更新：${what.zh}`,
        ),
      );
    }
  }

  #announce(...args: Parameters<RunEventListener>): void {
    for (const listener of this.#listeners) listener(...args);
  }
}
