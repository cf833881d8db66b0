// A worker's copy of a run: all that the step code reads, in the same files as for a local run, and its working tree.
import { existsSync, rmSync, statSync } from "node:fs";
import { basename, join } from "node:path";
import type { StepNode } from "../../../core/run.ts";
import { fromState } from "../../../core/run-state-conversion.ts";
import { workingDirectoryOf } from "../../../core/step-tree-queries.ts";
import { wfeHome } from "../../../files/paths.ts";
import { makePrivateFolder } from "../../../files/write.ts";
import { withoutRepeats } from "../../../messages/localization.ts";
import { systemCode } from "../../../messages/wfe-error.ts";
import { refuseNewerFormat } from "../../../store/format-version.ts";
import type { JournalEntry } from "../../../store/journal.ts";
import { copyEntries } from "../../../store/mirrored-journal.ts";
import { runFolder } from "../../../store/paths.ts";
import { cwdOf, type RunContext } from "../../../store/run-context.ts";
import { RunStore } from "../../../store/store.ts";
import { writeCheckoutRecord } from "../../../workspace/checkout-record.ts";
import { Mutex } from "../../../workspace/mutex.ts";
import { removeLargeObjects } from "../../../workspace/run-objects.ts";
import type { WorkerClone } from "../../../workspace/worker-clone.ts";
import type { BlobStore } from "../blob-store.ts";
import { latestOf, statesOfRun } from "../checkpoints.ts";
import {
  type BlobRefsByPath,
  backendOf,
  type ReplicationLogCursor,
  type ReplicationLogPage,
  type RequiredReplicaPosition,
  type RunLocator,
} from "../protocol.ts";
import { batchesOf, bytesToSend, namesIn, PERSONAS, receiveFile, SCRATCH } from "../run-file-transfer.ts";
import type { ReservedClone } from "./clone-workspace.ts";
import type { WorkerContext } from "./context.ts";

/** Syncs `run.dir` between workers. If two steps write the same file, the step that ends later wins. */
class RunDirSync {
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

