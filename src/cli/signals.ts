const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Calls `work` with a signal that fires on Ctrl-C, a kill or a closed terminal, with that name as its reason. Returns whether it fired. */
export async function untilInterrupted(work: (signal: AbortSignal) => Promise<void>): Promise<boolean> {
  const stop = new AbortController();
  // A second Ctrl-C changes nothing: leaving early would leave agents running.
  const abort = (name: NodeJS.Signals): void => stop.abort(name);
  for (const name of SIGNALS) process.on(name, abort);
  try {
    await work(stop.signal);
    return stop.signal.aborted;
  } finally {
    for (const name of SIGNALS) process.off(name, abort);
  }
}
