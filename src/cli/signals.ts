const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Calls `work` with a signal that fires on Ctrl-C, a kill or a closed terminal. Returns whether it fired. */
export async function untilInterrupted(work: (signal: AbortSignal) => Promise<void>): Promise<boolean> {
  const stop = new AbortController();
  // A second Ctrl-C changes nothing: leaving early would leave agents running.
  const abort = (): void => stop.abort();
  for (const name of SIGNALS) process.on(name, abort);
  try {
    await work(stop.signal);
    return stop.signal.aborted;
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
  }
}
