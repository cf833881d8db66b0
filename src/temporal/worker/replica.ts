// A worker's copy of a run: all that the step code reads, in the same files as for a local run.
import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { fromState } from "../../core/state.ts";
import type { Words } from "../../messages/words.ts";
import { refuseNewerFormat } from "../../store/format.ts";
import { copyEntries } from "../../store/mirror.ts";
import { RunStore } from "../../store/store.ts";
import { Lane } from "../../workspace/lane.ts";
import type { Depot } from "../depot.ts";
import { receiveFile, SCRATCH, stretchesOf } from "../files.ts";
import type { Link } from "../link.ts";
import type { Cursor, Files, Item, Locator, Page } from "../protocol.ts";
import { Scratch } from "./scratch.ts";

export class Replica {
  readonly locator: Locator;
  readonly depot: Depot;
  /** It holds the run's files, and nothing else. */
  readonly folder: string;
  readonly cursor: Cursor;
  readonly #link: Link;
  readonly #warn: (message: Words) => void;
  readonly #lane = new Lane();
  #opened: { store: RunStore; scratch: Scratch } | undefined;

  constructor(link: Link, locator: Locator, chain: string, folder: string, warn: (message: Words) => void) {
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
  async catchUp(first?: Page): Promise<boolean> {
    for (let page = first; ; page = undefined) {
      page ??= await this.#link.feed(this.locator.workflowId, { cursor: this.cursor, withRecords: false });
      if (page.chain !== this.cursor.chain) return false;
      await this.#take(page);
      if (!page.more) return true;
    }
  }

  sendScratch(): Promise<Files> {
    return this.#lane.take(async () => (await this.#opened?.scratch.send()) ?? {});
  }

  remove(): void {
    this.#opened?.store.close();
    rmSync(this.folder, { recursive: true, force: true });
  }

  #take(page: Page): Promise<void> {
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

  #open([first]: Item[]): { store: RunStore; scratch: Scratch } {
    const base = first?.entry;
    if (!base || !("state" in base)) throw new Error("the feed does not start with the run's state");
    refuseNewerFormat(base.format, base.state.id);
    const path = join(this.folder, `${basename(base.state.id)}.json`);
    return { store: RunStore.create(path, fromState(base.state), this.#warn), scratch: new Scratch(path, this.depot) };
  }
}
