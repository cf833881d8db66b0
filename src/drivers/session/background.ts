// What a short command does about work that is not its caller's: commands, checks, and agents that the caller cannot launch.
// A detached process owns that work, because the caller's own time limit may be shorter than a build.

import { isDue, readyNodes, unevaluatedNodes } from "../../core/ready.ts";
import { runningNodes } from "../../core/resume.ts";
import type { Run, StepNode } from "../../core/run.ts";
import { isSandboxed } from "../../messages/sandbox.ts";
import { sleep } from "../../process/sleep.ts";
import type { RunStore } from "../../store/store.ts";
import type { Detached } from "../common/detach.ts";
import { evaluateSteps } from "../common/evaluate.ts";
import { isDriven } from "../common/owner.ts";
import { recover } from "../common/recover.ts";
import { keptOutsideBy } from "./subagents.ts";

/** How long a caller with agents to launch still waits, so that a quick command's followers go out with them. */
const BRIEF_WAIT_MS = 5000;
const POLL_MS = 10;

/** How long a short command waits before it says that work goes on. */
export const patienceMs = (): number => 1000 * Number(process.env.WFE_WAIT_SECONDS ?? 60) || 0;

export const isEngineWork = ({ step, progress }: StepNode): boolean =>
  step.kind !== "agent" || progress.claim !== undefined || keptOutsideBy(step) !== undefined;

/** The steps for the caller to launch now. */
export const callersSteps = (run: Run): StepNode[] =>
  isDriven(run) ? [] : [...readyNodes(run)].filter((node) => !isEngineWork(node) && isDue(node, Date.now()));

function outlook(run: Run): { needsWorker: boolean; isWorking: boolean; isChecking: boolean; isDelayed: boolean } {
  const [ready, running] = [[...readyNodes(run)], runningNodes(run)];
  const isWorking = running.some(({ progress }) => progress.attempt?.owner?.kind === "wfe");
  const isChecking = running.some(({ progress }) => progress.claim);
  const isDelayed = [...ready, ...unevaluatedNodes(run)].some((node) => !isDue(node, Date.now()));
  return { needsWorker: !isWorking && (isChecking || ready.some(isEngineWork)), isWorking, isChecking, isDelayed };
}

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
    const { needsWorker, isWorking, isChecking, isDelayed } = outlook(store.run);
    if (needsWorker && wait.leavesWork) break;
    if (needsWorker && worker?.status) throw worker.failure();
    if (needsWorker && (!worker || worker.status === 0))
      worker = (await import("../common/detach.ts")).detach(store, ["work", store.path]);
    if (worker && worker.status === undefined && takesWorkerAlong()) continue;
    const waited = Date.now() - start;
    if (waited >= patience || until?.() || !(needsWorker || isWorking || isDelayed)) break;
    if (!until && !isChecking && waited >= BRIEF_WAIT_MS && callersSteps(store.run).length > 0) break;
  }
  const warnings = worker?.output();
  if (warnings) store.warn({ en: warnings, zh: warnings });
}
