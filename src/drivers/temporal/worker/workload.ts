// Tracks a worker's copies of runs and its attempts. An attempt is kept until the workflow has recorded its end.
import { WorkflowNotFoundError } from "@temporalio/client";
import { withoutRepeats } from "../../../messages/words.ts";
import type { AttemptOffer, RunLocator } from "../protocol.ts";
import { WorkerAttempt, type WorkerContext } from "./attempt.ts";
import { RunReplica } from "./replica.ts";

/** The copy of a run that has been unused this long is deleted. It is fetched again if it is needed. */
const IDLE_MS = 600_000;
const QUERY_MS = 15_000;

export class WorkerRegistry {
  readonly #worker: WorkerContext;
  readonly #replicas = new Map<string, { replica: RunReplica; usedAt: number; users: number }>();
  readonly #attempts = new Map<string, WorkerAttempt>();

  constructor(worker: WorkerContext) {
    this.#worker = worker;
  }

  async withReplica<T>(
    { locator, chain }: { locator: RunLocator; chain: string },
    work: (replica: RunReplica) => Promise<T>,
  ): Promise<T> {
    const { connection, dir, tell } = this.#worker;
    const kept = this.#replicas.get(chain) ?? {
      replica: new RunReplica(connection, locator, chain, dir.runsFolderOf(chain), withoutRepeats(tell)),
      usedAt: 0,
      users: 0,
    };
    this.#replicas.set(chain, kept);
    kept.users += 1;
    return work(kept.replica).finally(() => {
      kept.users -= 1;
      kept.usedAt = Date.now();
    });
  }

  launch(replica: RunReplica, { offer }: AttemptOffer): WorkerAttempt {
    const attempt = new WorkerAttempt(this.#worker, replica, offer);
    this.#attempts.set(offer, attempt);
    return attempt;
  }

  find(offer: string): WorkerAttempt | undefined {
    return this.#attempts.get(offer);
  }

  /** Whether the workflow no longer needs the attempt. False while the server cannot be reached. */
  async isUnwanted(attempt: WorkerAttempt): Promise<boolean> {
    const { connection } = this.#worker;
    const { replica } = attempt;
    try {
      const handle = connection.client.workflow.getHandle(replica.locator.workflowId);
      const { status } = await connection.withDeadline(QUERY_MS, () => handle.describe());
      return (
        status.name !== "RUNNING" ||
        !(await connection.withDeadline(QUERY_MS, () => replica.catchUp())) ||
        attempt.isClosed
      );
    } catch (error) {
      return error instanceof WorkflowNotFoundError;
    }
  }

  async dropFinished(): Promise<void> {
    for (const [offer, attempt] of this.#attempts)
      if (attempt.isDone && (attempt.isClosed || (await this.isUnwanted(attempt)))) this.#attempts.delete(offer);
    const needed = new Set([...this.#attempts.values()].map(({ replica }) => replica));
    for (const [chain, { replica, usedAt, users }] of this.#replicas) {
      if (users > 0 || needed.has(replica) || Date.now() - usedAt < IDLE_MS) continue;
      this.#replicas.delete(chain);
      replica.remove();
    }
  }
}
