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
import { receiveFile, SCRATCH, stretchesOf } from "../run-files.ts";
import { Scratch } from "./scratch.ts";

export class Replica {
  readonly locator: RunLocator;
  readonly depot: BlobStore;
  /** It holds the run's files, and nothing else. */
  readonly folder: string;
  readonly cursor: LogCursor;
  readonly #link: TemporalConnection;
  readonly #warn: (message: Localized) => void;
  readonly #lane = new Mutex();
  #opened: { store: RunStore; scratch: Scratch } | undefined;

  constructor(
    link: TemporalConnection,
    locator: RunLocator,
    chain: string,
    folder: string,
    warn: (message: Localized) => void,
  ) {
    this.locator = locator;
    this.depot = link.depotOf(locator);
    this.folder = folder;
    this.cursor = { chain, position: 0 };
    this.#link = link;
    this.#warn = warn;
  }

  /** There is one once a page has been taken. */
  get store(): RunStore {
    if (!this.#opened) throw new Error("the run has not arrived on this worker");
    return this.#opened.store;
  }

  /** Takes the page, and asks for those that follow it. False if the run has gone on in another chain. */
  async catchUp(first?: LogPage): Promise<boolean> {
    for (let page = first; ; page = undefined) {
      page ??= await this.#link.feed(this.locator.workflowId, { cursor: this.cursor, withRecords: false });
      if (page.chain !== this.cursor.chain) return false;
      await this.#take(page);
      if (!page.more) return true;
    }
  }

  sendScratch(): Promise<BlobRefs> {
    return this.#lane.take(async () => (await this.#opened?.scratch.send()) ?? {});
  }

  remove(): void {
    this.#opened?.store.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  #take(page: LogPage): Promise<void> {
    return this.#lane.take(async () => {
      for await (const [items, position] of stretchesOf(page, this.depot, this.cursor.position)) {
        this.#opened ??= this.#open(items);
        const { store, scratch } = this.#opened;
        for (const [name, ref] of items.flatMap(({ files }) => Object.entries(files ?? {})))
          await (name.startsWith(SCRATCH)
            ? scratch.receive(name, ref)
            : receiveFile(store.path, this.depot, name, ref));
        copyEntries(
          store,
          items.flatMap(({ entry }) => entry ?? []),
        );
        this.cursor.position = position;
      }
    });
  }

  #open([first]: LogItem[]): { store: RunStore; scratch: Scratch } {
    const base = first?.entry;
    if (!base || !("state" in base)) throw new Error("the feed does not start with the run's state");
    refuseNewerFormat(base.format, base.state.id);
    const path = join(this.folder, `${basename(base.state.id)}.json`);
    return { store: RunStore.create(path, fromState(base.state), this.#warn), scratch: new Scratch(path, this.depot) };
  }
}
