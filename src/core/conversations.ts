// Which of the agents' own conversations a run keeps, so that a later attempt can go on with one.
import type { AgentConversation, Run, StepNode } from "./run.ts";

/** Records the conversation of the step's open attempt. With null, the one that the step had is out of date. */
export function noteConversation(_run: Run, { progress }: StepNode, id: string | null): void {
  if (id === null) progress.conversation = undefined;
  else if (id && id !== progress.conversation?.id)
    progress.conversation = { id, provider: progress.attempt?.provider, costUsd: 0 };
}

/** Only the provider that has held a conversation can go on with it. Format 1 did not record which one that was. */
export const isHeldBy = (conversation: AgentConversation, provider: string): boolean =>
  (conversation.provider ?? provider) === provider;

const isContinued = ({ step, group }: StepNode): boolean =>
  !step.forEach && group.nodes.some((other) => other.step.kind === "agent" && other.step.continues === step.id);

/** For a try that is over. Its conversation is kept only if it completed, and another step `continues` it. */
export function endConversation(node: StepNode): void {
  const { progress } = node;
  if (progress.phase === "completed" && (progress.conversation ?? progress.finalConversation) && isContinued(node))
    progress.finalConversation = progress.conversation;
  progress.conversation = undefined;
}
