// Keeps large files out of Temporal's payloads. A payload holds a ref: an upload's id, or a small file's bytes.
import { createHash } from "node:crypto";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { type Client, WorkflowExecutionAlreadyStartedError } from "@temporalio/client";
import type { Payload, PayloadCodec } from "@temporalio/common";
import { BLOB_WORKFLOW, type BlobRefsByPath, type PayloadWithRunLocator, type RunLocator } from "./protocol.ts";

/** Where large files are uploaded: the run's git remote, or the Temporal server if the run has none. */
interface BlobBackend {
  sendFiles(files: Buffer[]): Promise<string[]>;
  fetchFile(id: string): Promise<Buffer>;
}

/** Smaller files (compressed) go inside their ref. A git push for each short log would outlast its step. */
const MAX_INLINE_BYTES = 4096;
const MAX_PAYLOAD_BYTES = 128 * 1024;
const INLINE = "inline:";
/** Histories store this name for a payload that has been replaced by its ref. */
const ENCODING = "binary/wfe-depot";

export class BlobStore {
  readonly #backend: BlobBackend;

  constructor(backend: BlobBackend) {
    this.#backend = backend;
  }

  async put(files: Buffer[]): Promise<string[]> {
    const packed = await Promise.all(files.map((bytes) => promisify(gzip)(bytes)));
    const large = packed.filter((bytes) => bytes.length > MAX_INLINE_BYTES);
    const ids = large.length > 0 ? await this.#backend.sendFiles(large) : [];
    return packed.map(
      (bytes) => (bytes.length > MAX_INLINE_BYTES ? ids.shift() : undefined) ?? INLINE + bytes.toString("base64"),
    );
  }

  /** Uploads the files, and returns their refs by name. Undefined if there are none. */
  async putNamed(files: Map<string, Buffer>): Promise<BlobRefsByPath | undefined> {
    if (files.size === 0) return undefined;
    const refs = await this.put([...files.values()]);
    return Object.fromEntries([...files.keys()].map((name, at) => [name, refs[at] ?? null]));
  }

  async get(ref: string): Promise<Buffer> {
    const isInline = ref.startsWith(INLINE);
    return promisify(gunzip)(
      isInline ? Buffer.from(ref.slice(INLINE.length), "base64") : await this.#backend.fetchFile(ref),
    );
  }
}

const parsed = <T>({ data }: Payload): T => JSON.parse(Buffer.from(data ?? []).toString());

/** Swaps each large payload, such as the state of a long run, for its ref. */
export function blobCodec(blobStoreOf: (locator: RunLocator) => BlobStore): PayloadCodec {
  async function encode(payload: Payload): Promise<Payload> {
    const locator =
      (payload.data?.length ?? 0) > MAX_PAYLOAD_BYTES && parsed<Partial<PayloadWithRunLocator>>(payload).locator;
    if (!locator) return payload;
    const [ref] = await blobStoreOf(locator).put([Buffer.from(payload.data ?? [])]);
    return { metadata: { encoding: Buffer.from(ENCODING) }, data: Buffer.from(JSON.stringify({ locator, ref })) };
  }
  async function decode(payload: Payload): Promise<Payload> {
    if (Buffer.from(payload.metadata?.encoding ?? []).toString() !== ENCODING) return payload;
    const { locator, ref } = parsed<PayloadWithRunLocator & { ref: string }>(payload);
    return { metadata: { encoding: Buffer.from("json/plain") }, data: await blobStoreOf(locator).get(ref) };
  }
  return {
    encode: (payloads) => Promise.all(payloads.map(encode)),
    decode: (payloads) => Promise.all(payloads.map(decode)),
  };
}

/** Below the size at which the server warns. */
const PIECE_BYTES = 400_000;
/** Temporal soon deletes a workflow that has ended, so each piece's workflow waits this long before it starts. */
const START_DELAY = "90 days";

/**
 * Stores files on the server, for a run with no git remote. Each piece of a file is the input of an idle workflow.
 * `client` must have no payload codec, since the codec itself stores its payloads here.
 */
export function serverBlobs(client: Client, taskQueue: string, runWorkflowId: string): BlobBackend {
  const idOf = (hash: string, at: number): string => `${runWorkflowId}-parcel-${hash}-${at}`;
  async function sendPiece(workflowId: string, piece: Buffer): Promise<void> {
    const options = { workflowId, taskQueue, startDelay: START_DELAY } as const;
    await client.workflow.start(BLOB_WORKFLOW, { ...options, args: [piece] }).catch((error: unknown) => {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
    });
  }
  async function sendFiles(files: Buffer[]): Promise<string[]> {
    const ids: string[] = [];
    for (const bytes of files) {
      const hash = createHash("sha256").update(bytes).digest("hex").slice(0, 32);
      const count = Math.ceil(bytes.length / PIECE_BYTES);
      for (let at = 0; at < count; at++)
        await sendPiece(idOf(hash, at), bytes.subarray(at * PIECE_BYTES, (at + 1) * PIECE_BYTES));
      ids.push(`${hash}-${count}`);
    }
    return ids;
  }
  async function fetchFile(id: string): Promise<Buffer> {
    const [hash = "", count] = id.split("-");
    const pieces: Uint8Array[] = [];
    for (let at = 0; at < Number(count); at++) {
      const { events } = await client.workflow.getHandle(idOf(hash, at)).fetchHistory();
      pieces.push(events?.[0]?.workflowExecutionStartedEventAttributes?.input?.payloads?.[0]?.data ?? Buffer.alloc(0));
    }
    return Buffer.concat(pieces);
  }
  return { sendFiles, fetchFile };
}
