// Keeps what is large out of Temporal's payloads. A ref stands for a file's bytes; a small file is its own ref.
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import type { Payload, PayloadCodec } from "@temporalio/common";
import type { BlobRefs, Located, RunLocator } from "./protocol.ts";

/** A git remote, or parcels on the server. */
export interface BlobBackend {
  sendFiles(files: Buffer[]): Promise<string[]>;
  fetchFile(id: string): Promise<Buffer>;
}

/** Compressed. A push for each short log would cost more than the step. */
const LARGEST_INLINE = 4096;
const LARGEST_PAYLOAD = 128 * 1024;
const INLINE = "inline:";
const ENCODING = "binary/wfe-depot";

export class BlobStore {
  readonly #shelf: BlobBackend;

  constructor(shelf: BlobBackend) {
    this.#shelf = shelf;
  }

  async put(files: Buffer[]): Promise<string[]> {
    const packed = await Promise.all(files.map((bytes) => promisify(gzip)(bytes)));
    const large = packed.filter((bytes) => bytes.length > LARGEST_INLINE);
    const ids = large.length > 0 ? await this.#shelf.sendFiles(large) : [];
    return packed.map(
      (bytes) => (bytes.length > LARGEST_INLINE ? ids.shift() : undefined) ?? INLINE + bytes.toString("base64"),
    );
  }

  /** Undefined where there are no files. */
  async putNamed(files: Map<string, Buffer>): Promise<BlobRefs | undefined> {
    const refs = await this.put([...files.values()]);
    return files.size > 0
      ? Object.fromEntries([...files.keys()].map((name, at) => [name, refs[at] ?? null]))
      : undefined;
  }

  async get(ref: string): Promise<Buffer> {
    const isInline = ref.startsWith(INLINE);
    return promisify(gunzip)(
      isInline ? Buffer.from(ref.slice(INLINE.length), "base64") : await this.#shelf.fetchFile(ref),
    );
  }
}

const parsed = <T>({ data }: Payload): T => JSON.parse(Buffer.from(data ?? []).toString());

/** Swaps each large payload, such as the state of a long run, for its ref. */
export function blobCodec(depotOf: (locator: RunLocator) => BlobStore): PayloadCodec {
  async function encode(payload: Payload): Promise<Payload> {
    const locator = (payload.data?.length ?? 0) > LARGEST_PAYLOAD && parsed<Partial<Located>>(payload).locator;
    if (!locator) return payload;
    const [ref] = await depotOf(locator).put([Buffer.from(payload.data ?? [])]);
    return { metadata: { encoding: Buffer.from(ENCODING) }, data: Buffer.from(JSON.stringify({ locator, ref })) };
  }
  async function decode(payload: Payload): Promise<Payload> {
    if (Buffer.from(payload.metadata?.encoding ?? []).toString() !== ENCODING) return payload;
    const { locator, ref } = parsed<Located & { ref: string }>(payload);
    return { metadata: { encoding: Buffer.from("json/plain") }, data: await depotOf(locator).get(ref) };
  }
  return {
    encode: (payloads) => Promise.all(payloads.map(encode)),
    decode: (payloads) => Promise.all(payloads.map(decode)),
  };
}
