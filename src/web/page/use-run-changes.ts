// Asks the server what a run has changed. Each answer costs it a run of git, so the page asks only when it may differ.
import type { RunDetail } from "../api-types.ts";
import { type PolledData, runApi, urlOf, useDataOncePer } from "./api-client.ts";
import { signal, useNow } from "./preact-hooks.ts";
import type { UrlQuery } from "./routing.ts";
import { hasEnded } from "./state-icons-and-badges.tsx";

const LIVE_EVERY_MS = 4000;

const returnsToWindow = signal(0);
addEventListener("focus", () => returnsToWindow.set(returnsToWindow.get() + 1));

/**
 * Asks again when the run has changed. Until a run ends the user can correct its files, so it also asks when they come
 * back from another window. With `isLive` it asks every few seconds, to follow an attempt that is writing.
 */
export function useRunChanges<T>(run: RunDetail, route: string, query: UrlQuery = {}, isLive = false): PolledData<T> {
  const returns = returnsToWindow.use();
  const now = useNow(isLive ? LIVE_EVERY_MS : undefined);
  const revision = [
    run.revision,
    run.active,
    run.mergedInto,
    hasEnded(run.state) || returns,
    isLive && Math.floor(now / LIVE_EVERY_MS),
  ];
  return useDataOncePer<T>(revision.join(), urlOf(runApi(run.name, route), query));
}
