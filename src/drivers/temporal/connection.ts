// A process's connection to a Temporal server, and to the git remotes and blob stores of the runs on that server.
import { Client, Connection } from "@temporalio/client";
import type { DataConverter } from "@temporalio/common";
import { type Cache, openCache, Remote } from "../../workspace/remote.ts";
import { BlobStore, blobCodec } from "./blob-store.ts";
import type { RunLocator, WorkflowMessages } from "./protocol.ts";
import { connectionOptions, type TemporalServer, unreachable } from "./server.ts";
import { ServerBlobs } from "./server-blobs.ts";

type MessageArgument<Name extends keyof WorkflowMessages> = Parameters<WorkflowMessages[Name]>[0];
type MessageReply<Name extends keyof WorkflowMessages> = Promise<ReturnType<WorkflowMessages[Name]>>;

const CHECK_MS = 10_000;

const connections = new Map<string, Connection>();

/** A process shares one connection for each server. An idle connection does not keep the process alive. */
function connectionTo(server: TemporalServer): Connection {
  const connection = connections.get(server.address) ?? Connection.lazy(connectionOptions(server));
  connections.set(server.address, connection);
  return connection;
}

export class TemporalConnection {
  readonly server: TemporalServer;
  readonly client: Client;
  readonly dataConverter: DataConverter = { payloadCodecs: [blobCodec((locator) => this.blobStoreOf(locator))] };
  readonly #clientWithoutCodec: Client;
  readonly #cacheFolderOf: (url: string) => string;
  readonly #caches = new Map<string, Cache>();
  readonly #remotes = new Map<string, Remote>();

  /** `cacheFolderOf` says where this process may keep what it fetches from a remote. */
  constructor(server: TemporalServer, cacheFolderOf: (url: string) => string) {
    const options = { connection: connectionTo(server), namespace: server.namespace };
    this.server = server;
    this.#cacheFolderOf = cacheFolderOf;
    this.#clientWithoutCodec = new Client(options);
    this.client = new Client({ ...options, dataConverter: this.dataConverter });
  }

  remoteOf({ workflowId, remote: url }: RunLocator): Remote | undefined {
    if (url === undefined) return undefined;
    const cache = this.#caches.get(url) ?? openCache(this.#cacheFolderOf(url));
    this.#caches.set(url, cache);
    const remote = this.#remotes.get(workflowId) ?? new Remote(url, workflowId, cache);
    this.#remotes.set(workflowId, remote);
    return remote;
  }

  blobStoreOf(locator: RunLocator): BlobStore {
    return new BlobStore(
      this.remoteOf(locator) ?? new ServerBlobs(this.#clientWithoutCodec, this.server.taskQueue, locator.workflowId),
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

  /** An update with an `updateId` takes effect once, however often it is sent. */
  update<Name extends "request" | "begin">(
    workflowId: string,
    name: Name,
    request: MessageArgument<Name>,
    updateId?: string,
  ): MessageReply<Name> {
    return this.client.workflow.getHandle(workflowId).executeUpdate(name as string, { args: [request], updateId });
  }

  signal<Name extends "note" | "claim">(workflowId: string, name: Name, request: MessageArgument<Name>): Promise<void> {
    return this.client.workflow.getHandle(workflowId).signal(name as string, request);
  }

  readLog(workflowId: string, request: MessageArgument<"feed">): MessageReply<"feed"> {
    return this.client.workflow.getHandle(workflowId).query("feed", request);
  }
}
