// Resumes a local run, records what the user says to it, or cancels it.
import { existsSync } from "node:fs";
import { runningNodes } from "../../core/attempt-ownership-and-resume.ts";
import type { ResumeRequest, UserRequest } from "../../core/requests.ts";
import type { RunOptions } from "../../core/run.ts";
import { statusOf } from "../../core/run-status.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";
import { missingSecrets } from "../../secrets/hide-secret-inputs.ts";
import type { RunStore } from "../../store/store.ts";
import { isDriven } from "./attempt-owner.ts";
import { evaluateSteps } from "./evaluate-due-steps.ts";
import { adoptDirectory, refusalErrorOf, request } from "./record-request.ts";
import { reapAbandoned, reaperOf } from "./recover.ts";

export interface ResumeOptions {
  from?: ResumeRequest["from"];
  skip?: string[];
  /** Takes the template as it is now. */
  reload?: boolean;
  /** New values for inputs, which hold for what is still to be done. */
  inputs?: Record<string, string>;
  /** The folder to which the run's directory has moved. */
  cwd?: string;
  /** These replace the run's stored options of the same name. */
  options?: RunOptions;
}

async function ensureDirectory({ run }: RunStore): Promise<void> {
  if (run.worktree) await (await import("../../workspace/worktree.ts")).restoreWorktree(run.worktree);
  if (run.cwd === undefined || existsSync(run.cwd)) return;
  throw new WfeError(
    "no-such-folder",
    words(`The run works in ${run.cwd}, which no longer exists.`, `该运行的工作目录 ${run.cwd} 已不存在。`),
    words(
      "Bring the folder back (a link to its new place will do), or cancel the run.",
      "请恢复该目录（指向新位置的链接也可以），或取消该运行。",
    ),
  );
}

/** Gives fresh tries to the steps that stopped the run, and requeues interrupted ones. It starts nothing: the caller drives. */
export async function resumeRun(store: RunStore, { from, skip, reload, options }: ResumeOptions = {}): Promise<void> {
  const isDone = statusOf(store.run) === "completed";
  if (isDone && from === undefined && !skip?.length && !reload) {
    await reapAbandoned(store);
    // The run's driver may have died before it wrote the run file for the last time.
    return store.snapshot();
  }
  const wanted: ResumeRequest = { from, skip };
  if (reload) wanted.reload = await (await import("./load-edited-template.ts")).reloadedTemplate(store);
  if (store.run.cancelled === undefined || from !== undefined) await ensureDirectory(store);
  await reapAbandoned(store);
  store.change((submit) => {
    const { run } = store;
    if (run.driver && isDriven(run)) throw refusalErrorOf(store, { code: "driven", owner: run.driver });
    // The options come first, so that a run with a raised budget does not count as pausing again.
    if (options && Object.keys(options).length > 0)
      submit({ type: "configure", setting: { options: { ...run.options, ...options } } });
    const refusal = submit({ type: "resume", ...wanted });
    if (refusal) throw refusalErrorOf(store, refusal);
  });
  adoptDirectory(store);
  for (const name of missingSecrets(store.run.inputs)) {
    store.warn(
      words(
        `An input of this run holds the secret ${name}, which is not set here: steps will get a placeholder.`,
        `该运行的输入含有机密 ${name}，但当前环境未设置它：步骤只会得到占位符。`,
      ),
    );
  }
}

/** Records an answer, a note or a pause. An approval that is due is opened first, so that it can be answered. */
export async function recordUserRequest(store: RunStore, wanted: UserRequest): Promise<void> {
  if (wanted.type === "answer" || wanted.type === "reply") await evaluateSteps(store);
  request(store, wanted);
}

/** Ends the run and its processes. Says whether there was anything to end. */
export async function cancelRun(store: RunStore, reason?: string): Promise<boolean> {
  await reapAbandoned(store);
  const reap = store.change((submit) => {
    const { run } = store;
    const [before, reapAll] = [run.seq, reaperOf(store, runningNodes(run))];
    submit({ type: "cancel", reason: reason ?? words("by the user", "用户取消")[run.language] });
    return run.seq === before ? undefined : reapAll;
  });
  await reap?.();
  return reap !== undefined;
}
