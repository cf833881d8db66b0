// A process's connection to a Temporal server, and to the git remotes and blob stores of the runs on that server.
import { readFileSync } from "node:fs";
import { Client, Connection, type TLSConfig, type WorkflowExecutionDescription } from "@temporalio/client";
import type { DataConverter } from "@temporalio/common";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { type BareRepository, GitRemote, openBareRepository } from "../../workspace/remote.ts";
import { BlobStore, blobCodec, serverBlobs } from "./blob-store.ts";
import type { MessageArgument, MessageReply, RunLocator, TemporalBackendRecord } from "./protocol.ts";

/** A run stores this, but never credentials: those come from the variables that Temporal's own tools read. */
export type TemporalServerConfig = Pick<TemporalBackendRecord, "address" | "namespace" | "taskQueue">;

export const serverAt = ({ address, namespace, taskQueue }: Partial<TemporalServerConfig>): TemporalServerConfig => ({
  address: address || process.env.TEMPORAL_ADDRESS || "localhost:7233",
  namespace: namespace || process.env.TEMPORAL_NAMESPACE || "default",
  taskQueue: taskQueue || process.env.TEMPORAL_TASK_QUEUE || "wfe",
});

function pem(name: string): Buffer | undefined {
  const [data, path] = [process.env[`TEMPORAL_TLS_${name}_DATA`], process.env[`TEMPORAL_TLS_${name}_PATH`]];
  if (data) return Buffer.from(data);
  return path ? readFileSync(path) : undefined;
}

/** TLS is on with an API key or any TLS setting, unless `TEMPORAL_TLS` is false. */
export function connectionOptions({ address }: TemporalServerConfig) {
  const apiKey = process.env.TEMPORAL_API_KEY || undefined;
  const [crt, key] = [pem("CLIENT_CERT"), pem("CLIENT_KEY")];
  if (Boolean(crt) !== Boolean(key)) {
    throw new WfeError(
      "temporal-unreachable",
      words(
        "A client certificate needs its key, and only one of them is set.",
        "客户端证书须与私钥成对，现在只设置了其中之一。",
      ),
      words(
        "Set both TEMPORAL_TLS_CLIENT_CERT_PATH and TEMPORAL_TLS_CLIENT_KEY_PATH.",
        "请同时设置 TEMPORAL_TLS_CLIENT_CERT_PATH 和 TEMPORAL_TLS_CLIENT_KEY_PATH。",
      ),
    );
  }
  const tls: TLSConfig = {
    serverRootCACertificate: pem("SERVER_CA_CERT"),
    serverNameOverride: process.env.TEMPORAL_TLS_SERVER_NAME || undefined,
    clientCertPair: crt && key && { crt, key },
  };
  const wanted = process.env.TEMPORAL_TLS;
  const isOn = wanted ? !/^(?:false|0)$/i.test(wanted) : Boolean(apiKey) || Object.values(tls).some(Boolean);
  return { address, apiKey, tls: isOn && tls };
}

/** The SDK wraps the reason in errors of its own. */
export function rootCause(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error.cause instanceof Error ? rootCause(error.cause) : error.message;
}

export function unreachable({ address, namespace }: TemporalServerConfig, error: unknown): WfeError {
  if (error instanceof WfeError) return error;
  const why = oneLine(rootCause(error), 300);
  return new WfeError(
    "temporal-unreachable",
    words(
      `Temporal at ${address} (namespace ${namespace}) cannot be used: ${why}`,
      `无法使用 ${address} 上的 Temporal（命名空间 ${namespace}）：${why}`,
    ),
    words(
      "Check that the server runs, and TEMPORAL_ADDRESS, TEMPORAL_NAMESPACE, TEMPORAL_API_KEY and TEMPORAL_TLS*.",
      "请确认服务器正在运行，并检查 TEMPORAL_ADDRESS、TEMPORAL_NAMESPACE、TEMPORAL_API_KEY 和 TEMPORAL_TLS*。",
    ),
  );
}

const CHECK_MS = 10_000;

const connections = new Map<string, Connection>();

/** A process shares one connection for each server. An idle connection does not keep the process alive. */
function connectionTo(server: TemporalServerConfig): Connection {
  const connection = connections.get(server.address) ?? Connection.lazy(connectionOptions(server));
  connections.set(server.address, connection);
  return connection;
}

export class TemporalConnection {
  readonly server: TemporalServerConfig;
  readonly client: Client;
  readonly dataConverter: DataConverter = { payloadCodecs: [blobCodec((locator) => this.blobStoreOf(locator))] };
  readonly #clientWithoutCodec: Client;
  readonly #cacheFolderOf: (url: string) => string;
  readonly #caches = new Map<string, BareRepository>();
  readonly #remotes = new Map<string, GitRemote>();

  /** `cacheFolderOf` says where this process may keep what it fetches from a remote. */
  constructor(server: TemporalServerConfig, cacheFolderOf: (url: string) => string) {
    const options = { connection: connectionTo(server), namespace: server.namespace };
    this.server = server;
    this.#cacheFolderOf = cacheFolderOf;
    this.#clientWithoutCodec = new Client(options);
    this.client = new Client({ ...options, dataConverter: this.dataConverter });
  }

  remoteOf({ workflowId, remote: url }: RunLocator): GitRemote | undefined {
    if (url === undefined) return undefined;
    const cache = this.#caches.get(url) ?? openBareRepository(this.#cacheFolderOf(url));
    this.#caches.set(url, cache);
    const remote = this.#remotes.get(workflowId) ?? new GitRemote(url, workflowId, cache);
    this.#remotes.set(workflowId, remote);
    return remote;
  }

  blobStoreOf(locator: RunLocator): BlobStore {
    return new BlobStore(
      this.remoteOf(locator) ?? serverBlobs(this.#clientWithoutCodec, this.server.taskQueue, locator.workflowId),
    );
  }

  withDeadline<T>(ms: number, call: () => Promise<T>): Promise<T> {
    return this.client.connection.withDeadline(Date.now() + ms, call);
  }

  /** Whether a worker has asked for work in the last minutes. Throws where the server or the namespace cannot be used. */
  async hasWorkers(): Promise<boolean> {
    const { namespace, taskQueue: name } = this.server;
    try {
      const ask = () => this.client.workflowService.describeTaskQueue({ namespace, taskQueue: { name } });
      return (await this.withDeadline(CHECK_MS, ask)).pollers.length > 0;
    } catch (error) {
      throw unreachable(this.server, error);
    }
  }

  describe(workflowId: string, timeoutMs: number): Promise<WorkflowExecutionDescription> {
    return this.withDeadline(timeoutMs, () => this.client.workflow.getHandle(workflowId).describe());
  }

  /** An update with an `updateId` takes effect once, however often it is sent. */
  update<Name extends "request" | "begin" | "mergeHeld">(
    workflowId: string,
    name: Name,
    request: MessageArgument<Name>,
    updateId?: string,
  ): Promise<MessageReply<Name>> {
    return this.client.workflow.getHandle(workflowId).executeUpdate(name as string, { args: [request], updateId });
  }

  signal<Name extends "note" | "claim" | "post">(
    workflowId: string,
    name: Name,
    request: MessageArgument<Name>,
  ): Promise<void> {
    return this.client.workflow.getHandle(workflowId).signal(name as string, request);
  }

  readLog(workflowId: string, request: MessageArgument<"feed">): Promise<MessageReply<"feed">> {
    return this.client.workflow.getHandle(workflowId).query("feed", request);
  }
}
