// Providers that are unavailable. A step goes on with the first of its providers that is available, and waits if it has
// none. An outage covers every model of its provider, except those that a `fallback` names, which have their own.
import { isSameChoice, type ProviderDefaults, providersOf } from "./agent-choice.ts";
import type { AttemptResult } from "./attempt-result.ts";
import type { RunEvent } from "./events.ts";
import type { Outage, Run, StepNode } from "./run.ts";
import { doesWork } from "./step-tree-queries.ts";
import type { ProviderChoice } from "./workflow.ts";

/** If a provider names no time for its return, it is tried again after this long, and the wait doubles each time. */
const FIRST_WAIT_MS = 30_000;
const LONGEST_WAIT_MS = 1_800_000;

/** When to try a provider again that was unavailable at `at`, and `earlier` times in a row before that. */
export const waitAfter = (at: number, earlier: number, resetAt = 0): number =>
  resetAt > at ? resetAt + 1000 : at + Math.min(FIRST_WAIT_MS * 2 ** earlier, LONGEST_WAIT_MS);

/** Empty while the run has met no outage, and for a step that calls no agent now. */
function choicesOf({ options, providerDefaults, outages }: Run, node: StepNode): ProviderChoice[] {
  const { step, progress } = node;
  const callsAgent = step.kind === "agent" && doesWork(node) && !progress.claim;
  return outages && providerDefaults && callsAgent ? providersOf(options, step, providerDefaults) : [];
}

const outageOf = ({ outages }: Run, choice: ProviderChoice): Outage | undefined =>
  outages?.find((outage) => isSameChoice(outage.choice, choice));

const isAvailable = (run: Run, choice: ProviderChoice): boolean => outageOf(run, choice)?.until === undefined;

/** Whether all the step's providers are unavailable. */
export function lacksProvider(run: Run, node: StepNode): boolean {
  const choices = choicesOf(run, node);
  return choices.length > 0 && !choices.some((choice) => isAvailable(run, choice));
}

/** The provider that the step's next attempt gets in place of its own. */
export function fallbackFor(run: Run, node: StepNode): ProviderChoice | undefined {
  const choices = choicesOf(run, node);
  const available = choices.find((choice) => isAvailable(run, choice));
  return available === choices[0] ? undefined : available;
}

/** Whether some step lacks a provider whose dependencies are done, even if the run is paused for another reason too. */
export const isAnyProviderAwaited = (run: Run): boolean =>
  run.outages !== undefined &&
  [run.tally.cleanUps, ...[...run.tally.offering].map(({ startable }) => startable)].some((nodes) =>
    [...nodes].some((node) => lacksProvider(run, node)),
  );

/** In the order of the step's providers. */
export const outagesOf = (run: Run, node: StepNode): Outage[] =>
  choicesOf(run, node).flatMap((choice) => outageOf(run, choice) ?? []);

/** For a step that lacks a provider: the error of each, and the reset time of the one that is tried first. */
export function describeOutages(run: Run, node: StepNode): Pick<Outage, "step" | "error" | "resetAt"> {
  const outages = outagesOf(run, node);
  const [first] = outages.toSorted((a, b) => (a.until ?? 0) - (b.until ?? 0));
  const met = run.nodes.get(first?.step ?? "");
  const step = met?.progress.phase === "pending" && lacksProvider(run, met) ? met.id : node.id;
  return { step, error: [...new Set(outages.map(({ error }) => error))].join("\n"), resetAt: first?.resetAt };
}

export const nextRecoveryAt = ({ outages = [] }: Run): number =>
  Math.min(...outages.map(({ until }) => until ?? Number.POSITIVE_INFINITY));

/** Ends the outages whose time is up. */
export function recoveryEvents({ outages = [] }: Run, at: number): RunEvent[] {
  const choices = outages.filter(({ until }) => until !== undefined && until <= at).map(({ choice }) => choice);
  return choices.length > 0 ? [{ type: "recovered", choices }] : [];
}

export function applyRecovery(run: Run, choices: ProviderChoice[] | undefined): void {
  if (!choices) run.outages = undefined;
  for (const outage of (choices ?? []).flatMap((choice) => outageOf(run, choice) ?? [])) outage.until = undefined;
}

const choiceOfAttempt = (run: Run, { step, progress }: StepNode): ProviderChoice | undefined =>
  progress.attempt?.fallback ??
  (step.kind === "agent" && run.providerDefaults ? providersOf(run.options, step, run.providerDefaults)[0] : undefined);

/** Records that the open attempt's provider is unavailable. Says whether the step has any other provider. */
export function applyOutage(
  run: Run,
  node: StepNode,
  defaults: ProviderDefaults,
  { result, resetAt }: Pick<AttemptResult, "result" | "resetAt">,
): boolean {
  run.providerDefaults = defaults;
  const choice = choiceOfAttempt(run, node);
  if (!choice) return false;
  const known = outageOf(run, choice);
  // Parallel attempts that meet the same outage do not lengthen the wait.
  const count = (known?.count ?? 0) + (known?.until === undefined ? 1 : 0);
  const until = waitAfter(run.updatedAt, count - 1, resetAt);
  const others = (run.outages ?? []).filter((outage) => outage !== known);
  run.outages = [...others, { choice, step: node.id, error: result?.text ?? "", resetAt, until, count }];
  return choicesOf(run, node).length > 1;
}

/** The open attempt's provider has answered. An attempt from before the outage does not show that it is over. */
export function forgetOutage(run: Run, node: StepNode): void {
  const choice = run.outages && choiceOfAttempt(run, node);
  const others = run.outages?.filter(
    (each) => !choice || each.until !== undefined || !isSameChoice(each.choice, choice),
  );
  if (others) run.outages = others.length > 0 ? others : undefined;
}
