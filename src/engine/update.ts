// `update` and `failure`: how the users of `engine.py` drive a run.
import { copyFileSync, existsSync } from "node:fs";
import { nodeOfAttempt } from "../core/nodes.ts";
import type { Mark } from "../core/requests.ts";
import { runningNodes } from "../core/resume.ts";
import type { Node } from "../core/run.ts";
import type { Json, Language } from "../core/workflow.ts";
import { treeToKeep } from "../steps/tree.ts";
import { briefFile } from "../store/paths.ts";
import { keepResult } from "../store/results.ts";
import type { RunStore } from "../store/store.ts";
import { advance, patienceMs } from "./background.ts";
import { offeredBriefFile } from "./offer.ts";
import { giveDirectory } from "./open.ts";
import { openSteps } from "./open-steps.ts";
import { sessionOwner } from "./owner.ts";
import { reaperOf, reapOrphans } from "./recover.ts";
import { refused, request } from "./request.ts";
import { sleep } from "./sleep.ts";
import { actionView } from "./views.ts";

/** Records the step's new status. A `completed` that needs checks gets them, as far as the wait allows. */
export async function updateStep(store: RunStore, step: string, status: Mark, text: string | undefined): Promise<void> {
  await reapOrphans(store);
  await openSteps(store);
  const known = store.run.nodes.get(step);
  const tree = known && status === "running" && !known.progress.attempt ? await treeToKeep(store, known) : undefined;
  const result = text === undefined ? undefined : keepResult(store.path, { text });
  const owner = sessionOwner();
  const reap = store.change((submit) => {
    const { run } = store;
    const node = run.nodes.get(step);
    const [serial, offered] = [run.serial + 1, node && offeredBriefFile(store.path, node)];
    const reapAll = reaperOf(store, runningNodes(run));
    const refusal = submit({ type: "mark", step, status, result, owner });
    if (refusal) throw refused(store, refusal);
    // Rule 13: the attempt keeps the brief that `next` gave.
    if (run.serial >= serial && offered && existsSync(offered)) copyFileSync(offered, briefFile(store.path, serial));
    if (tree !== undefined) submit({ type: "note", step, serial, tree });
    return run.cancelled === undefined ? undefined : reapAll;
  });
  await reap?.();
  if (store.run.seq > 0 && store.run.cancelled === undefined) giveDirectory(store);
  const { claim, attempt } = store.run.nodes.get(step)?.progress ?? {};
  if (claim && attempt) await advance(store, () => !nodeOfAttempt(store.run, attempt.serial));
}

/** Applies the policy of a step that `update` marked failed. The caller retries at once, so a delay is sat out here. */
export async function applyFailure(store: RunStore, step: string, language: Language): Promise<Record<string, Json>> {
  // Taken first: a goto may discard the very instance that asked for it.
  const node = store.run.nodes.get(step);
  if (request(store, { type: "failure", step, granted: true })) giveDirectory(store);
  const decided = store.run.nodes.get(step) ?? (node as Node);
  const delay = (decided.progress.notBefore ?? 0) - Date.now();
  if (delay > 0) await sleep(Math.min(delay, patienceMs()));
  return actionView(store.run, decided, language);
}
