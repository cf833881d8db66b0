import { refreshRun } from "../runs/follow.ts";
import { openRun, withOpenRun } from "../runs/open.ts";
import type { RunStore } from "../store/store.ts";
import type { CliOutput } from "./output.ts";

type RunCallback<T> = (store: RunStore) => Promise<T> | T;

/** Opens the run and switches the output to its language. Only for operations that contact Temporal themselves. */
export function withRunAsLastSeen<T>(reference: string, out: CliOutput, work: RunCallback<T>): Promise<T> {
  const store = openRun(reference, out.tell);
  out.setLanguage(store.run.language);
  return withOpenRun(store, work);
}

/** Like `withRunAsLastSeen`, but brings the run up to date first. */
export const withRun = <T>(reference: string, out: CliOutput, work: RunCallback<T>): Promise<T> =>
  withRunAsLastSeen(reference, out, async (store) => {
    await refreshRun(store);
    return work(store);
  });
