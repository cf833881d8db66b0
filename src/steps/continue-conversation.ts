// Finds the earlier step's conversation that an attempt `continues`, and says in its log what becomes of that.
import { continuedNode, conversationToContinue, isHeldBy, isSoleContinuation } from "../core/conversations.ts";
import { newConversationWords } from "../messages/conversations.ts";
import { type Localized, words } from "../messages/localization.ts";
import type { AgentCallParameters } from "../providers/provider-interface.ts";
import type { AttemptContext } from "./attempt-input-types.ts";

/** With `isResumed` the step has a conversation of its own by now, and needs the earlier one only if that is lost. */
export function conversationToGoOnFrom(
  { context: { run }, node, log, lacksContinued }: AttemptContext,
  provider: string,
  isResumed: boolean,
): AgentCallParameters["continues"] {
  const from = continuedNode(run, node);
  if (!from) return undefined;
  const say = (line: Localized): undefined => void (isResumed || log(`${line[run.language]}\n`));
  const found = conversationToContinue(node, from);
  if (typeof found === "string") return say(newConversationWords(from.id, found));
  if (!isHeldBy(found, provider)) return say(newConversationWords(from.id, "provider"));
  if (lacksContinued) return say(newConversationWords(from.id, "worker"));
  say(words(`Going on from the conversation of "${from.id}".`, `接着「${from.id}」的对话继续。`));
  const { id: conversation, costUsd, tokens } = found;
  return { conversation, costUsd, tokens, step: from.id, isSoleUse: isSoleContinuation(node, from) };
}
