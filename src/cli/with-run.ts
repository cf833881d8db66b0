import { controlOf } from "../runs/backend.ts";
import { openRun, using } from "../runs/open.ts";
import type { RunStore } from "../store/store.ts";
import type { Output } from "./output.ts";

type RunCallback<T> = (store: RunStore) => Promise<T> | T;

/** Opens `<run>` for a command, which then speaks the run's language. For one that goes to the run's authority itself. */
export function withRunAsLastSeen<T>(reference: string, out: Output, work: RunCallback<T>): Promise<T> {
  const store = openRun(reference, out.tell);
  out.speak(store.run.language);
  return using(store, () => work(store));
}

/** The same, with a run on Temporal brought up to date first. */
export const withRun = <T>(reference: string, out: Output, work: RunCallback<T>): Promise<T> =>
  withRunAsLastSeen(reference, out, async (store) => {
    if (store.run.authority) await controlOf(store).refresh();
    return work(store);
  });
