// What wfe knows of particular ACP agents: how each must be started for a step, and what each cannot promise.
import { existsSync } from "node:fs";
import { basename, resolve } from "node:path";
import { isClaudeModel } from "../../core/agent-choice.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { parseObject } from "../agent-output.ts";
import type { AgentCallParameters, AgentProgram } from "../provider-interface.ts";
import { permits } from "../tool-call-permissions.ts";

/** How to start one kind of ACP agent, and what to warn its user of. */
interface AcpAgentProfile {
  program?: AgentProgram;
  isForeignModel?(model: string): boolean;
  args?(call: AgentCallParameters): string[];
  env?(call: AgentCallParameters): Record<string, string>;
  /** A sentence for the user about what the agent does without asking for permission. */
  withoutAsking: Localized;
  /** A sentence for the user about the cost and tokens that the agent reports. The agent's name is put before it. */
  usage: Localized;
}

const NO_COST = words(
  "reports no cost: its steps show tokens only, and do not count towards a cost limit.",
  "不报告费用：它执行的步骤只显示 token 数，也不计入费用上限。",
);

/** True of `sonnet` and the like, but not of a full id (`claude-opus-4-1`), which any agent may offer. */
const isClaudeAlias = (model: string): boolean => isClaudeModel(model) && !/^claude-/i.test(model);

const GEMINI: AcpAgentProfile = {
  program: { name: "gemini", npmPackage: "@google/gemini-cli", oldest: "0.72.0" },
  isForeignModel: isClaudeModel,
  // Gemini's file tools refuse every other folder. It splits this option at commas, and fails on a missing folder.
  args: ({ cwd, dirs, runFolder }) =>
    [runFolder, ...dirs]
      .map((folder) => resolve(cwd, folder))
      .filter((folder) => !folder.includes(",") && existsSync(folder))
      .map((folder) => `--include-directories=${folder}`),
  withoutAsking: words(
    "It does not ask before a web search, or for what its own settings allow.",
    "它在搜索网页前不会请求许可，对自身设置已允许的操作也不会。",
  ),
  usage: NO_COST,
};

const QWEN: AcpAgentProfile = {
  program: { name: "qwen", npmPackage: "@qwen-code/qwen-code", oldest: "0.24.4" },
  isForeignModel: isClaudeAlias,
  args: ({ model }) => [
    // Qwen enters plan mode without asking, and needs a person's approval to leave it.
    "--exclude-tools=enter_plan_mode",
    // Within a session Qwen accepts only the models on its list, and saves the choice as the user's default.
    ...(model && !isClaudeModel(model) ? [`--model=${model}`] : []),
  ],
  withoutAsking: words(
    "It does not ask before a command that it takes to be read-only, in any folder, or for what its own settings allow.",
    "对它认为只读的命令（无论读取哪个目录）以及自身设置已允许的操作，它不会请求许可。",
  ),
  usage: NO_COST,
};

/** By default opencode asks only about paths outside the project. These rules replace the user's of the same names. */
function opencodePermissions(call: AgentCallParameters): Record<string, string> {
  const askUnlessAllowed = (tool: string) =>
    permits(call, { tool, kind: "other" }) ? {} : { [tool.toLowerCase()]: "ask" };
  const rules = {
    ...parseObject(call.env.OPENCODE_PERMISSION ?? ""),
    // A subagent's requests for permission never reach the client, so it would wait for ever.
    task: "deny",
    ...((call.access === "read" || call.writes) && { edit: "ask" }),
    ...(call.access !== "full" && { bash: "ask", ...askUnlessAllowed("WebFetch"), ...askUnlessAllowed("WebSearch") }),
  };
  return { OPENCODE_PERMISSION: JSON.stringify(rules) };
}

const OPENCODE: AcpAgentProfile = {
  program: { name: "opencode", npmPackage: "opencode-ai", oldest: "1.19.5" },
  isForeignModel: isClaudeAlias,
  env: opencodePermissions,
  withoutAsking: words(
    "It does not ask before an MCP tool or a bare redirection (> file), or for what its own settings allow an agent.",
    "对 MCP 工具、单独的重定向（> file）以及自身设置中为某个 agent 放行的操作，它不会请求许可。",
  ),
  usage: words(
    "counts the tokens of a turn's last request only. It reports a cost only for a model whose price it knows; other steps do not count towards a cost limit.",
    "只统计每轮最后一次请求的 token 数。它只为已知价格的模型报告费用；其余步骤不计入费用上限。",
  ),
};

const OTHER: AcpAgentProfile = {
  // Without these, Claude's ACP adapters inline each `@path` in the brief and leave background tasks running.
  env: () => ({ CLAUDE_CODE_DISABLE_ATTACHMENTS: "1", CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1" }),
  withoutAsking: words("What its own settings allow, it may do.", "它自身设置已允许的操作无法拦截。"),
  usage: words(
    "may report no cost; such steps do not count towards a cost limit.",
    "可能不报告费用；这样的步骤不计入费用上限。",
  ),
};

/** Recognises an agent by the name of its program, or of the package that `npx` or `bunx` runs. */
export function profileOf([first = "", ...rest]: string[]): AcpAgentProfile {
  const isRunner = ["npx", "bunx"].includes(basename(first));
  const npmPackage = isRunner && rest.find((word) => !word.startsWith("-"))?.replace(/(?<=.)@.*/, "");
  const isNamed = ({ program }: AcpAgentProfile) =>
    program?.name === basename(first) || program?.npmPackage === npmPackage;
  return [GEMINI, QWEN, OPENCODE].find(isNamed) ?? OTHER;
}
