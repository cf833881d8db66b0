// Driving a run without an agent: in this process, in a background process, or on Temporal's workers.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { conversationFile } from "../brief/step-scope.ts";
import type { RunOptions } from "../core/run.ts";
import { awaitsCleanUp, hasEnded } from "../core/run-status.ts";
import { asOwner } from "../drivers/common/attempt-owner.ts";
import { withQueueLock } from "../drivers/common/queue-folder.ts";
import { reapAbandoned } from "../drivers/common/recover.ts";
import { ensureDirectory, type ResumeOptions, resumeRun } from "../drivers/common/resume-answer-cancel.ts";
import { drive } from "../drivers/local/driver.ts";
import { handBackToDriver, runDetached, runUnattended, type UnattendedOptions } from "../drivers/local/unattended.ts";
import { isEngineWork } from "../drivers/session/background-step-runner.ts";
import { requireSdk } from "../drivers/temporal/require-sdk.ts";
import type { TemporalOptions } from "../drivers/temporal/start-run.ts";
import { wfeHome } from "../files/paths.ts";
import { type Localized, words } from "../messages/localization.ts";
import { asWfeError, WfeError } from "../messages/wfe-error.ts";
import { missingVariable } from "../providers/provider-env.ts";
import { checkDefaultProvider } from "../providers/provider-registry.ts";
import { loadSettings } from "../settings/load-settings.ts";
import type { RunStore } from "../store/store.ts";
import { beginOperation } from "./open.ts";
import { removeRunFiles } from "./remove-run-files.ts";
import { temporalControl } from "./user-requests.ts";

export type { ResumeOptions, UnattendedOptions };

export interface HandOverOptions {
  /** Left out for a run that has just been created. */
  resume?: ResumeOptions;
  /** The driver waits for an unavailable provider instead of pausing. */
  wait?: boolean;
  /** Starts a background process to drive a local run. */
  detach?: boolean;
  /** Moves a local run to this Temporal server, for good. */
  temporal?: Omit<TemporalOptions, "wait">;
}

/** Drops the options that are undefined. In a resume they would erase the run's stored ones. */
export const withoutUnset = (options: RunOptions): RunOptions =>
  Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));

const CONVERSATION_IS_SENT = words(
  "The template reads run.conversation, so the conversation's recent text goes to the Temporal server or the git remote too.",
  "模板读取了 run.conversation，因此最近的对话内容也会发送到 Temporal 服务器或 git 远程仓库。",
);

const noCwdOnTemporal = (): WfeError =>
  new WfeError(
    "cwd-on-temporal",
    words(
      "--cwd means nothing to a run on Temporal: its steps work in the workers' own folders.",
      "--cwd 对 Temporal 上的运行没有意义：它的步骤在 worker 自己的目录中工作。",
    ),
    words("Resume it without --cwd.", "请去掉 --cwd 再继续。"),
  );

/** Drives a local run in this process until the run ends or pauses, or `signal` fires. */
export async function driveRun(store: RunStore, options: UnattendedOptions): Promise<void> {
  beginOperation(store, options.answers?.length ? "answer" : "drive");
  await runUnattended(store, options);
}

async function moveRun(store: RunStore, { resume, wait, temporal }: HandOverOptions): Promise<void> {
  requireSdk("client");
  if (resume) await resumeRun(store, resume);
  if (resume && hasEnded(store.run)) return;
  if (existsSync(conversationFile(store.path))) store.warn(CONVERSATION_IS_SENT);
  try {
    const { moveToTemporal } = await import("../drivers/temporal/start-run.ts");
    await moveToTemporal(store, { ...temporal, wait: wait || undefined });
  } catch (error) {
    // A new run that never reached Temporal is not kept.
    if (!resume && !store.run.authority) removeRunFiles(store.path);
    throw error;
  }
}

async function handOverInQueue(store: RunStore, options: HandOverOptions): Promise<"background" | undefined> {
  const { wait, detach } = options;
  // The queue keeps `--wait`, so that it outlives the driver.
  const resume =
    wait && options.resume ? { ...options.resume, queue: { ...options.resume.queue, wait } } : options.resume;
  if (!resume || !(await handBackToDriver(store, resume))) {
    if (!detach) return undefined;
    // Until the driver is in line, a later run could take this one's turn.
    await withQueueLock(dirname(store.path), () => runDetached(store, { resume }));
  }
  await (await import("./queue.ts")).awaitPlaceInQueue(store);
  return "background";
}

/**
 * Gives the run to a driver that outlives this process, and returns which kind. A run on Temporal always goes on there.
 * For a local run with neither `detach` nor `temporal` it does nothing and returns undefined: the caller must drive it.
 * A paused or queued run whose driver has not left it yet goes back to that driver.
 */
export async function handOverRun(
  store: RunStore,
  options: HandOverOptions,
): Promise<"temporal" | "background" | undefined> {
  const { wait, detach, temporal } = options;
  beginOperation(store, "drive");
  const isInQueue = Boolean(store.run.queue ?? options.resume?.queue);
  if (options.resume?.queue && (temporal || store.run.authority))
    throw (await import("./queue.ts")).noQueueOnTemporal();
  if (isInQueue && !temporal && !store.run.authority) return handOverInQueue(store, options);
  const { resume } = options;
  if (store.run.authority && resume?.cwd !== undefined) throw noCwdOnTemporal();
  if (store.run.authority) await (await temporalControl(store)).resume(resume ?? {}, wait);
  else if (temporal) await moveRun(store, options);
  else if (resume && (await handBackToDriver(store, resume))) return "background";
  else if (detach) await runDetached(store, { resume, wait });
  else return undefined;
  return store.run.authority || temporal ? "temporal" : "background";
}

/** Runs the commands and checks that are due in a run which an agent or a script drives. */
export async function performEngineWork(store: RunStore, signal: AbortSignal): Promise<void> {
  beginOperation(store, "engine-work");
  const settings = await loadSettings(store.run.home);
  await asOwner(store.path, (owner) => drive(store, { settings, owner, signal, only: isEngineWork }));
}

/** Drives a failed or cancelled run until its clean-up has ended. Unlike a resume, it never revives the run's work. */
export async function driveCleanUp(store: RunStore, signal: AbortSignal): Promise<void> {
  beginOperation(store, "drive");
  if (!awaitsCleanUp(store.run)) return;
  await ensureDirectory(store);
  // Whoever cancelled the run may have been killed before they had ended its processes.
  await reapAbandoned(store);
  await runUnattended(store, { settings: await loadSettings(store.run.home), signal }).catch((error: unknown) => {
    // Another driver has come first, and does the same.
    if (asWfeError(error).code !== "driven") throw error;
  });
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
  const { runWorker } = await import("../drivers/temporal/worker/worker.ts");
  await runWorker({ address, settings, jobs: jobs ?? settings.jobs, signal, tell });
}
