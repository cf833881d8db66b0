import type { RunStore } from "../../store/store.ts";

/** Rewriting the run file at every event costs several times the journal, so a driver does it now and then. */
export class Snapshots {
  readonly #store: RunStore;
  #dueAt: number;

  constructor(store: RunStore) {
    this.#store = store;
    this.#dueAt = Date.now() + Math.max(500, 2 * store.run.nodes.size);
    store.defersSnapshots = true;
  }

  /** However large the run, this takes at most a fiftieth of the time. */
  writeIfDue(): void {
    const start = Date.now();
    if (start < this.#dueAt) return;
    this.#store.snapshot();
    this.#dueAt = Date.now() + Math.max(500, 50 * (Date.now() - start));
  }

  finish(): void {
    this.#store.defersSnapshots = false;
    this.#store.snapshot();
  }
}
