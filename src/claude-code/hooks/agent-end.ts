// The hooks for a subagent's end: they record its report and dispatch the next steps, so the model relays nothing.
import { STOPPED_BY_USER } from "../../core/display-status.ts";
import { openQuestions } from "../../core/questions.ts";
import { words } from "../../messages/localization.ts";
import { explain, WfeError } from "../../messages/wfe-error.ts";
import { claudeResetTimeIn } from "../../providers/outages.ts";
import { findReport } from "../../providers/parse-agent-report.ts";
import { endInOutage, endWithoutVerdict, reportAttempt } from "../../runs/agent-driven-runs.ts";
import { languageOf } from "../../runs/open.ts";
import { sealer, unseal } from "../../secrets/seal.ts";
import type { RunStore } from "../../store/store.ts";
import { rememberAskingAgent } from "../asking-agents.ts";
import {
  type AgentLaunchRecord,
  dropHookState,
  followWhileRunning,
  readHookState,
  setHookState,
} from "../hook-state.ts";
import { dispatchesThatFit, dispatchFromHook, noteOf, stepOfLaunch, withRunInHook } from "./conversation-runs.ts";
import { logSubagentEnd } from "./log-subagent-tools.ts";
import { takeUnheardWords } from "./pass-on-notes.ts";
import { type HookAnswer, type HookEvent, keepGoing, tellModel } from "./protocol.ts";

/** How a subagent ended, as the main conversation was told: with its answer, or with the error that stopped it. */
export type SubagentOutcome = { launch: AgentLaunchRecord } & ({ answer: string } | { error: string; byUser: boolean });

const SHAPE = '{"outcome": "completed" | "rejected" | "failed" | "question", "summary": "…"}';
const ASK_AGAIN = words(
  `Your answer does not end with a report. Finish any work that is left, then end with the JSON that your brief asks for, and nothing after it: ${SHAPE}`,
  `你的回答没有以报告结尾。请先完成剩余工作，再以任务书要求的 JSON 结尾，其后不要再写任何内容：${SHAPE}`,
);
const NO_REPORT = words("The agent ended without a report. It last said: ", "智能体结束时没有给出报告。它最后说：");

const REPORT_AGAIN = words(
  "Your report is not recorded yet. Do what this calls for, and then end with your whole report again.",
  "你的报告尚未记录。请先按上述内容处理，再重新以完整的报告结尾。",
);

const TOO_LATE = words(
  "That agent's attempt was already over, so its result changes nothing. Do not report it.",
  "该智能体的这次尝试此前已经结束，其结果不再起作用，无需汇报。",
);

/** Whether background work is going on that this agent may have started, and that would wake it again. */
const maySayMore = ({ agent_id, background_tasks = [] }: HookEvent): boolean =>
  background_tasks.some(({ id }) => id !== agent_id && readHookState("agent", id) === undefined);

/** The SubagentStop hook. It records the report at once: Claude Code may be closed before the conversation is told. */
export function agentStopped(event: HookEvent, launch: AgentLaunchRecord): Promise<HookAnswer | undefined> {
  const { call, path, serial } = launch;
  return withRunInHook(path, async (store) => {
    if (!stepOfLaunch(store, launch)) return undefined;
    logSubagentEnd(event, launch);
    const last = event.last_assistant_message ?? "";
    const answer = findReport(last) ? last : unseal(readHookState("held", call) ?? sealer()(last));
    const report = findReport(answer);
    const sealed = sealer()(answer);
    setHookState("answer", call, sealed);
    const news = takeUnheardWords(store, launch);
    if (news !== undefined) {
      if (report) setHookState("held", call, sealed);
      return keepGoing(`${news}\n\n${(report ? REPORT_AGAIN : ASK_AGAIN)[store.run.language]}`);
    }
    noteQuestion(event, store, launch, answer);
    if (report && !maySayMore(event)) await recordAnswer(store, serial, answer);
    return report || event.stop_hook_active ? undefined : keepGoing(ASK_AGAIN[store.run.language]);
  });
}

