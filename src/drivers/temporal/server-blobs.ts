// Stores large files on the Temporal server, for a run with no git remote. Each piece is the input of an idle workflow.
import { createHash } from "node:crypto";
import { type Client, WorkflowExecutionAlreadyStartedError } from "@temporalio/client";
import { BLOB_WORKFLOW } from "./protocol.ts";

/** Below the size at which the server warns. */
const PIECE_BYTES = 400_000;
/** Temporal soon deletes a workflow that has ended, so each piece's workflow waits this long before it starts. */
const START_DELAY = "90 days";

/** `client` must have no payload codec, since the codec itself stores its payloads here. */
export class ServerBlobs {
  readonly #client: Client;
  readonly #taskQueue: string;
  readonly #workflowId: string;

  constructor(client: Client, taskQueue: string, workflowId: string) {
    this.#client = client;
    this.#taskQueue = taskQueue;
    this.#workflowId = workflowId;
  }

  async sendFiles(files: Buffer[]): Promise<string[]> {
    const ids: string[] = [];
    for (const bytes of files) {
      const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 32);
      const count = Math.ceil(bytes.length / PIECE_BYTES);
      for (let at = 0; at < count; at++)
        await this.#send(this.#idOf(hash, at), bytes.subarray(at * PIECE_BYTES, (at + 1) * PIECE_BYTES));
      ids.push(`${hash}-${count}`);
    }
    return ids;
  }

  async fetchFile(id: string): Promise<Buffer> {
    const [hash = "", count] = id.split("-");
    const pieces: Uint8Array[] = [];
    for (let at = 0; at < Number(count); at++) {
      const { events } = await this.#client.workflow.getHandle(this.#idOf(hash, at)).fetchHistory();
      pieces.push(events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads?.[0]?.data ?? Buffer.alloc(0));
    }
    return Buffer.concat(pieces);
  }

  #idOf(hash: string, at: number): string {
    return `${this.#workflowId}-parcel-${hash}-${at}`;
  }

  async #send(workflowId: string, piece: Buffer): Promise<void> {
    const options = { workflowId, taskQueue: this.#taskQueue, startDelay: START_DELAY } as const;
    await this.#client.workflow.start(BLOB_WORKFLOW, { ...options, args: [piece] }).catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    });
  }
}
