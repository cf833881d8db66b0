// The timer behind a step's `timeout`. Node's timers count the time that a Mac sleeps, in which no step can work.

const TICK_MS = 250;

/**
 * Calls `expire` once this process has been running for `ms`. A pause of any length, such as sleep or Ctrl-Z, counts
 * as two ticks at most. Returns the function that stops the timer.
 */
export function setAwakeTimeout(ms: number, expire: () => void): () => void {
  let timer: NodeJS.Timeout;
  const countDown = (left: number): void => {
    const since = performance.now();
    timer = setTimeout(
      () => {
        const rest = left - Math.min(performance.now() - since, 2 * TICK_MS);
        if (rest > 0) countDown(rest);
        else expire();
      },
      Math.min(left, TICK_MS),
    );
  };
  countDown(ms);
  return () => clearTimeout(timer);
}