/** An agent calls SubagentHandback only once, so its message is the report even if background tasks still run. */
export function agentHandedBack(event: HookEvent, launch: AgentLaunchRecord): Promise<undefined> {
  return withRunInHook(launch.path, async (store) => {
    if (!stepOfLaunch(store, launch)) return undefined;
    logSubagentEnd(event, launch);
    const answer = event.tool_input?.message ?? "";
    setHookState("answer", launch.call, sealer()(answer));
    noteQuestion(event, store, launch, answer);
    await recordAnswer(store, launch.serial, answer);
    return undefined;
  });
}

/** If the answer ends with a question, remembers the agent, which is to go on once the user has answered. */
function noteQuestion(event: HookEvent, store: RunStore, launch: AgentLaunchRecord, answer: string): void {
  const node = stepOfLaunch(store, launch);
  if (!node || !event.agent_id || findReport(answer)?.outcome !== "question") return;
  setHookState("asked", event.agent_id, { path: launch.path, serial: launch.serial });
  rememberAskingAgent(store, node, event.agent_id, launch.call);
}

async function recordAnswer(store: RunStore, serial: number, answer: string): Promise<void> {
  const { language } = store.run;
  const report = findReport(answer);
  try {
    if (report) await reportAttempt(store, serial, report);
    else await endWithoutVerdict(store, serial, "crashed", NO_REPORT[language] + answer.slice(-2000));
  } catch (error) {
    if (!(error instanceof WfeError && error.code === "limit")) throw error;
    await endWithoutVerdict(store, serial, "crashed", explain(error, language));
  }
}

/** Records how the subagent ended. Returns whether the attempt was still this subagent's at that time. */
async function recordEnd(store: RunStore, end: SubagentOutcome): Promise<boolean> {
  const { call, serial } = end.launch;
  const answer = readHookState("answer", call);
  if (!stepOfLaunch(store, end.launch)) return answer !== undefined;
  const held = "error" in end && !end.byUser ? readHookState("held", call) : undefined;
  // An error in the turn that a late note gave the agent does not cost the report that it had already given.
  if (held) await recordAnswer(store, serial, unseal(held));
  // An API error or the user stopped the subagent. Neither is the task's fault, so no try is used.
  else if ("error" in end && end.byUser) await endWithoutVerdict(store, serial, "unavailable", STOPPED_BY_USER);
  else if ("error" in end) await endInOutage(store, serial, end.error, claudeResetTimeIn(end.error));
  else await recordAnswer(store, serial, answer ? unseal(answer) : end.answer);
  return true;
}

/** Handles the news that subagents have ended: a task notification, a handed-back report, or a blocking call's return. */
export async function agentsEnded(event: HookEvent, ends: SubagentOutcome[]): Promise<HookAnswer> {
  const paths = [...new Set(ends.map(({ launch }) => launch.path))];
  const warnings: string[] = [];
  const recordAndDispatch = async (store: RunStore): Promise<string> => {
    const own = ends.filter(({ launch }) => launch.path === store.path);
    let counted = 0;
    for (const end of own) if (await recordEnd(store, end)) counted += 1;
    for (const { launch } of own)
      for (const kind of ["launch", "answer", "held"] as const) dropHookState(kind, launch.call);
    // These attempts were taken over, and whoever took them drives the run now.
    if (counted === 0) return `wfe: ${TOO_LATE[languageOf(store)]}`;
    const hasAsked = openQuestions(store.run).some(({ serial }) => own.some(({ launch }) => launch.serial === serial));
    const view = await dispatchFromHook(store, !hasAsked);
    followWhileRunning(view);
    return noteOf({ ...view, dispatch: dispatchesThatFit(view.dispatch, paths.length) });
  };
  const notes = await Promise.all(paths.map((path) => withRunInHook(path, recordAndDispatch, warnings)));
  return tellModel(event, notes, warnings);
}
