// A worker's copy of a run: all that the step code reads, in the same files as for a local run.
import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { fromState } from "../../../core/state.ts";
import type { Localized } from "../../../messages/words.ts";
import { refuseNewerFormat } from "../../../store/format.ts";
import { copyEntries } from "../../../store/mirror.ts";
import { RunStore } from "../../../store/store.ts";
import { Mutex } from "../../../workspace/mutex.ts";
import type { BlobStore } from "../blob-store.ts";
import type { TemporalConnection } from "../connection.ts";
import type { BlobRefs, LogCursor, LogItem, LogPage, RunLocator } from "../protocol.ts";
import { batchesOf, receiveFile, SCRATCH } from "../run-files.ts";
import { RunDirSync } from "./scratch.ts";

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

  /**
   * Applies `first` and fetches the pages after it. Returns false if the run has since been resumed in a new workflow.
   */
  async catchUp(first?: LogPage): Promise<boolean> {
    for (let page = first; ; page = undefined) {
      page ??= await this.#connection.readLog(this.locator.workflowId, { cursor: this.cursor, withRecords: false });
      if (page.chain !== this.cursor.chain) return false;
      await this.#applyPage(page);
      if (!page.more) return true;
    }
  }

  sendScratch(): Promise<BlobRefs> {
    return this.#mutex.take(async () => (await this.#opened?.scratch.send()) ?? {});
  }

  remove(): void {
    this.#opened?.store.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  #applyPage(page: LogPage): Promise<void> {
    return this.#mutex.take(async () => {
      for await (const [items, position] of batchesOf(page, this.blobs, this.cursor.position)) {
        this.#opened ??= this.#open(items);
        const { store, scratch } = this.#opened;
        for (const [name, ref] of items.flatMap(({ files }) => Object.entries(files ?? {})))
          await (name.startsWith(SCRATCH)
            ? scratch.receive(name, ref)
            : receiveFile(store.path, this.blobs, name, ref));
        copyEntries(
          store,
          items.flatMap(({ entry }) => entry ?? []),
        );
        this.cursor.position = position;
      }
    });
  }

  #open([first]: LogItem[]): { store: RunStore; scratch: RunDirSync } {
    const base = first?.entry;
    if (!base || !("state" in base)) throw new Error("the replication log does not start with the run's state");
    refuseNewerFormat(base.format, base.state.id);
    const path = join(this.folder, `${basename(base.state.id)}.json`);
    return {
      store: RunStore.create(path, fromState(base.state), this.#warn),
      scratch: new RunDirSync(path, this.blobs),
    };
  }
}
