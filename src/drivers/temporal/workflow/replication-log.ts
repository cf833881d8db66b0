import type { LogArchive, LogCursor, LogItem, LogPage, RunLocator, WorkflowInput } from "../protocol.ts";

/** Characters of a page, unless one item has more. Most pages then travel as they are. */
const PAGE = 100_000;

/** The run's journal and files, as far as this execution of the workflow holds them, and where the rest lies. */
export class ReplicationLog {
  readonly #locator: RunLocator;
  readonly #chain: string;
  readonly #archives: LogArchive[];
  /** As JSON, for events share objects with the run, which changes them. */
  #items: string[];

  constructor({ locator, chain, archives, items }: WorkflowInput) {
    this.#locator = locator;
    this.#chain = chain;
    this.#archives = archives;
    this.#items = items.map((item) => JSON.stringify(item));
  }

  get #start(): number {
    return this.#archives.at(-1)?.end ?? 0;
  }

  get cursor(): LogCursor {
    return { chain: this.#chain, position: this.#start + this.#items.length };
  }

  add(item: LogItem): void {
    this.#items.push(JSON.stringify(item));
  }

  /** What comes after a mirror's cursor. */
  page(cursor: LogCursor, withRecords: boolean, room = PAGE): LogPage {
    const position = cursor.chain === this.#chain ? cursor.position : 0;
    const items: LogItem[] = [];
    let [at, left] = [Math.max(0, position - this.#start), room];
    for (; at < this.#items.length && left > 0; at++) {
      const item: LogItem = JSON.parse(this.#items[at] as string);
      if (!withRecords) item.records = undefined;
      left -= JSON.stringify(item).length;
      items.push(item);
    }
    const archives = this.#archives.filter(({ end }) => end > position);
    const [locator, chain] = [this.#locator, this.#chain];
    return { locator, chain, archives, end: this.#start + at, items, more: at < this.#items.length };
  }

  whole(): LogPage {
    return this.page({ chain: this.#chain, position: 0 }, true, Number.POSITIVE_INFINITY);
  }

  /** The depot now has the items before `end`. */
  archived(archive: LogArchive): void {
    this.#items = this.#items.slice(archive.end - this.#start);
    this.#archives.push(archive);
  }
}