  /** Uploads changed files. Returns all refs that the replication log lacks, including other steps' uploads. */
  async send(): Promise<BlobRefsByPath> {
    const names = new Set([...namesIn(this.#path, SCRATCH), ...this.#local.keys()]);
    const changed = [...names]
      .map((name) => ({ name, version: this.#versionOf(name) }))
      .filter(({ name, version }) => version !== this.#local.get(name)?.version);
    const files = changed.flatMap(({ name, version }) => (version ? this.#read(name) : []));
    const refs = await this.#blobs.putNamed(new Map(files));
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

/** A run, and the replication log that a copy of it follows. */
export type ReplicationLogIdentity = Pick<RequiredReplicaPosition, "locator" | "chain">;

export class RunReplica {
  readonly locator: RunLocator;
  readonly blobs: BlobStore;
  readonly cursor: ReplicationLogCursor;
  /** The folder that holds this copy's files, and nothing else. */
  readonly #folder: string;
  readonly #worker: WorkerContext;
  readonly #mutex = new Mutex();
  #opened: { store: RunStore; scratch: RunDirSync } | undefined;

  constructor(worker: WorkerContext, { locator, chain }: ReplicationLogIdentity) {
    this.#worker = worker;
    this.locator = locator;
    this.blobs = worker.connection.blobStoreOf(locator);
    this.#folder = worker.dir.runsFolderOf(chain);
    this.cursor = { chain, position: 0 };
  }

  /** Throws until the first page of the replication log has been applied. */
  get store(): RunStore {
    if (!this.#opened) throw new Error("the run has not arrived on this worker");
    return this.#opened.store;
  }

  /** Applies `first` and the pages after it. False if the run has since been resumed in a new workflow. */
  async catchUp(first?: ReplicationLogPage): Promise<boolean> {
    const { connection } = this.#worker;
    for (let page = first; ; page = undefined) {
      page ??= await connection.readLog(this.locator.workflowId, { cursor: this.cursor, withRecords: false });
      if (page.chain !== this.cursor.chain) return false;
      await this.#applyPage(page);
      if (!page.more) return true;
    }
  }

  /** The run with its folders in the clone at `root`; else in its `cwd` if that exists here, or in an empty folder. */
  context(root?: string): RunContext {
    const { path, run, warn } = this.store;
    const { cwd, startedIn, home } = backendOf(run).tree?.folders ?? {};
    const inClone = (below: string | undefined): string | undefined =>
      root === undefined || below === undefined ? undefined : join(root, below);
    const here = inClone(cwd) ?? (existsSync(cwdOf(run)) ? cwdOf(run) : join(this.#folder, "work"));
    const folders = { cwd: here, startedIn: inClone(startedIn) ?? here, home: inClone(home) ?? wfeHome() };
    // Git does not check out a folder that holds no tracked file.
    for (const each of Object.values(folders)) makePrivateFolder(each);
    const baseline = root === undefined ? undefined : run.baseline && { ...run.baseline, root };
    const { store } = this;
    const local = {
      ...run,
      ...folders,
      baseline,
      // An agent at work is given what the user says meanwhile.
      get userMessages() {
        return store.run.userMessages;
      },
    };
    return { path, run: local, warn, personaHome: join(runFolder(path), PERSONAS) };
  }

  /** Gives `work` a clone of its own with the tree in which `node` works, as it is now, if the run has a tree. */
  withCheckout<T>(
    node: StepNode,
    work: (context: RunContext, reserved?: ReservedClone) => Promise<T>,
    wantedClone?: string,
  ): Promise<T> {
    const { run } = this.store;
    const [{ tree }, remote] = [backendOf(run), this.#worker.connection.remoteOf(this.locator)];
    if (!tree || !remote) return work(this.context());
    const { state, position } = latestOf(run, tree, workingDirectoryOf(run, node).baseline?.isolated);
    const start = { branch: tree.branch, ...state };
    const inClone = async (clone: WorkerClone): Promise<T> => {
      await remote.fetchTreeStates(statesOfRun(run));
      await clone.restore(remote, state, tree.branch, tree.hooks?.folder);
      writeCheckoutRecord(clone.root, { start });
      return work(this.context(clone.root), { clone, remote, start, position });
    };
    return this.#worker.dir.withClone(remote.url, tree.branch, inClone, wantedClone);
  }

  sendScratch(): Promise<BlobRefsByPath> {
    return this.#mutex.runExclusive(async () => (await this.#opened?.scratch.send()) ?? {});
  }

  remove(): void {
    this.#opened?.store.close();
    if (this.#opened) removeLargeObjects(runFolder(this.#opened.store.path));
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #applyPage(page: ReplicationLogPage): Promise<void> {
    return this.#mutex.runExclusive(async () => {
      for await (const { files, entries, end } of batchesOf(page, this.blobs, this.cursor.position, false)) {
        this.#opened ??= this.#createStore(entries[0]);
        const { store, scratch } = this.#opened;
        for (const [name, ref] of files) {
          if (name.startsWith(SCRATCH)) await scratch.receive(name, ref);
          else await receiveFile(store.path, this.blobs, name, ref);
        }
        copyEntries(store, entries);
        this.cursor.position = end;
      }
    });
  }

  #createStore(base: JournalEntry | undefined): { store: RunStore; scratch: RunDirSync } {
    if (!base || !("state" in base)) throw new Error("the replication log does not start with the run's state");
    refuseNewerFormat(base.format, base.state.id);
    const path = join(this.#folder, `${basename(base.state.id)}.json`);
    const store = RunStore.create(path, fromState(base.state), withoutRepeats(this.#worker.tell));
    return { store, scratch: new RunDirSync(path, this.blobs) };
  }
}
