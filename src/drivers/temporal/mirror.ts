// Keeps the local files of a run in step with its workflow, so that whatever reads a run need not know of Temporal.
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { type WorkflowExecutionDescription, WorkflowNotFoundError } from "@temporalio/client";
import { PRIVATE_FILE } from "../../files/write.ts";
import { WfeError } from "../../messages/error.ts";
import { oneLine } from "../../messages/text.ts";
import { words } from "../../messages/words.ts";
import { ensureRunFolder } from "../../store/folder.ts";
import { copyEntries, hasJournal } from "../../store/mirror.ts";
import { logFile } from "../../store/paths.ts";
import type { RunStore } from "../../store/store.ts";
import { TemporalConnection } from "./connection.ts";
import { backendOf, type Heartbeat, type LogPage } from "./protocol.ts";
import { receiveFile, stretchesOf } from "./run-files.ts";
import { rootCause, type Server, unreachable } from "./server.ts";
import { type Followed, readCursor, writeCursor } from "./sync-state.ts";

const DESCRIBE_MS = 5000;
/** Long enough for another worker to take over from one that has just died. */
const QUERY_MS = 15_000;
/** Where the server knows of no worker. */
const HOPELESS_QUERY_MS = 2000;

const GAP = "\n[…]\n";

export const linkFor = (path: string, server: Server): TemporalConnection =>
  new TemporalConnection(server, () => join(ensureRunFolder(path), "remote.git"));

export function noWorker({ address, taskQueue }: Server, error?: unknown): WfeError {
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

/** The end of a running step's log. What was missed is blank until the whole log arrives, so that offsets hold. */
function extendLog(path: string, { serial, offset, bytes }: NonNullable<Heartbeat["log"]>): void {
  const file = logFile(path, Number(serial));
  const size = statSync(file, { throwIfNoEntry: false })?.size ?? 0;
  const gap = Buffer.alloc(Math.max(0, offset - size));
  gap.write(GAP);
  const news = Buffer.from(bytes, "base64").subarray(Math.max(0, size - offset));
  if (news.length > 0) appendFileSync(file, Buffer.concat([gap, news]), { mode: PRIVATE_FILE });
}

function takePulses(store: RunStore, { raw }: WorkflowExecutionDescription): void {
  for (const { heartbeatDetails, lastFailure } of raw.pendingActivities ?? []) {
    const data = heartbeatDetails?.payloads?.[0]?.data;
    const pulse: Heartbeat = data?.length ? JSON.parse(Buffer.from(data).toString()) : {};
    if (pulse.log) extendLog(store.path, pulse.log);
    const trouble = oneLine(pulse.trouble ?? lastFailure?.message ?? "", 600);
    if (trouble) store.warn(words(`A worker keeps trying: ${trouble}`, `worker 正在反复重试：${trouble}`));
  }
}

export class Mirror {
  readonly link: TemporalConnection;
  readonly #store: RunStore;

  constructor(store: RunStore) {
    this.#store = store;
    this.link = linkFor(store.path, backendOf(store.run));
  }

  /** Says what has become of the workflow. `gone`: the server has forgotten it, or it never started. */
  async follow(): Promise<"open" | "closed" | "gone"> {
    const store = this.#store;
    const { workflowId } = backendOf(store.run);
    const described = await this.#describe(workflowId);
    store.refresh();
    if (!described) return "gone";
    const { runId, historyLength, status } = described;
    const isClosed = status.name !== "RUNNING" && status.name !== "CONTINUED_AS_NEW";
    const seen = `${runId} ${historyLength}`;
    ensureRunFolder(store.path);
    takePulses(store, described);
    let cursor = this.#cursor();
    if (cursor.seen !== seen) {
      const before = store.run.seq;
      for (let more = true; more; ) {
        const handle = this.link.client.workflow.getHandle(workflowId, runId);
        const page: LogPage =
          status.name === "COMPLETED" ? await handle.result() : await this.#query(workflowId, cursor);
        cursor = await this.#take(page, cursor);
        more = page.more;
      }
      // Listings know a run by the time of its file.
      if (store.run.seq !== before) store.snapshot();
      writeCursor(store.path, { ...cursor, seen, isClosed });
    }
    return isClosed ? "closed" : "open";
  }

  async #describe(workflowId: string): Promise<WorkflowExecutionDescription | undefined> {
    const { link } = this;
    try {
      return await link.within(DESCRIBE_MS, () => link.client.workflow.getHandle(workflowId).describe());
    } catch (error) {
      if (error instanceof WorkflowNotFoundError) return undefined;
      throw unreachable(link.server, error);
    }
  }

  /** A cursor that is ahead of the journal has lost its meaning. */
  #cursor(): Followed {
    const { path, run } = this.#store;
    const cursor = readCursor(path);
    return cursor && hasJournal(path) && cursor.seq <= run.seq ? cursor : { chain: "", position: 0, seq: 0 };
  }

  async #query(workflowId: string, { chain, position }: Followed): Promise<LogPage> {
    const { link } = this;
    const patience = (await link.hasWorkers()) ? QUERY_MS : HOPELESS_QUERY_MS;
    try {
      return await link.within(patience, () =>
        link.feed(workflowId, { cursor: { chain, position }, withRecords: true }),
      );
    } catch (error) {
      throw error instanceof WfeError ? error : noWorker(link.server, error);
    }
  }

  /** Files come first, so that no event names one that is missing. */
  async #take(page: LogPage, cursor: Followed): Promise<Followed> {
    const store = this.#store;
    const depot = this.link.depotOf(page.locator);
    let reached = { chain: page.chain, position: page.chain === cursor.chain ? cursor.position : 0, seq: cursor.seq };
    for await (const [items, position] of stretchesOf(page, depot, reached.position)) {
      for (const { files, records } of items)
        for (const [name, ref] of Object.entries({ ...files, ...records }))
          await receiveFile(store.path, depot, name, ref);
      copyEntries(
        store,
        items.flatMap(({ entry }) => entry ?? []),
      );
      reached = { chain: page.chain, position, seq: store.run.seq };
      writeCursor(store.path, reached);
    }
    return reached;
  }
}
