// The runs that a worker is at work on, and its attempts in them, each kept until the workflow has heard of its end.
import { WorkflowNotFoundError } from "@temporalio/client";
import { withoutRepeats } from "../../../messages/words.ts";
import type { AttemptOffer, RunLocator } from "../protocol.ts";
import { WorkerAttempt, type WorkerContext } from "./attempt.ts";
import { Replica } from "./replica.ts";

/** A run that has given this worker nothing for so long is dropped, and fetched anew if it comes back. */
const IDLE_MS = 600_000;
const QUERY_MS = 15_000;

export class Workload {
  readonly #station: WorkerContext;
  readonly #replicas = new Map<string, { replica: Replica; usedAt: number; users: number }>();
  readonly #attempts = new Map<string, WorkerAttempt>();

  constructor(station: WorkerContext) {
    this.#station = station;
  }

  async withReplica<T>(
    { locator, chain }: { locator: RunLocator; chain: string },
    work: (replica: Replica) => Promise<T>,
  ): Promise<T> {
    const { link, premises, tell } = this.#station;
    const kept = this.#replicas.get(chain) ?? {
      replica: new Replica(link, locator, chain, premises.runsFolderOf(chain), withoutRepeats(tell)),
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

  launch(replica: Replica, { offer }: AttemptOffer): WorkerAttempt {
    const attempt = new WorkerAttempt(this.#station, replica, offer);
    this.#attempts.set(offer, attempt);
    return attempt;
  }

  find(offer: string): WorkerAttempt | undefined {
    return this.#attempts.get(offer);
  }

  /** Whether the workflow has no more use for the attempt. False while it cannot be asked. */
  async isUnwanted(attempt: WorkerAttempt): Promise<boolean> {
    const { link } = this.#station;
    const { replica } = attempt;
    try {
      const handle = link.client.workflow.getHandle(replica.locator.workflowId);
      const { status } = await link.within(QUERY_MS, () => handle.describe());
      return status.name !== "RUNNING" || !(await link.within(QUERY_MS, () => replica.catchUp())) || attempt.isOver;
    } catch (error) {
      return error instanceof WorkflowNotFoundError;
    }
  }

  async tidy(): Promise<void> {
    for (const [offer, attempt] of this.#attempts)
      if (attempt.isDone && (attempt.isOver || (await this.isUnwanted(attempt)))) this.#attempts.delete(offer);
    const needed = new Set([...this.#attempts.values()].map(({ replica }) => replica));
    for (const [chain, { replica, usedAt, users }] of this.#replicas) {
      if (users > 0 || needed.has(replica) || Date.now() - usedAt < IDLE_MS) continue;
      this.#replicas.delete(chain);
      replica.remove();
    }
  }
}
