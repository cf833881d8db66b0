// Syncs `run.dir` between workers. If two steps write the same file, the step that ends later wins.
import { statSync } from "node:fs";
import { join } from "node:path";
import { systemCode } from "../../../messages/error.ts";
import { runFolder } from "../../../store/paths.ts";
import type { BlobStore } from "../blob-store.ts";
import type { BlobRefs } from "../protocol.ts";
import { bytesToSend, namesIn, receiveFile, SCRATCH } from "../run-files.ts";

export class RunDirSync {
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

  /**
   * Uploads changed files. Returns every ref that the replication log lacks, including those that another step has
   * uploaded but not yet delivered.
   */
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
