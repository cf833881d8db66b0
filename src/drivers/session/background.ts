// What a short command does about work that is not its caller's: commands, checks, and agents that the caller cannot launch.
// A detached process owns that work, because the caller's own time limit may be shorter than a build.

import { isWfeOwned, runningNodes } from "../../core/resume.ts";
import type { Run, StepNode } from "../../core/run.ts";
import { NEVER, type NextActions, nextActions } from "../../core/schedule.ts";
import { isSandboxed } from "../../messages/sandbox.ts";
import { sleep } from "../../process/sleep.ts";
import type { RunStore } from "../../store/store.ts";
import type { Detached } from "../common/detach.ts";
import { evaluateSteps } from "../common/evaluate.ts";
import { isDriven, now } from "../common/owner.ts";
import { recover } from "../common/recover.ts";
import { keptOutsideBy } from "./subagents.ts";

/** How long a caller with agents to launch still waits, so that a quick command's followers go out with them. */
const BRIEF_WAIT_MS = 5000;
const POLL_MS = 10;

/** How long a short command waits before it says that work goes on. */
export const patienceMs = (): number => 1000 * Number(process.env.WFE_WAIT_SECONDS ?? 60) || 0;

/** Whether `wfe` runs the step itself: a command, the checks of a report, or an agent that the caller cannot launch. */
export const isEngineWork = ({ step, progress }: StepNode, run: Run): boolean =>
  step.kind !== "agent" || progress.claim !== undefined || keptOutsideBy(run, step) !== undefined;

const callersActions = (run: Run): NextActions =>
  nextActions(run, { ...now(), canRun: (node) => !isEngineWork(node, run) });

/** The steps for the caller to launch now. */
export const callersSteps = (run: Run): StepNode[] => callersActions(run).start;

export interface WaitOptions {
  /** How long to wait for the engine's own work. */
  patienceMs?: number;
  /** Starts none of that work, and leaves it to a later call, such as one in the user's sandbox. */
  leavesWork?: boolean;
}

/** In a sandbox, and as the first process of a container, our end is the end of all that we started. */
const takesWorkerAlong = (): boolean => isSandboxed() || process.pid === 1;

/**
 * Gets the engine's own work going, and waits a while for it. With `until`, it waits only for that;
 * else until nothing is left that could give the caller more to do.
 */
export async function advance(store: RunStore, wait: WaitOptions, until?: () => boolean): Promise<void> {
  const [start, patience] = [Date.now(), wait.patienceMs ?? patienceMs()];
  let worker: Detached | undefined;
  for (; !isDriven(store.run); await sleep(POLL_MS), store.refresh()) {
    await recover(store);
    await evaluateSteps(store);
    const { run } = store;
    const running = runningNodes(run);
    const engine = nextActions(run, { ...now(), canRun: (node) => isEngineWork(node, run), maxStarts: 0 });
    const isWorking = running.some(isWfeOwned);
    const needsWorker = !isWorking && (engine.hasWork || engine.check.length > 0);
    if (needsWorker && wait.leavesWork) break;
    if (needsWorker && worker?.status) throw worker.failure();
    if (needsWorker && (!worker || worker.status === 0))
      worker = (await import("../common/detach.ts")).detach(store, ["work", store.path]);
    if (worker && worker.status === undefined && takesWorkerAlong()) continue;
    const waited = Date.now() - start;
    const caller = callersActions(run);
    if (waited >= patience || until?.() || !(needsWorker || isWorking || caller.wakeAt !== NEVER)) break;
    const isChecking = running.some(({ progress }) => progress.claim);
    if (!until && !isChecking && waited >= BRIEF_WAIT_MS && caller.start.length > 0) break;
  }
  const warnings = worker?.output();
  if (warnings) store.warn({ en: warnings, zh: warnings });
}
