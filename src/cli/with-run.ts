import { catchUp } from "../runs/follow.ts";
import { openRun, withOpenRun } from "../runs/open.ts";
import type { RunStore } from "../store/store.ts";
import type { Output } from "./output.ts";

type RunCallback<T> = (store: RunStore) => Promise<T> | T;

/**
 * Opens the run that a command names, and switches the output to the run's language. It does not ask Temporal for
 * news first, so it suits operations that contact the server themselves.
 */
export function withRunAsLastSeen<T>(reference: string, out: Output, work: RunCallback<T>): Promise<T> {
  const store = openRun(reference, out.tell);
  out.speak(store.run.language);
  return withOpenRun(store, () => work(store));
}

/** Like `withRunAsLastSeen`, but brings the run up to date first. */
export const withRun = <T>(reference: string, out: Output, work: RunCallback<T>): Promise<T> =>
  withRunAsLastSeen(reference, out, async (store) => {
    await catchUp(store);
    return work(store);
  });
