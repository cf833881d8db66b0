// Performs one attempt, for every driver.

import type { AttemptResult } from "../core/attempt-result.ts";
import { DEFAULT_TIMEOUT_MS } from "../core/limits.ts";
import { type Usage, usageOf } from "../core/usage.ts";
import { explain, systemCode } from "../messages/error.ts";
import { duration } from "../messages/time.ts";
import { words } from "../messages/words.ts";
import { whileAwake } from "../process/awake.ts";
import { providerSecrets } from "../providers/variables.ts";
import { secretsIn } from "../secrets/mask.ts";
import { cwdOf } from "../store/context.ts";
import { keepResult } from "../store/results.ts";
import { performAgent } from "./agent.ts";
import type { AttemptContext, AttemptRequest, Outcome } from "./attempt.ts";
import { checkClaim } from "./check.ts";
import { performCommand } from "./command.ts";
import { environmentOf } from "./environment.ts";
import { openLog } from "./log.ts";
import { afterRunningFor } from "./timer.ts";

/** The one list of the kinds of step that do work. The others only need opening. */
function performKind(work: AttemptContext): Promise<Outcome> {
  const { step, progress } = work.node;
  switch (step.kind) {
    case "agent":
      return progress.claim ? checkClaim(work, step, progress.claim) : performAgent(work, step);
    case "command":
      return performCommand(work, step);
    default:
      throw new Error(`a step of kind ${step.kind} has no attempts to perform`);
  }
}

async function withinTimeout(
  assignment: AttemptRequest,
  env: Record<string, string>,
  secrets: string[],
): Promise<Outcome> {
  const { context, node, serial, signal } = assignment;
  const limit = node.step.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  const stop = new AbortController();
  let timedOut = false;
  const abort = (): void => stop.abort();
  const stopTimer = afterRunningFor(limit, () => {
    timedOut = !signal.aborted;
    abort();
  });
  if (signal.aborted) abort();
  signal.addEventListener("abort", abort);
  const log = openLog(context, serial, secrets);
  try {
    const work = { ...assignment, cwd: cwdOf(context.run, node), env, secrets, log: log.write, signal: stop.signal };
    const outcome = await whileAwake(() => performKind(work));
    if (!timedOut) return outcome;
    const why = words(
      `Timed out after ${duration(limit)}. A longer "timeout" gives the step more time.`,
      `超时（${duration(limit)}）。可调大该步骤的 "timeout"。`,
    );
    const said = outcome.end === "crashed" ? `\n${outcome.text}` : "";
    return { end: "crashed", text: why[context.run.language] + said, ...usageOf(outcome) };
  } finally {
    stopTimer();
    signal.removeEventListener("abort", abort);
    log.close();
  }
}

/**
 * Calls the agent or runs the command; or, where the step holds a claim, checks that. Returns once its processes are gone.
 * It throws only where the disk fails it, which is no fault of the step's.
 */
export async function perform(assignment: AttemptRequest): Promise<AttemptResult> {
  const { context, node, serial, signal } = assignment;
  let secrets: string[] | undefined;
  let usage: Usage = {};
  try {
    const env = await environmentOf(context, node, serial);
    secrets = secretsIn({ ...env, ...providerSecrets(assignment.settings, env) });
    const { text, data, ...ending } = await withinTimeout(assignment, env, secrets);
    usage = usageOf(ending);
    if (signal.aborted && ending.end === "crashed") return { end: "interrupted", ...usage };
    return { ...ending, result: keepResult(context.path, { text, data }, secrets) };
  } catch (error) {
    if (systemCode(error)) throw error;
    if (signal.aborted) return { end: "interrupted", ...usage };
    return {
      end: "crashed",
      ...usage,
      result: keepResult(context.path, { text: explain(error, context.run.language) }, secrets),
    };
  }
}
