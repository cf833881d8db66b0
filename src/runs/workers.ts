// The processes that perform steps for a run which something else drives: `wfe work` and `wfe worker`.
import { asOwner } from "../drivers/common/owner.ts";
import { drive } from "../drivers/local/driver.ts";
import { isEngineWork } from "../drivers/session/background.ts";
import { requireSdk } from "../drivers/temporal/sdk.ts";
import { wfeHome } from "../files/places.ts";
import type { Localized } from "../messages/words.ts";
import { checkDefaultProvider } from "../providers/providers.ts";
import { missingVariable } from "../providers/variables.ts";
import { loadSettings } from "../settings/settings.ts";
import type { RunStore } from "../store/store.ts";
import { beginOperation } from "./open.ts";

/** Runs the commands and checks that are due in a run which an agent or a script drives. */
export async function performEngineWork(store: RunStore, signal: AbortSignal): Promise<void> {
  beginOperation(store, "engine-work");
  const settings = await loadSettings(store.run.home);
  await asOwner(store.path, (owner) => drive(store, { settings, owner, signal, only: isEngineWork }));
}

/** Performs the steps of runs on a Temporal server until `signal` fires. */
export async function runTemporalWorker(
  { address, jobs }: { address?: string; jobs?: number },
  signal: AbortSignal,
  tell: (message: Localized | string) => void,
): Promise<void> {
  requireSdk("worker");
  const settings = await loadSettings(wfeHome(), tell);
  checkDefaultProvider(settings);
  for (const name of settings.providers.keys()) {
    const missing = missingVariable(name, settings, process.env);
    // Only the default provider must be usable. A step that needs another one pauses its run with the same message.
    if (missing && name === settings.provider) throw missing;
    if (missing) tell(missing.what);
  }
  const { work } = await import("../drivers/temporal/worker/worker.ts");
  await work({ address, settings, jobs: jobs ?? settings.jobs, signal, tell });
}
