// PreToolUse in a step's agent: holds it to the step's folder and `access`. It only refuses; the user's rules decide the rest.
import type { AgentStep, Language } from "../../core/workflow.ts";
import { chooseLanguage, words } from "../../messages/words.ts";
import { type Grant, permits, type ToolAction } from "../../providers/access.ts";
import { grantOf } from "../../steps/grant.ts";
import { cwdOf } from "../../store/context.ts";
import type { AgentLaunchRecord } from "../hook-state.ts";
import { type HookAnswer, type HookEvent, refuseTool } from "./event.ts";
import { stepOfLaunch, withHookedRun } from "./hooked-run.ts";
import { wrongFolder } from "./wrong-folder.ts";

const OVER = words(
  "Your attempt is over: its run was cancelled, or the step was taken up again. Do nothing more, and stop.",
  "你的这次尝试已经结束：运行被取消，或该步骤已被重新接手。请不要再做任何事，直接结束。",
);

function judge(
  { tool_name: tool = "", tool_input }: HookEvent,
  grant: Grant,
  language: Language,
): HookAnswer | undefined {
  const { command = "", file_path, notebook_path } = tool_input ?? {};
  const file = file_path ?? notebook_path;
  const other: ToolAction = file === undefined ? { kind: "other", tool } : { kind: "edit", tool, paths: [file] };
  if (permits(grant, tool === "Bash" ? { kind: "run", tool, command } : other)) return undefined;
  if (grant.access === "edit" && file !== undefined) {
    const folders = [grant.cwd, ...grant.dirs].join(", ");
    return refuseTool(
      words(`This step may edit files only in: ${folders}`, `本步骤只能编辑这些目录中的文件：${folders}`)[language],
    );
  }
  const further = grant.allow.map((entry) => `, \`${entry}\``).join("");
  // Auto mode tells every agent that it may change files with sed and heredocs.
  const instead =
    grant.access === "edit"
      ? words(" Change files with the Edit and Write tools.", "改文件请用 Edit 和 Write 工具。")
      : words("", "");
  const refusal = words(
    `This step has "${grant.access}" access, which does not cover that. It may run reading commands within its folders (git diff, log, show, status; ls, cat, grep, find)${further}, without variables, substitutions or redirections.${instead.en} If the task needs more, report "failed" and say what.`,
    `本步骤的权限是 "${grant.access}"，不包含该操作。它只能在自己的目录内运行只读命令（git diff、log、show、status；ls、cat、grep、find）${further}，且不得使用变量、命令替换或重定向。${instead.zh}若任务确实需要更多权限，请报告 "failed" 并说明。`,
  );
  return refuseTool(refusal[language]);
}

/** Without a launch it is a reader whose step is not known, and may do no more than read. */
export async function guardAgent(
  event: HookEvent,
  launch: AgentLaunchRecord | undefined,
): Promise<HookAnswer | undefined> {
  if (!launch) {
    const cwd = event.cwd ?? process.cwd();
    return judge(event, { access: "read", allow: [], cwd, dirs: [], runFolder: cwd }, chooseLanguage(undefined));
  }
  return withHookedRun(launch.path, async (store) => {
    const { run } = store;
    const node = stepOfLaunch(store, launch);
    if (!node) return refuseTool(OVER[run.language]);
    const grant = await grantOf(store, node, node.step as AgentStep, cwdOf(run, node));
    const astray = wrongFolder(event, grant);
    if (astray) return refuseTool(astray[run.language]);
    return grant.access === "full" ? undefined : judge(event, grant, run.language);
  });
}
