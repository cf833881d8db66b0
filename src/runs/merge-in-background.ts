// Merging for callers that cannot wait for an agent, such as the dashboard and MCP.
import { dirname, join } from "node:path";
import { isDriven } from "../drivers/common/attempt-owner.ts";
import { detach } from "../drivers/common/spawn-detached.ts";
import { sleep } from "../process/sleep.ts";
import { readRun } from "../store/load-run.ts";
import type { RunStore } from "../store/store.ts";
import { type MergeOptions, type MergeResult, mergeRun } from "./merge.ts";

/** Like `mergeRun`, but with `resolve` a conflict ends as `resolving`: a background process resolves it, and then merges. */
export async function mergeWithoutWaiting(
  store: RunStore,
  options: Pick<MergeOptions, "step" | "resolve">,
): Promise<MergeResult> {
  // The resolver is only created here, so that the caller gets its name, or the reason why there can be none.
  const result = await mergeRun(store, { ...options, drive: async () => {} });
  if (!options.resolve || result.outcome !== "resolving") return result;
  const resolver = join(dirname(store.path), `${result.resolver}.json`);
  const child = detach(store, ["merge", store.path, "--resolve"]);
  const { seq } = readRun(resolver);
  for (; child.status === undefined; await sleep(25)) {
    const run = readRun(resolver);
    if (run.seq > seq && isDriven(run)) return result;
  }
  if (readRun(resolver).seq === seq) throw child.failure();
  return result;
}
