// Tells the user what an agent was refused, and which key of the step would permit it.

import { dirname, resolve } from "node:path";
import { type AttemptResult, resultText, withText } from "../core/attempt-result.ts";
import { type Localized, words } from "../messages/words.ts";
import { permits, type ToolAction } from "./access.ts";
import { excerpt } from "./ends.ts";
import type { AgentCall } from "./provider.ts";

const MAX_DENIALS_SHOWN = 5;

/** An action in a few words, for a log or an error. */
export function describeAction(call: AgentCall, action: ToolAction): string {
  if (action.kind === "other") return excerpt(call, action.tool);
  return excerpt(call, action.kind === "run" ? `$ ${action.command}` : `${action.tool} ${action.paths.join(" ")}`);
}

function remedyFor(call: AgentCall, action: ToolAction): Localized {
  const add = (key: string): Localized => words(`give the step ${key}`, `请为该步骤设置 ${key}`);
  const list = (key: string, entry: string): string => `\`${key}: [${JSON.stringify(excerpt(call, entry))}]\``;
  if (permits(call, action))
    return words(
      "the step permits it, but the agent's own settings or safeguards do not",
      "该步骤允许此操作，但智能体自身的设置或保护规则不允许",
    );
  if (action.kind === "other") return add(list("allow", action.tool));
  if (action.kind === "run") {
    const allow = list("allow", action.command);
    return words(`give the step ${allow} or \`access: full\``, `请为该步骤设置 ${allow} 或 \`access: full\``);
  }
  if (action.kind === "edit" && call.access === "read") return add("`access: edit`");
  return add(list("dirs", dirname(resolve(call.cwd, action.paths[0] ?? "."))));
}

/** Appends the denied actions to a crashed or failed result, which they may explain. Other results are left alone. */
export function withDenials(call: AgentCall, result: AttemptResult, denied: readonly ToolAction[]): AttemptResult {
  const distinct = new Map(denied.map((action) => [describeAction(call, action), action]));
  const note = [...distinct]
    .slice(-MAX_DENIALS_SHOWN)
    .map(([what, action]) => {
      const remedy = remedyFor(call, action);
      return words(`\nDenied: ${what} (${remedy.en})`, `\n被拒绝：${what}（${remedy.zh}）`)[call.language];
    })
    .join("");
  return result.end === "crashed" || result.end === "failed" ? withText(result, resultText(result) + note) : result;
}
