import { setTimeout as sleep } from "node:timers/promises";
import { WorkflowNotFoundError } from "@temporalio/client";

const MAX_PAUSE_MS = 5000;

/** Repeats work that needs the server or the remote until it succeeds, the run's workflow is gone, or `signal` fires. */
export async function retryUntilDone<T>(
  work: () => Promise<T>,
  signal: AbortSignal,
  onError?: (error: unknown) => void,
): Promise<T> {
  for (let pause = 100; ; pause = Math.min(pause * 2, MAX_PAUSE_MS)) {
    try {
      return await work();
    } catch (error) {
      if (signal.aborted || error instanceof WorkflowNotFoundError) throw error;
      onError?.(error);
    }
    await sleep(pause, undefined, { signal }).catch(() => {});
  }
}
