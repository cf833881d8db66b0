// A cache of finished runs. A listing parses each one once, and afterwards recognises it by its file's time and size.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../files/write.ts";
import { ensurePrivateFolder } from "./create-run-folders.ts";
import { privateFolder } from "./paths.ts";

type FinishedRunEntry<Summary> = [name: string, modified: number, size: number, summary?: Summary];

// Even a `stat` of every file takes too long after years of runs. A resume here marks its run as reopened, so only an
// edit or a sync can change an old run unnoticed. All but this many latest runs are therefore checked once a day.
const ALWAYS_CHECKED = 500;
const SWEEP_MS = 86_400_000;

export class FinishedRunCache<Summary> {
  /** The finished runs that this listing has found so far. */
  readonly entries: FinishedRunEntry<Summary>[] = [];
  readonly #file: string;
  readonly #runs: string;
  readonly #cached = new Map<string, FinishedRunEntry<Summary>>();
  #sweptAt = Date.now();
  #trustedBefore = 0;
  #isDirty = false;

  /** With `sweepsDaily`, the files of old runs are checked only once a day. */
  constructor(runs: string, cacheName: string, sweepsDaily: boolean) {
    this.#runs = runs;
    this.#file = join(privateFolder(runs), cacheName);
    try {
      const [sweptAt, rows] = JSON.parse(readFileSync(this.#file, "utf8")) as [number, FinishedRunEntry<Summary>[]];
      for (const row of rows) this.#cached.set(row[0], row);
      if (!sweepsDaily || rows.length <= ALWAYS_CHECKED) return;
      this.#isDirty = Math.abs(Date.now() - sweptAt) >= SWEEP_MS;
      if (!this.#isDirty) [this.#sweptAt, this.#trustedBefore] = [sweptAt, rows.at(-ALWAYS_CHECKED)?.[1] ?? 0];
    } catch {
      // The cache is missing or damaged, so every run file is read.
    }
  }

  /** Keeps the cached entry of a run that is old enough to need no check. Says whether it did. */
  keepIfOld(name: string): boolean {
    const cached = this.#cached.get(name);
    return cached !== undefined && cached[1] < this.#trustedBefore && this.entries.push(cached) > 0;
  }

  /** Keeps the cached entry of a run whose file has not changed. Says whether it did. */
  keepIfUnchanged(name: string, modified: number, size: number): boolean {
    const cached = this.#cached.get(name);
    if (cached?.[1] === modified && cached[2] === size) return this.entries.push(cached) > 0;
    this.#isDirty ||= cached !== undefined;
    return false;
  }

  add(entry: FinishedRunEntry<Summary>): void {
    this.entries.push(entry);
    this.#isDirty = true;
  }

  save(): void {
    if (!this.#isDirty) return;
    try {
      ensurePrivateFolder(this.#runs);
      writeAtomically(this.#file, JSON.stringify([this.#sweptAt, this.entries.sort((a, b) => a[1] - b[1])]));
    } catch {
      // A folder that cannot be written only makes the next listing slower.
    }
  }
}
