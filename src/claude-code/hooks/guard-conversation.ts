// The PreToolUse hook on the main conversation's Bash tool. While the conversation drives a run, the hook refuses a
// commit, and a report for an agent that never ran. It catches a model's short cuts, and is no sandbox.
import { progressOf, statusOf } from "../../core/run-status.ts";
import { type Localized, words } from "../../messages/localization.ts";
import type { Dispatch } from "../../runs/agent-driven-runs.ts";
import { isUnattended } from "../../runs/follow.ts";
import { languageOf } from "../../runs/open.ts";
import { runArgument } from "../../store/paths.ts";
import { cwdOf } from "../../store/run-context.ts";
import type { RunStore } from "../../store/store.ts";
import { followedRuns } from "../hook-state.ts";
import { projectOf } from "../project-runs.ts";
import { dispatchesOf, dispatchesThatFit, noteOf, sessionSummary, withRunInHook } from "./conversation-runs.ts";
import { commandsOf, commitFolders } from "./parse-shell.ts";
import { type HookAnswer, type HookEvent, refuseTool } from "./protocol.ts";

/** Whether this command reports on the dispatch, with `session report` or with `update`. */
function reportsOn(args: string[], { id, ticket }: Dispatch): boolean {
  const at = args.indexOf("update");
  if (at > 0 && /(?:wfe|engine\.py)$/.test(args[at - 1] ?? ""))
    return args[at + 2] === id && args[at + 3] === "completed";
  return args.includes("session") && args.includes("report") && args.includes(ticket);
}

function objection({ run, path }: RunStore, line: string, cwd: string, due: Dispatch[]): Localized | undefined {
  const commands = commandsOf(line);
  if (commands.some((args) => due.some((dispatch) => reportsOn(args, dispatch))))
    return words("No agent was launched for that ticket.", "还没有为这张票据启动智能体。");
  if (!commitFolders(commands, cwd).some((folder) => projectOf(folder) === projectOf(cwdOf(run)))) return undefined;
  const [step, name] = [progressOf(run).current?.id, runArgument(path)];
  return words(
    `Do not commit now: ${run.template} is under way in this repository, and its step "${step}" has not passed. Let the run go on. If the user wants to give it up: wfe cancel ${name}`,
    `现在不能提交：${run.template} 正在此仓库中运行，步骤「${step}」尚未通过。请让它继续。若用户要放弃：wfe cancel ${name}`,
  );
}

export async function guardConversation({ cwd = "." }: HookEvent, command: string): Promise<HookAnswer | undefined> {
  const checkRun = (store: RunStore): HookAnswer | undefined => {
    if (statusOf(store.run) !== "running" || isUnattended(store.run)) return undefined;
    const due = dispatchesOf(store);
    const why = objection(store, command, cwd, due);
    return why && refuseTool(`${why[languageOf(store)]}\n${noteOf(sessionSummary(store, dispatchesThatFit(due)))}`);
  };
  for (const path of followedRuns()) {
    const answer = await withRunInHook(path, checkRun);
    if (answer) return answer;
  }
  return undefined;
}
