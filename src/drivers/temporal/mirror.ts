// Copies a Temporal run's journal and files to this machine, so that code that reads a run need not know of Temporal.
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type WorkflowExecutionDescription, WorkflowNotFoundError } from "@temporalio/client";
import { PRIVATE_FILE } from "../../files/write.ts";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { ensureRunFolder } from "../../store/create-run-folders.ts";
import { copyEntries, hasJournal } from "../../store/mirrored-journal.ts";
import { logFile } from "../../store/paths.ts";
import type { RunStore } from "../../store/store.ts";
import { rootCause, TemporalConnection, type TemporalServerConfig, unreachable } from "./connection.ts";
import { type ActivityHeartbeatDetails, backendOf, type ReplicationLogPage } from "./protocol.ts";
import { batchesOf, receiveFile } from "./run-file-transfer.ts";
import { type RunMirrorSyncState, readSyncState, writeSyncState } from "./sync-state.ts";

const DESCRIBE_MS = 5000;
/** Long enough for another worker to take over from one that has just died. */
const QUERY_MS = 15_000;
/** The wait is shorter if the server knows of no worker. */
const QUERY_WITHOUT_WORKERS_MS = 2000;

const GAP = "\n[…]\n";

export const connectionFor = (path: string, server: TemporalServerConfig): TemporalConnection =>
  new TemporalConnection(server, () => join(ensureRunFolder(path), "remote.git"));

export function noWorker({ address, taskQueue }: TemporalServerConfig, error?: unknown): WfeError {
  const why = error === undefined ? "" : ` (${oneLine(rootCause(error), 200)})`;
  return new WfeError(
    "no-worker",
    words(
      `No worker answers on the task queue "${taskQueue}"${why}.`,
      `任务队列「${taskQueue}」上没有 worker 响应${why}。`,
    ),
    words(`Start one: wfe worker --temporal ${address}`, `请启动一个：wfe worker --temporal ${address}`),
  );
}

/** Appends a heartbeat's piece of a running step's log. A missed part is padded, so that offsets stay right. */
function extendLog(path: string, { serial, offset, bytes }: NonNullable<ActivityHeartbeatDetails["log"]>): void {
  const file = logFile(path, Number(serial));
  const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  const gap = Buffer.alloc(Math.max(0, offset - size));
  gap.write(GAP);
  const unseen = Buffer.from(bytes, "base64").subarray(Math.max(0, size - offset));
  if (unseen.length > 0) appendFileSync(file, Buffer.concat([gap, unseen]), { mode: PRIVATE_FILE });
}

function showHeartbeats(store: RunStore, { raw }: WorkflowExecutionDescription): void {
  for (const { heartbeatDetails, lastFailure } of raw.pendingActivities ?? []) {
    const data = heartbeatDetails?.payloads?.[0]?.data;
    const heartbeat: ActivityHeartbeatDetails = data?.length ? JSON.parse(Buffer.from(data).toString()) : {};
    if (heartbeat.log) extendLog(store.path, heartbeat.log);
    const trouble = oneLine(heartbeat.trouble ?? lastFailure?.message ?? "", 600);
    if (trouble) store.warn(words(`A worker keeps trying: ${trouble}`, `worker 正在反复重试：${trouble}`));
  }
}

/** `gone`: the workflow never started, or the server no longer has it. */
export type TemporalWorkflowStatus = "open" | "closed" | "gone";

export class RunMirror {
  readonly connection: TemporalConnection;
  readonly #store: RunStore;

  constructor(store: RunStore) {
    this.#store = store;
    this.connection = connectionFor(store.path, backendOf(store.run));
  }

  async sync(): Promise<TemporalWorkflowStatus> {
    const store = this.#store;
    const { workflowId } = backendOf(store.run);
    const described = await this.#describe(workflowId);
    store.refresh();
    if (!described) return "gone";
    const { runId, historyLength, status } = described;
    const isClosed = status.name !== "RUNNING" && status.name !== "CONTINUED_AS_NEW";
    const seen = `${runId} ${historyLength}`;
    ensureRunFolder(store.path);
    showHeartbeats(store, described);
    let cursor = this.#syncState();
    if (cursor.seen !== seen) {
      const before = store.run.seq;
      for (let more = true; more; ) {
        const handle = this.connection.client.workflow.getHandle(workflowId, runId);
        const page: ReplicationLogPage =
          status.name === "COMPLETED" ? await handle.result() : await this.#query(workflowId, cursor);
        cursor = await this.#applyPage(page, cursor);
        more = page.more;
      }
      // Listings notice a change by the run file's modification time.
      if (store.run.seq !== before) store.snapshot();
      writeSyncState(store.path, { ...cursor, seen, isClosed });
    }
    return isClosed ? "closed" : "open";
  }

  #describe(workflowId: string): Promise<WorkflowExecutionDescription | undefined> {
    return this.connection.describe(workflowId, DESCRIBE_MS).catch((error: unknown) => {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw unreachable(this.connection.server, error);
    });
  }

  /** Where to go on reading the replication log: from its start, if the journal is behind the saved state. */
  #syncState(): RunMirrorSyncState {
    const { path, run } = this.#store;
    const cursor = readSyncState(path);
    return cursor && hasJournal(path) && cursor.seq <= run.seq ? cursor : { chain: "", position: 0, seq: 0 };
  }

  async #query(workflowId: string, { chain, position }: RunMirrorSyncState): Promise<ReplicationLogPage> {
    const { connection } = this;
    const timeoutMs = (await connection.hasWorkers()) ? QUERY_MS : QUERY_WITHOUT_WORKERS_MS;
    const read = () => connection.readLog(workflowId, { cursor: { chain, position }, withRecords: true });
    return connection.withDeadline(timeoutMs, read).catch((error: unknown) => {
      throw error instanceof WfeError ? error : noWorker(connection.server, error);
    });
  }

  /** Files are written before journal entries, so that no event refers to a missing file. */
  async #applyPage(page: ReplicationLogPage, cursor: RunMirrorSyncState): Promise<RunMirrorSyncState> {
    const store = this.#store;
    const blobs = this.connection.blobStoreOf(page.locator);
    let reached = { chain: page.chain, position: page.chain === cursor.chain ? cursor.position : 0, seq: cursor.seq };
    for await (const { files, entries, end } of batchesOf(page, blobs, reached.position, true)) {
      for (const [name, ref] of files) await receiveFile(store.path, blobs, name, ref);
      copyEntries(store, entries);
      reached = { chain: page.chain, position: end, seq: store.run.seq };
      writeSyncState(store.path, reached);
    }
    return reached;
  }
}
