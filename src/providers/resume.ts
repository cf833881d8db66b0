// Resumes the conversation of an interrupted attempt.
import { words } from "../messages/words.ts";
import { logLine } from "./ends.ts";
import type { AgentCall } from "./provider.ts";

/** Agents record an interrupted tool call as refused by the user, and would not try it again without this prompt. */
const RESUME_PROMPT = words(
  "This conversation was interrupted; nobody refused anything. Your last tool call may have run in part. Check what is already done, then finish the task, which follows once more.",
  "这段对话曾被中断，并没有人拒绝任何操作。你的最后一次工具调用可能只执行了一部分。请先确认哪些已经完成，再把任务做完。任务重述如下。",
);

const NEW_CONVERSATION = words(
  "The earlier conversation cannot be continued; starting a new one.",
  "无法继续先前的对话，改为重新开始。",
);

/** A resume sends the whole brief again, because the agent may have been interrupted before it stored the brief. */
export const promptOf = (call: AgentCall): string =>
  call.resume ? `${RESUME_PROMPT[call.language]}\n\n${call.brief}` : call.brief;

/** Returns the call without its earlier conversation, and logs that a new one starts. */
export function withoutResume(call: AgentCall): AgentCall {
  logLine(call, NEW_CONVERSATION[call.language]);
  return { ...call, resume: undefined };
}
