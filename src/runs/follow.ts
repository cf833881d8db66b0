// Following a run that something else drives, be it a process or a server.
import { setTimeout as sleep } from "node:timers/promises";
import { runningNodes } from "../core/resume.ts";
import type { Run } from "../core/run.ts";
import { ownersOf, statusOf } from "../core/status.ts";
import { liveness } from "../process/identity.ts";
import type { RunStore } from "../store/store.ts";
import { controlOf } from "./backend.ts";

const POLL_MS = 100;

export const catchUp = (store: RunStore): Promise<void> => controlOf(store).refresh();

export async function catchUpLater(store: RunStore): Promise<void> {
  await sleep(POLL_MS);
  await catchUp(store);
}

/** A server, or a process that is not known to be dead: one on another machine counts. */
export const hasDriver = (run: Run): boolean =>
  run.authority !== undefined || ownersOf(run).some((owner) => liveness(owner) !== "dead");

/** Whether it has ended or paused, and the steps that were still running then have ended too. */
export function isAtRest(run: Run): boolean {
  const status = statusOf(run);
  if (status === "running") return false;
  return runningNodes(run).length === 0 || !hasDriver(run);
}

/** A run that Claude Code or a script drives has no owner between steps, so only a driver's death ends the watch. */
export const isAbandoned = (run: Run): boolean => Boolean(run.driver) && !hasDriver(run);
