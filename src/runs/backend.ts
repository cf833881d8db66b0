// A run has one authority: its own files, or a Temporal server, which those files then only mirror. Front ends act on a
// run through here, and need not know which. The hot commands pass through it, so it loads nothing until it must.
import type { Run } from "../core/run.ts";
import { isFinished } from "../core/status.ts";
import type { ResumeOptions } from "../drivers/common/control.ts";
import type { TemporalBackend } from "../drivers/temporal/protocol.ts";
import { readCursor } from "../drivers/temporal/sync-state.ts";
import type { Localized } from "../messages/words.ts";
import type { RunSummary } from "../store/listing.ts";
import type { RunStore } from "../store/store.ts";

/** After each of these, `store.run` shows its effect. A refusal is thrown. */
export interface Control {
  answer(step: string, approved: boolean, comment?: string): Promise<void>;
  /** Says whether there was anything to end. */
  cancel(): Promise<boolean>;
  /** Returns once something that outlives this process drives the run, or the run is at rest. */
  resumeDetached(resumption: ResumeOptions, wait?: boolean): Promise<void>;
  /** Catches up with the authority. Where that cannot be reached, it warns, and the run stays as it was last seen. */
  refresh(): Promise<void>;
}

const localControl = (store: RunStore): Control => ({
  answer: async (step, approved, comment) =>
    (await import("../drivers/common/control.ts")).answerApproval(store, step, approved, comment),
  cancel: async () => (await import("../drivers/common/control.ts")).cancelRun(store),
  resumeDetached: async (resume, wait) =>
    (await import("../drivers/local/unattended.ts")).runDetached(store, { resume, wait }),
  refresh: async () => store.refresh(),
});

const remoteControl = (store: RunStore): Control => ({
  answer: async (...answer) =>
    (await (await import("../drivers/temporal/remote-runs.ts")).reach(store)).answer(...answer),
  cancel: async () => (await (await import("../drivers/temporal/remote-runs.ts")).reach(store)).cancel(),
  resumeDetached: async (...how) =>
    (await (await import("../drivers/temporal/remote-runs.ts")).reach(store)).resume(...how),
  refresh: async () => (await import("../drivers/temporal/remote-runs.ts")).refreshMirror(store),
});

export const controlOf = (store: RunStore): Control => (store.run.authority ? remoteControl : localControl)(store);

/** Brings the unfinished runs on Temporal among these up to date. Says whether there were any, and so whether to list again. */
export async function refreshListed(runs: RunSummary[], warn: (message: Localized) => void): Promise<boolean> {
  const mirrors = runs.filter(({ path, status }) => !isFinished(status) && readCursor(path));
  if (mirrors.length === 0) return false;
  const { refreshMirrorAt } = await import("../drivers/temporal/remote-runs.ts");
  await Promise.all(mirrors.map(({ path }) => refreshMirrorAt(path, warn)));
  return true;
}

/** The branch that holds a run's work, if it has one of its own. On Temporal it is a remote's. */
export function branchOf({ authority, worktree }: Run): { branch: string; remote?: string } | undefined {
  const { tree, remote } = (authority as TemporalBackend | undefined) ?? {};
  return tree ? { branch: tree.branch, remote } : worktree;
}
