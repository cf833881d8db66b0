import { wfeHome } from "../../files/paths.ts";
import { printable } from "../../messages/escape-and-quote.ts";
import { chooseLanguage, words } from "../../messages/localization.ts";
import { explain } from "../../messages/wfe-error.ts";
import { languageSetting } from "../../settings/load-settings.ts";
import { type HookAnswer, type HookEvent, tellModel } from "./protocol.ts";

/** The answer of a hook that has itself failed. It reports the error, and blocks nothing. */
export async function faultAnswer(event: HookEvent, error: unknown): Promise<HookAnswer> {
  const language = chooseLanguage(await languageSetting(wfeHome()));
  const cause = printable(explain(error, language));
  const systemMessage = words(`A hook of wfe failed: ${cause}`, `wfe 的钩子出错：${cause}`)[language];
  const isSubagentsTool = event.agent_id !== undefined && event.tool_name !== "Agent";
  if (isSubagentsTool || !/^(?:PostToolUse|UserPromptSubmit)/.test(event.hook_event_name ?? ""))
    return { systemMessage };
  const byHand = words(
    "Pass on the agent's report yourself: wfe session report <ticket> <outcome> -",
    "请自行转交智能体的报告：wfe session report <ticket> <outcome> -",
  );
  return tellModel(event, [systemMessage, byHand[language]], [systemMessage]);
}
