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

  /** Spaces the writes so that they take at most 2% of the driver's time, however large the run is. */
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
