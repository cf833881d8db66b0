import { openRun, using } from "../engine/open.ts";
import type { RunStore } from "../store/store.ts";
import type { Output } from "./output.ts";

/** Opens `<run>` for a command, which then speaks the run's language. */
export function withRun<T>(reference: string, out: Output, work: (store: RunStore) => Promise<T> | T): Promise<T> {
  const store = openRun(reference, out.tell);
  out.speak(store.run.language);
  return using(store, () => work(store));
}
