// `run.dir`, which a run's steps share across workers. Of two steps that write one file, the later to end wins.
import { statSync } from "node:fs";
import { join } from "node:path";
import { systemCode } from "../../../messages/error.ts";
import { runFolder } from "../../../store/paths.ts";
import type { BlobStore } from "../blob-store.ts";
import type { BlobRefs } from "../protocol.ts";
import { bytesToSend, namesIn, receiveFile, SCRATCH } from "../run-files.ts";

export class Scratch {
  readonly #path: string;
  readonly #depot: BlobStore;
  /** Each file as the feed has it. */
  readonly #shared = new Map<string, string | null>();
  /** Each file as it was here, when it was last sent or received. */
  readonly #known = new Map<string, { ref: string | null; stamp: string | undefined }>();

  constructor(path: string, depot: BlobStore) {
    this.#path = path;
    this.#depot = depot;
  }

  /** A file that a step here has changed meanwhile stays: it is sent when that step ends. */
  async receive(name: string, ref: string | null): Promise<void> {
    this.#shared.set(name, ref);
    const known = this.#known.get(name);
    if (known?.ref === ref || known?.stamp !== this.#stampOf(name)) return;
    await receiveFile(this.#path, this.#depot, name, ref);
    this.#known.set(name, { ref, stamp: this.#stampOf(name) });
  }

  /** All that differs from the feed, also what another step here has sent but whose end is not yet on record. */
  async send(): Promise<BlobRefs> {
    const names = new Set([...namesIn(this.#path, SCRATCH), ...this.#known.keys()]);
    const changed = [...names]
      .map((name) => ({ name, stamp: this.#stampOf(name) }))
      .filter(({ name, stamp }) => stamp !== this.#known.get(name)?.stamp);
    const refs = await this.#depot.putNamed(
      new Map(changed.flatMap(({ name, stamp }) => (stamp ? this.#read(name) : []))),
    );
    for (const { name, stamp } of changed) this.#known.set(name, { ref: refs?.[name] ?? null, stamp });
    const unshared = [...this.#known].filter(([name, { ref }]) => ref !== (this.#shared.get(name) ?? null));
    return Object.fromEntries(unshared.map(([name, { ref }]) => [name, ref]));
  }

  /** Nothing, if a step that is still running has just removed it. */
  #read(name: string): [string, Buffer][] {
    try {
      return [[name, bytesToSend(this.#path, name)]];
    } catch (error) {
      if (systemCode(error) !== "ENOENT") throw error;
      return [];
    }
  }

  #stampOf(name: string): string | undefined {
    try {
      const stats = statSync(join(runFolder(this.#path), name));
      if (stats.isDirectory()) return name.endsWith("/") ? "folder" : undefined;
      return `${stats.size} ${stats.mtimeMs}`;
    } catch {
      return undefined;
    }
  }
}
