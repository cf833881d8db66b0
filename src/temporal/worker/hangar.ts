// The runs that a worker is at work on, and its attempts in them, each kept until the workflow has heard of its end.
import { WorkflowNotFoundError } from "@temporalio/client";
import { eachOnce } from "../../engine/open.ts";
import type { Locator, Offer } from "../protocol.ts";
import { Replica } from "./replica.ts";
import { Sortie, type Station } from "./sortie.ts";

/** A run that has given this worker nothing for so long is dropped, and fetched anew if it comes back. */
const IDLE_MS = 600_000;
const QUERY_MS = 15_000;

export class Hangar {
  readonly #station: Station;
  readonly #replicas = new Map<string, { replica: Replica; usedAt: number; users: number }>();
  readonly #sorties = new Map<string, Sortie>();

  constructor(station: Station) {
    this.#station = station;
  }

  async withReplica<T>(
    { locator, chain }: { locator: Locator; chain: string },
    work: (replica: Replica) => Promise<T>,
  ): Promise<T> {
    const { link, premises, tell } = this.#station;
    const kept = this.#replicas.get(chain) ?? {
      replica: new Replica(link, locator, chain, premises.runsFolderOf(chain), eachOnce(tell)),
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

  launch(replica: Replica, { offer }: Offer): Sortie {
    const sortie = new Sortie(this.#station, replica, offer);
    this.#sorties.set(offer, sortie);
    return sortie;
  }

  find(offer: string): Sortie | undefined {
    return this.#sorties.get(offer);
  }

  /** Whether the workflow has no more use for the attempt. False while it cannot be asked. */
  async isUnwanted(sortie: Sortie): Promise<boolean> {
    const { link } = this.#station;
    const { replica } = sortie;
    try {
      const handle = link.client.workflow.getHandle(replica.locator.workflowId);
      const { status } = await link.within(QUERY_MS, () => handle.describe());
      return status.name !== "RUNNING" || !(await link.within(QUERY_MS, () => replica.catchUp())) || sortie.isOver;
    } catch (error) {
      return error instanceof WorkflowNotFoundError;
    }
  }

  async tidy(): Promise<void> {
    for (const [offer, sortie] of this.#sorties)
      if (sortie.isDone && (sortie.isOver || (await this.isUnwanted(sortie)))) this.#sorties.delete(offer);
    const needed = new Set([...this.#sorties.values()].map(({ replica }) => replica));
    for (const [chain, { replica, usedAt, users }] of this.#replicas) {
      if (users > 0 || needed.has(replica) || Date.now() - usedAt < IDLE_MS) continue;
      this.#replicas.delete(chain);
      replica.remove();
    }
  }
}
