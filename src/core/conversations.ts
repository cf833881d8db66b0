// Which of the agents' own conversations a run keeps, so that a later attempt can go on with one.
import { isolatingNodes } from "./isolated-trees.ts";
import type { AgentConversation, Run, StepNode } from "./run.ts";
import { sibling } from "./step-tree-queries.ts";
import type { CostAndTokenUsage } from "./token-usage.ts";

/** Records the conversation of the step's open attempt. With null, the one that the step had is out of date. */
export function noteConversation({ progress }: StepNode, id: string | null, inherited?: CostAndTokenUsage): void {
  if (id === null) progress.conversation = undefined;
  else if (id && id !== progress.conversation?.id)
    progress.conversation = { id, provider: progress.attempt?.provider, costUsd: 0, ...inherited };
}

/** Only the provider that has held a conversation can go on with it. Format 1 did not record which one that was. */
export const isHeldBy = (conversation: AgentConversation, provider: string): boolean =>
  (conversation.provider ?? provider) === provider;

const continuersOf = ({ step, group }: StepNode): StepNode[] =>
  step.forEach ? [] : group.nodes.filter((other) => other.step.kind === "agent" && other.step.continues === step.id);

export const isContinued = (node: StepNode): boolean => continuersOf(node).length > 0;

/** For a try that is over. Its conversation is kept only if it completed, and another step `continues` it. */
export function endConversation(node: StepNode): void {
  const { progress } = node;
  if (progress.phase === "completed" && (progress.conversation ?? progress.finalConversation) && isContinued(node))
    progress.finalConversation = progress.conversation;
  progress.conversation = undefined;
}

/** The step whose conversation this one `continues`. */
export function continuedNode(run: Run, node: StepNode): StepNode | undefined {
  const { step } = node;
  return step.kind === "agent" && step.continues !== undefined ? sibling(run, node, step.continues) : undefined;
}

/** Why a step cannot continue another's conversation: that step has left none, or has worked in another tree. */
export type ContinuationObstacle = "none" | "tree";

/** Every try, round and instance of a step goes on from the same point: where `from` completed. */
export function conversationToContinue(node: StepNode, from: StepNode): AgentConversation | ContinuationObstacle {
  const { phase, finalConversation, last } = from.progress;
  if (phase !== "completed" || !finalConversation) return "none";
  // A conversation is full of its tree's paths, and would lead the agent to work there.
  const hasNewTree = isolatingNodes(node).some(
    ({ progress }) => (progress.isolation?.serial ?? 0) > (last?.serial ?? 0),
  );
  return from.step.isolate || node.step.isolate || hasNewTree ? "tree" : finalConversation;
}

/** Whether no other attempt has gone on from there, and no other step will. Only then need the conversation not be forked. */
export const isSoleContinuation = ({ step, progress }: StepNode, from: StepNode): boolean =>
  !step.forEach && continuersOf(from).length === 1 && (progress.last?.serial ?? 0) < (from.progress.last?.serial ?? 0);
