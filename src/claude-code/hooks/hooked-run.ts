// A run as the hooks work on it.

import { inFileOrder } from "../../core/nodes.ts";
import { runningNodes } from "../../core/resume.ts";
import type { StepNode } from "../../core/run.ts";
import { progressOf, statusOf } from "../../core/status.ts";
import type { Language } from "../../core/workflow.ts";
import { demandedLanguage, type Localized } from "../../messages/words.ts";
import { openRun, withOpenRun } from "../../runs/open.ts";
import {
  awaitingReport,
  type Dispatch,
  dispatchOf,
  dispatchSteps,
  patienceMs,
  type SessionView,
  sessionMessage,
} from "../../runs/session.ts";
import { runReference } from "../../store/paths.ts";
import type { RunStore } from "../../store/store.ts";
import { type AgentLaunchRecord, attemptKey, claudePid, readHookState } from "../hook-state.ts";
import { readerType } from "../installation.ts";
import { type HookAnswer, LONGEST_NOTE } from "./event.ts";

type Noted = Pick<SessionView, "run_path" | "status" | "progress" | "dispatch" | "message">;

/** Well within the time that the hooks are given in hooks.json. */
const LONGEST_WAIT_MS = 60_000;

export const languageOf = ({ run }: RunStore): Language => demandedLanguage() ?? run.language;

/** Opens a run for `work`. Warnings go into `warnings`, since nobody reads a hook's stderr. */
export function withHookedRun<T>(
  reference: string,
  work: (store: RunStore) => Promise<T> | T,
  warnings: string[] = [],
): Promise<T> {
  const store: RunStore = openRun(reference, (warning: Localized) => warnings.push(warning[languageOf(store)]));
  return withOpenRun(store, () => work(store));
}

export const withWarnings = (answer: HookAnswer, warnings: string[]): HookAnswer =>
  warnings.length > 0 ? { ...answer, systemMessage: warnings.join("\n") } : answer;

export const hookedNext = (store: RunStore, waits = true): Promise<SessionView> =>
  dispatchSteps(store, {
    language: languageOf(store),
    reader: readerType(),
    hooked: true,
    leavesWork: readHookState("sandboxed"),
    patienceMs: waits ? Math.min(patienceMs(), LONGEST_WAIT_MS) : 0,
  });

export const serialOf = (node: StepNode): number => node.progress.attempt?.serial ?? 0;

/** The steps that were dispatched to this Claude Code and have had no report. */
export function ownSteps({ run }: RunStore): StepNode[] {
  const pid = claudePid();
  const isOwn = ({ progress }: StepNode): boolean => (progress.attempt?.owner?.pid ?? pid) === pid;
  return inFileOrder(runningNodes(run).filter((node) => awaitingReport(run, serialOf(node)) && isOwn(node)));
}

/** Where the run stands, with these dispatches to launch. It changes nothing. */
export function sessionSummary(store: RunStore, dispatch: Dispatch[]): Noted {
  const { completed, total } = progressOf(store.run);
  const message = sessionMessage(store, dispatch.length, true)[languageOf(store)];
  return { run_path: store.path, status: statusOf(store.run), progress: { completed, total }, dispatch, message };
}

/** A call of the Agent tool that Claude Code refused has launched nothing. */
export const unlaunchedSteps = (store: RunStore): StepNode[] =>
  ownSteps(store).filter((node) => !readHookState("launched", attemptKey(store.path, serialOf(node))));

/** The step of that launch, unless its attempt is over or a later call has taken its ticket. */
export function stepOfLaunch({ run }: RunStore, { call, path, serial }: AgentLaunchRecord): StepNode | undefined {
  return (readHookState("call", attemptKey(path, serial)) ?? call) === call ? awaitingReport(run, serial) : undefined;
}

export const dispatchesOf = (store: RunStore, nodes: StepNode[]): Dispatch[] =>
  nodes.map((node) => dispatchOf(store, node, { reader: readerType() }));

/** The hooks know which dispatches were never launched, so a root that asks what is due gets those again. */
export function withUnlaunched(store: RunStore, view: SessionView): SessionView {
  const dispatch = view.status === "running" ? dispatchesOf(store, unlaunchedSteps(store)) : [];
  const running = view.running.filter((id) => !dispatch.some((entry) => entry.id === id));
  return { ...view, ...sessionSummary(store, dispatch), running };
}

const agentCall = ({ description, subagent_type, model, prompt }: Dispatch): object => ({
  description,
  subagent_type,
  model,
  prompt,
});

/** As many as a note has room for, when so many runs share it. The Stop hook brings the rest. */
export function fitting(dispatch: Dispatch[], runs = 1): Dispatch[] {
  let room = LONGEST_NOTE / runs - 1000;
  return dispatch.filter((entry, at) => {
    room -= JSON.stringify(agentCall(entry)).length + 1;
    return at === 0 || room >= 0;
  });
}

/** A session's answer for the model, with no more than it takes to go on. It needs no earlier context. */
export function noteOf({ run_path, status, progress, dispatch, message }: Noted): string {
  const run = runReference(run_path);
  return `wfe: ${JSON.stringify({ run, status, progress, dispatch: dispatch.map(agentCall), message })}`;
}
