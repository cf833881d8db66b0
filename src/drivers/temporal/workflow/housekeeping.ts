import { proxyActivities } from "@temporalio/workflow";
import type { WorkerActivityFunctions } from "../protocol.ts";

/** The activities that call no agent and run no step's command, and so are safe for Temporal to retry. */
export const housekeeping = proxyActivities<Pick<WorkerActivityFunctions, "open" | "merge" | "archive">>({
  startToCloseTimeout: "1h",
  heartbeatTimeout: "30s",
  retry: { maximumAttempts: 8, maximumInterval: "30s" },
});

/** Never retried, so that a user is not notified twice. */
export const { notify } = proxyActivities<WorkerActivityFunctions>({
  startToCloseTimeout: "30s",
  retry: { maximumAttempts: 1 },
});
