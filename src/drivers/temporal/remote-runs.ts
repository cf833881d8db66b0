// The runs here that only mirror one on Temporal. The SDK is loaded when one of them must be asked.
import { isFinished, statusOf } from "../../core/status.ts";
import { asWfeError } from "../../messages/error.ts";
import { type Localized, words } from "../../messages/words.ts";
import { RunStore } from "../../store/store.ts";
import type { RemoteControl } from "./control.ts";
import { requireSdk } from "./sdk.ts";
import { readCursor } from "./sync-state.ts";

/** Front ends poll faster than a server should be asked. */
const QUIET_MS = 250;

const controls = new WeakMap<RunStore, RemoteControl>();
const askedAt = new WeakMap<RunStore, number>();

export async function reach(store: RunStore): Promise<RemoteControl> {
  requireSdk("client");
  const control = controls.get(store) ?? new (await import("./control.ts")).RemoteControl(store);
  controls.set(store, control);
  return control;
}

export async function refreshMirror(store: RunStore): Promise<void> {
  store.refresh();
  // Inside a step, the run's files are the worker's, which keeps them itself.
  if (process.env.WFE_RUN === store.path || performance.now() < (askedAt.get(store) ?? -QUIET_MS) + QUIET_MS) return;
  if (isFinished(statusOf(store.run)) && readCursor(store.path)?.isClosed) return;
  try {
    await (await reach(store)).refresh();
  } catch (error) {
    const { what, remedy } = asWfeError(error);
    store.warn(
      words(
        `${what.en}\n${store.run.id} is shown as it was last seen. ${remedy?.en ?? ""}`,
        `${what.zh}\n${store.run.id} 显示的是最后一次看到的状态。${remedy?.zh ?? ""}`,
      ),
    );
  }
  askedAt.set(store, performance.now());
}

const refreshing = new Map<string, Promise<void>>();

/** A dashboard that asks again before the server has answered gets the same answer. */
export function refreshMirrorAt(path: string, warn: (message: Localized) => void): Promise<void> {
  const refresh = async (): Promise<void> => {
    const store = RunStore.open(path, warn);
    await refreshMirror(store).finally(() => store.close());
  };
  const refreshed = refreshing.get(path) ?? refresh().finally(() => refreshing.delete(path));
  refreshing.set(path, refreshed);
  return refreshed;
}
