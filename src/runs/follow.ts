// Following a run that another process or a Temporal server drives.
import type { Run } from "../core/run.ts";
import { isDriven } from "../drivers/common/attempt-owner.ts";
import { sleep } from "../process/sleep.ts";
import type { RunStore } from "../store/store.ts";

const POLL_MS = 100;

/** Brings `store.run` up to date. If the run's Temporal server cannot be reached, it warns and keeps the last state seen. */
export async function refreshRun(store: RunStore): Promise<void> {
  if (store.run.authority) await (await import("../drivers/temporal/refresh-mirror.ts")).refreshMirror(store);
  else store.refresh();
}

/** One round of polling: waits a moment, and then brings `store.run` up to date. */
export async function waitAndRefresh(store: RunStore): Promise<void> {
  await sleep(POLL_MS);
  await refreshRun(store);
}

/** Whether the run goes on without the caller, because Temporal or a live `wfe` process drives it. */
export const isUnattended = (run: Run): boolean => run.authority !== undefined || isDriven(run);
