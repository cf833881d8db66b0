// What a listing remembers of finished runs, so that it parses each one once and then knows it by its file's time and size.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { writeAtomically } from "../files/write.ts";
import { ensurePrivateFolder } from "./folder.ts";
import { privateFolder } from "./paths.ts";

export type Known<Summary> = [name: string, modified: number, size: number, summary?: Summary];

/**
 * Even a `stat` of every file takes too long after years of runs. A resume here marks its run, so an old one can change
 * unnoticed only by hand or by a sync; all but the latest are therefore looked at once a day.
 */
const LATEST = 500;
const SWEEP_MS = 86_400_000;

export class FinishedRuns<Summary> {
  /** The runs that are found finished by this listing. */
  readonly found: Known<Summary>[] = [];
  readonly #file: string;
  readonly #runs: string;
  readonly #known = new Map<string, Known<Summary>>();
  #sweptAt = Date.now();
  #trustedBefore = 0;
  #isWorthSaving = false;

  /** With `sweepsDaily`, old files are taken on trust between sweeps. */
  constructor(runs: string, cacheName: string, sweepsDaily: boolean) {
    this.#runs = runs;
    this.#file = join(privateFolder(runs), cacheName);
    try {
      const [sweptAt, rows] = JSON.parse(readFileSync(this.#file, "utf8")) as [number, Known<Summary>[]];
      for (const row of rows) this.#known.set(row[0], row);
      if (!sweepsDaily || rows.length <= LATEST) return;
      this.#isWorthSaving = Math.abs(Date.now() - sweptAt) >= SWEEP_MS;
      if (!this.#isWorthSaving) [this.#sweptAt, this.#trustedBefore] = [sweptAt, rows.at(-LATEST)?.[1] ?? 0];
    } catch {
      // There is none yet, or it is damaged: every file is read.
    }
  }

  /** Whether the run may be taken as finished without a look at its file. */
  trusts(name: string): boolean {
    const known = this.#known.get(name);
    return known !== undefined && known[1] < this.#trustedBefore && this.found.push(known) > 0;
  }

  recognises(name: string, modified: number, size: number): boolean {
    const known = this.#known.get(name);
    if (known?.[1] === modified && known[2] === size) return this.found.push(known) > 0;
    this.#isWorthSaving ||= known !== undefined;
    return false;
  }

  learn(known: Known<Summary>): void {
    this.found.push(known);
    this.#isWorthSaving = true;
  }

  save(): void {
    if (!this.#isWorthSaving) return;
    try {
      ensurePrivateFolder(this.#runs);
      writeAtomically(this.#file, JSON.stringify([this.#sweptAt, this.found.sort((a, b) => a[1] - b[1])]));
    } catch {
      // A folder that cannot be written only makes the next listing slower.
    }
  }
}
