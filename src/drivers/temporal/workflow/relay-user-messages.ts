// Tells the workers whose agents are at work that the user has said something. So no worker has to poll the workflow.
import { patched, proxyActivities } from "@temporalio/workflow";
import { nodeOfAttempt } from "../../../core/step-tree-queries.ts";
import type { WorkerActivityFunctions } from "../protocol.ts";
import type { ActiveAttemptManager } from "./active-attempts.ts";

/** A worker that cannot be reached in this time is passed over. Later briefs still hold what the user said. */
const RELAY = { scheduleToCloseTimeout: "30s", startToCloseTimeout: "15s" } as const;

/** Undefined if no agent is at work. */
export function relayUserMessages({ all, state }: ActiveAttemptManager): Promise<unknown> | undefined {
  const listening = all.filter(({ serial }) => {
    const node = nodeOfAttempt(state.run, serial);
    return node?.step.kind === "agent" && !node.progress.claim;
  });
  if (listening.length === 0 || !patched("relay-user-messages")) return undefined;
  const relayTo = (taskQueue: string): Promise<void> =>
    proxyActivities<WorkerActivityFunctions>({ ...RELAY, taskQueue }).catchUp(state.offset);
  return Promise.allSettled([...new Set(listening.map(({ queue }) => queue))].map(relayTo));
}
