import type { Refusal, Request } from "../core/requests.ts";
import type { WfeError } from "../messages/error.ts";
import { refusalError } from "../messages/refusals.ts";
import { runReference } from "../store/paths.ts";
import type { RunStore } from "../store/store.ts";

export const refused = (store: RunStore, refusal: Refusal): WfeError =>
  refusalError(store.run, refusal, runReference(store.path));

/** Records one request, or throws its refusal. Says whether anything changed. */
export function request(store: RunStore, wanted: Request): boolean {
  return store.change((submit) => {
    const before = store.run.seq;
    const refusal = submit(wanted);
    if (refusal) throw refused(store, refusal);
    return store.run.seq !== before;
  });
}
