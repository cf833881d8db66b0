// A worker's copy of a run: all that the step code reads, in the same files as for a local run.
import { rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import { fromState } from "../../../core/run-state.ts";
import { systemCode } from "../../../messages/error.ts";
import type { Localized } from "../../../messages/words.ts";
import { refuseNewerFormat } from "../../../store/format.ts";
import type { JournalEntry } from "../../../store/journal.ts";
import { copyEntries } from "../../../store/mirror.ts";
import { runFolder } from "../../../store/paths.ts";
import { RunStore } from "../../../store/store.ts";
import { Mutex } from "../../../workspace/mutex.ts";
import type { BlobStore } from "../blob-store.ts";
import type { TemporalConnection } from "../connection.ts";
import type { BlobRefs, LogCursor, LogPage, RunLocator } from "../protocol.ts";
import { batchesOf, bytesToSend, namesIn, receiveFile, SCRATCH } from "../run-files.ts";

/** Syncs `run.dir` between workers. If two steps write the same file, the step that ends later wins. */
class RunDirSync {
  readonly #path: string;
  readonly #blobs: BlobStore;
  /** Each file's ref in the replication log. */
  readonly #replicated = new Map<string, string | null>();
  /** Each file's ref and version (size and modification time) when this worker last sent or received it. */
  readonly #local = new Map<string, { ref: string | null; version: string | undefined }>();

  constructor(path: string, blobs: BlobStore) {
    this.#path = path;
    this.#blobs = blobs;
  }

  /** Does not overwrite a file that a step on this worker has changed. That file is sent when the step ends. */
  async receive(name: string, ref: string | null): Promise<void> {
    this.#replicated.set(name, ref);
    const known = this.#local.get(name);
    if (known?.ref === ref || known?.version !== this.#versionOf(name)) return;
    await receiveFile(this.#path, this.#blobs, name, ref);
    this.#local.set(name, { ref, version: this.#versionOf(name) });
  }

  /** Uploads changed files. Returns all refs that the replication log lacks, including other steps' uploads. */
  async send(): Promise<BlobRefs> {
    const names = new Set([...namesIn(this.#path, SCRATCH), ...this.#local.keys()]);
    const changed = [...names]
      .map((name) => ({ name, version: this.#versionOf(name) }))
      .filter(({ name, version }) => version !== this.#local.get(name)?.version);
    const refs = await this.#blobs.putNamed(
      new Map(changed.flatMap(({ name, version }) => (version ? this.#read(name) : []))),
    );
    for (const { name, version } of changed) this.#local.set(name, { ref: refs?.[name] ?? null, version });
    const unshared = [...this.#local].filter(([name, { ref }]) => ref !== (this.#replicated.get(name) ?? null));
    return Object.fromEntries(unshared.map(([name, { ref }]) => [name, ref]));
  }

  /** Returns no entry if a running step has just deleted the file. */
  #read(name: string): [string, Buffer][] {
    try {
      return [[name, bytesToSend(this.#path, name)]];
    } catch (error) {
      if (systemCode(error) !== "ENOENT") throw error;
      return [];
    }
  }

  #versionOf(name: string): string | undefined {
    try {
      const stats = statSync(join(runFolder(this.#path), name));
      if (stats.isDirectory()) return name.endsWith("/") ? "folder" : undefined;
      return `${stats.size} ${stats.mtimeMs}`;
    } catch {
      return undefined;
    }
  }
}

export class RunReplica {
  readonly locator: RunLocator;
  readonly blobs: BlobStore;
  /** The folder that holds this copy's files, and nothing else. */
  readonly folder: string;
  readonly cursor: LogCursor;
  readonly #connection: TemporalConnection;
  readonly #warn: (message: Localized) => void;
  readonly #mutex = new Mutex();
  #opened: { store: RunStore; scratch: RunDirSync } | undefined;

  constructor(
    connection: TemporalConnection,
    locator: RunLocator,
    chain: string,
    folder: string,
    warn: (message: Localized) => void,
  ) {
    this.locator = locator;
    this.blobs = connection.blobStoreOf(locator);
    this.folder = folder;
    this.cursor = { chain, position: 0 };
    this.#connection = connection;
    this.#warn = warn;
  }

  /** Throws until the first page of the replication log has been applied. */
  get store(): RunStore {
    if (!this.#opened) throw new Error("the run has not arrived on this worker");
    return this.#opened.store;
  }

  /** Applies `first` and the pages after it. False if the run has since been resumed in a new workflow. */
  async catchUp(first?: LogPage): Promise<boolean> {
    for (let page = first; ; page = undefined) {
      page ??= await this.#connection.readLog(this.locator.workflowId, { cursor: this.cursor, withRecords: false });
      if (page.chain !== this.cursor.chain) return false;
      await this.#applyPage(page);
      if (!page.more) return true;
    }
  }

  sendScratch(): Promise<BlobRefs> {
    return this.#mutex.runExclusive(async () => (await this.#opened?.scratch.send()) ?? {});
  }

  remove(): void {
    this.#opened?.store.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  #applyPage(page: LogPage): Promise<void> {
    return this.#mutex.runExclusive(async () => {
      for await (const { files, entries, end } of batchesOf(page, this.blobs, this.cursor.position, false)) {
        this.#opened ??= this.#createStore(entries[0]);
        const { store, scratch } = this.#opened;
        for (const [name, ref] of files) {
          if (name.startsWith(SCRATCH)) await scratch.receive(name, ref);
          else await receiveFile(store.path, this.blobs, name, ref);
        }
        copyEntries(store, entries);
        this.cursor.position = end;
      }
    });
  }

  #createStore(base: JournalEntry | undefined): { store: RunStore; scratch: RunDirSync } {
    if (!base || !("state" in base)) throw new Error("the replication log does not start with the run's state");
    refuseNewerFormat(base.format, base.state.id);
    const path = join(this.folder, `${basename(base.state.id)}.json`);
    const store = RunStore.create(path, fromState(base.state), this.#warn);
    return { store, scratch: new RunDirSync(path, this.blobs) };
  }
}
