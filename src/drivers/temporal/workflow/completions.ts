// An attempt's end goes on record only once its work is in the run's tree, so that whatever follows it sees that work.
import { nodeOfAttempt } from "../../../core/nodes.ts";
import { usageOf } from "../../../core/usage.ts";
import { backendOf, type MergeRequest, type PendingCompletion } from "../protocol.ts";
import type { ActiveAttempts } from "./active-attempts.ts";
import { housekeeping } from "./housekeeping.ts";
import type { WorkflowState } from "./state.ts";

const MAX_AT_ONCE = 100;

/** What git has to do before these can land, if anything. The branch follows whenever no other attempt is under way. */
function mergeFor(
  { run, locator, now }: WorkflowState,
  flights: ActiveAttempts,
  landings: PendingCompletion[],
): MergeRequest | undefined {
  const { tree } = backendOf(run);
  if (!tree || !run.baseline) return undefined;
  const changes = landings.flatMap(({ flight: { serial }, delivery: { change } }) => {
    const step = nodeOfAttempt(run, serial)?.id;
    return change && step !== undefined ? { ...change, step, serial } : [];
  });
  const push = landings.filter(({ isClaim }) => !isClaim).length === flights.size;
  if (changes.length === 0 && !(push && tree.isAhead)) return undefined;
  const baseline = { head: run.baseline.head, tree: run.baseline.tree };
  return { locator, tree, changes, push, run: { id: run.id, language: run.language, baseline, at: now } };
}

function record(
  ledger: WorkflowState,
  { flight: { serial }, delivery }: PendingCompletion,
  conflict: string | undefined,
): void {
  const { ending, fingerprint, agent, files, records } = delivery;
  if (files ?? records) ledger.feed.add({ files, records });
  const step = nodeOfAttempt(ledger.run, serial)?.id;
  if (step === undefined) return;
  if (fingerprint !== undefined) ledger.submit({ type: "note", step, serial, tree: fingerprint });
  if (agent) ledger.submit({ type: "note", step, serial, ...agent });
  if (conflict === undefined) ledger.submit({ type: "end", serial, ...ending });
  else {
    const result = { text: conflict };
    ledger.submit({ type: "end", serial, end: "unavailable", blocked: true, result, ...usageOf(ending) });
  }
}

function recordAll(
  ledger: WorkflowState,
  flights: ActiveAttempts,
  count: number,
  conflicts: Record<number, string> = {},
): void {
  for (const landing of flights.landings.splice(0, count)) {
    record(ledger, landing, conflicts[landing.flight.serial]);
    if (!landing.isClaim) flights.landed(landing.flight);
  }
}

async function mergeAndRecord(
  ledger: WorkflowState,
  flights: ActiveAttempts,
  count: number,
  merge: MergeRequest,
): Promise<void> {
  const merged = await housekeeping.merge(merge).catch(() => undefined);
  if (merged) {
    const authority = { ...backendOf(ledger.run), tree: merged.tree };
    ledger.submit({ type: "configure", setting: { authority } });
  }
  // While the remote is out of reach, the work waits for it: only a cancelled run gives up.
  if (merged || ledger.run.cancelled !== undefined) recordAll(ledger, flights, count, merged?.conflicts);
}

/** Records what has come back. Gives a promise where git must do its part first. */
export function recordCompletions(ledger: WorkflowState, flights: ActiveAttempts): Promise<void> | undefined {
  while (flights.landings.length > 0) {
    const landings = flights.landings.slice(0, MAX_AT_ONCE);
    const merge = mergeFor(ledger, flights, landings);
    if (merge) return mergeAndRecord(ledger, flights, landings.length, merge);
    recordAll(ledger, flights, landings.length);
  }
  return undefined;
}
