// Going on with the conversation of an attempt that was cut short.
import { words } from "../messages/words.ts";
import { logLine } from "./ends.ts";
import type { AgentCall } from "./provider.ts";

/** An agent records a stopped tool call as refused by the user, which would keep it from trying again. */
const GO_ON = words(
  "This conversation was interrupted; nobody refused anything. Your last tool call may have run in part. Check what is already done, then finish the task, which follows once more.",
  "这段对话曾被中断，并没有人拒绝任何操作。你的最后一次工具调用可能只执行了一部分。请先确认哪些已经完成，再把任务做完。任务重述如下。",
);

const AFRESH = words(
  "The earlier conversation cannot be continued; starting a new one.",
  "无法继续先前的对话，改为重新开始。",
);

/** The whole brief even on a resume: the cut may have come before the agent had stored it. */
export const promptOf = (call: AgentCall): string =>
  call.resume ? `${GO_ON[call.language]}\n\n${call.brief}` : call.brief;

/** The same call without its earlier conversation. Says so in the log. */
export function afresh(call: AgentCall): AgentCall {
  logLine(call, AFRESH[call.language]);
  return { ...call, resume: undefined };
}
