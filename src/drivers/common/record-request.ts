import type { RequestRefusal, RunRequest } from "../../core/requests.ts";
import { words } from "../../messages/localization.ts";
import { refusalError } from "../../messages/refusals.ts";
import type { WfeError } from "../../messages/wfe-error.ts";
import { runReference } from "../../store/paths.ts";
import type { RunStore } from "../../store/store.ts";

export const refusalErrorOf = (store: RunStore, refusal: RequestRefusal): WfeError =>
  refusalError(store.run, refusal, runReference(store.path));

/** Records one request, or throws its refusal. Says whether anything changed. */
export function request(store: RunStore, wanted: RunRequest): boolean {
  return store.change((submit) => {
    const before = store.run.seq;
    const refusal = submit(wanted);
    if (refusal) throw refusalErrorOf(store, refusal);
    return store.run.seq !== before;
  });
}

/** A run of `engine.py` names no directory, so it takes that of whoever goes on with it. */
export function adoptDirectory(store: RunStore, cwd = process.cwd()): void {
  if (store.run.cwd !== undefined) return;
  store.change(
    (submit) => store.run.cwd === undefined && submit({ type: "configure", setting: { cwd, startedIn: cwd } }),
  );
  store.warn(
    words(
      `This run of engine.py names no directory; it now works in ${store.run.cwd}`,
      `这个 engine.py 的运行没有记录目录，从现在起在 ${store.run.cwd} 中工作`,
    ),
  );
}
