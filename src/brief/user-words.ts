// Words the user's notes and answers for an agent.
import type { StepNode, UserMessage } from "../core/run.ts";
import { userMessagesOf } from "../core/user-messages.ts";
import { words } from "../messages/localization.ts";
import { wholeResult } from "../store/large-result-files.ts";
import type { RunContext } from "../store/run-context.ts";

function messageSection({ path, run }: RunContext, { text, question }: UserMessage): string {
  const said = wholeResult(path, text).text;
  if (!question) return `### ${words("Note", "留言")[run.language]}\n\n${said}`;
  const asked = wholeResult(path, question.text).text;
  return words(
    `### Answer to ${question.step}\n\nQuestion: ${asked}\n\nAnswer: ${said}`,
    `### 对 ${question.step} 的答复\n\n问题：${asked}\n\n答复：${said}`,
  )[run.language];
}

/** A section for each of the run's messages, from the one with this index on. */
export const userWordSections = (context: RunContext, from = 0): string[] =>
  userMessagesOf(context.run)
    .slice(from)
    .map((message) => messageSection(context, message));

/** What to send an agent at work that has been given the first `heard` messages. */
export function userWordsSince(context: RunContext, heard: number): string {
  const lead = words("The user has added this to your task.", "用户为你的任务补充了以下内容。");
  return [lead[context.run.language], ...userWordSections(context, heard)].join("\n\n");
}

/** The user's answer, if the step's conversation goes on from its agent's question. */
export function answerFor({ path, run }: RunContext, { id, progress }: StepNode): string | undefined {
  if (progress.notes?.at(-1)?.kind !== "answered") return undefined;
  const answer = userMessagesOf(run).findLast(({ question }) => question?.step === id);
  return answer && wholeResult(path, answer.text).text;
}
