// Keeps a worker within `--jobs`. Temporal limits each task queue by itself, and attempts arrive on two.

/** After this long an offer goes back, so that a worker with a free job can take it. */
const WAIT_MS = 30_000;

export class JobSlots {
  #free: number;
  /** Oldest first. */
  readonly #waiting = new Set<() => void>();

  constructor(jobs: number) {
    this.#free = jobs;
  }

  /** Does `work` once a job is free. Null if none came free in time, or `signal` fired first. */
  async use<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T | null> {
    if (this.#free > 0) this.#free -= 1;
    else if (!(await this.#wait(signal))) return null;
    return work().finally(() => {
      const [next] = this.#waiting;
      if (next) next();
      else this.#free += 1;
    });
  }

  #wait(signal: AbortSignal): Promise<boolean> {
    return new Promise((resolve) => {
      const end = (gotJob: boolean): void => {
        this.#waiting.delete(take);
        clearTimeout(timer);
        signal.removeEventListener("abort", giveUp);
        resolve(gotJob);
      };
      const [take, giveUp] = [() => end(true), () => end(false)];
      const timer = setTimeout(giveUp, signal.aborted ? 0 : WAIT_MS);
      signal.addEventListener("abort", giveUp);
      this.#waiting.add(take);
    });
  }
}
