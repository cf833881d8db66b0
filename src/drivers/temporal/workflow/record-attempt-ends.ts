// Records an attempt's end only after its changes are merged into the run's tree, so that the next steps see them.
import { type AttemptResult, resultOfText } from "../../../core/attempt-result.ts";
import { nodeOfAttempt } from "../../../core/step-tree-queries.ts";
import { usageOf } from "../../../core/token-usage.ts";
import { checkpointOfTree, isolatedSpan } from "../checkpoints.ts";
import {
  backendOf,
  type PendingCompletion,
  type TreeMergeActivityInput,
  type TreeMergeActivityResult,
} from "../protocol.ts";
import type { ActiveAttemptManager } from "./active-attempts.ts";
import { housekeeping } from "./housekeeping.ts";
import type { WorkflowState } from "./state.ts";

const MAX_AT_ONCE = 100;

/** The merge that these completions need, if any. The branch is pushed only when no other attempt is running. */
function mergeRequestFor(
  attempts: ActiveAttemptManager,
  completions: PendingCompletion[],
): TreeMergeActivityInput | undefined {
  const { run, locator, now } = attempts.state;
  const { tree } = backendOf(run);
  if (!tree || !run.baseline) return undefined;
  const changes = completions.flatMap(({ flight: { serial }, delivery: { change, committed } }) => {
    const step = nodeOfAttempt(run, serial)?.id;
    return change && step !== undefined ? { ...change, step, serial, commits: committed?.commits } : [];
  });
  const push = completions.filter(({ isClaim }) => !isClaim).length === attempts.size;
  if (changes.length === 0 && !(push && tree.isAhead)) return undefined;
  const baseline = { head: run.baseline.head, tree: run.baseline.tree };
  return { locator, tree, changes, push, run: { id: run.id, language: run.language, baseline, at: now } };
}

/** Records the run's tree before and after each merge, so that what lies between the two is one attempt's work. */
function recordCheckpoints(
  state: WorkflowState,
  { changes }: TreeMergeActivityInput,
  { tree: { branch }, merges = [] }: TreeMergeActivityResult,
): void {
  for (const [at, { serial, step, commits }] of changes.entries()) {
    const [merge, span] = [merges[at], isolatedSpan(serial, step)];
    if (!merge) continue;
    state.submit({ type: "checkpoint", checkpoint: { branch, ...merge.from }, opens: [span] });
    state.submit({ type: "checkpoint", checkpoint: { branch, ...merge.to }, closes: [{ ...span, commits }] });
  }
}

function record(
  attempts: ActiveAttemptManager,
  { flight: { serial }, delivery }: PendingCompletion,
  conflict?: string,
): void {
  const { state } = attempts;
  const { ending, fingerprint, agent, committed, conversation, files, records } = delivery;
  if (files ?? records) state.log.add({ files, records });
  const step = nodeOfAttempt(state.run, serial)?.id;
  if (step === undefined) return;
  if (fingerprint !== undefined) state.submit({ type: "note", step, serial, tree: fingerprint });
  if (agent) state.submit({ type: "note", step, serial, ...agent });
  if (conversation && conflict === undefined) {
    state.submit({ type: "note", step, serial, conversation: conversation.id });
    attempts.keepers.set(step, conversation.queue);
  }
  const { tree } = backendOf(state.run);
  if (tree && committed?.left && conflict === undefined)
    state.submit({ type: "checkpoint", checkpoint: checkpointOfTree(tree), left: committed.left });
  const result: AttemptResult =
    conflict === undefined ? ending : { ...resultOfText("unavailable", conflict), blocked: true, ...usageOf(ending) };
  state.submit({ type: "end", serial, ...result });
}

function recordAll(attempts: ActiveAttemptManager, count: number, conflicts: Record<number, string> = {}): void {
  for (const completion of attempts.completions.splice(0, count)) {
    record(attempts, completion, conflicts[completion.flight.serial]);
    if (!completion.isClaim) attempts.remove(completion.flight);
  }
}

async function mergeAndRecord(
  attempts: ActiveAttemptManager,
  count: number,
  merge: TreeMergeActivityInput,
): Promise<void> {
  const { state } = attempts;
  const merged = await housekeeping.merge(merge).catch(() => undefined);
  if (merged) {
    recordCheckpoints(state, merge, merged);
    const authority = { ...backendOf(state.run), tree: merged.tree };
    state.submit({ type: "configure", setting: { authority } });
  }
  // If the merge failed, the completions stay queued and it is tried again. Only a cancelled run gives up.
  if (merged || state.run.cancelled !== undefined) recordAll(attempts, count, merged?.conflicts);
}

/** Records the pending completions. Returns a promise if they have to be merged first. */
export function recordCompletions(attempts: ActiveAttemptManager): Promise<void> | undefined {
  while (attempts.completions.length > 0) {
    const completions = attempts.completions.slice(0, MAX_AT_ONCE);
    const merge = mergeRequestFor(attempts, completions);
    if (merge) return mergeAndRecord(attempts, completions.length, merge);
    recordAll(attempts, completions.length);
  }
  return undefined;
}
