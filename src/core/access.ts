import { kindOf } from "./nodes.ts";
import type { Node, Run } from "./run.ts";
import type { Access, AgentStep } from "./workflow.ts";

export const ACCESS_LEVELS: readonly Access[] = ["read", "edit", "full"];

const rank = (access: Access = "full"): number => ACCESS_LEVELS.indexOf(access);

/** Whether the user's ceiling is below what the step asks for. It then loses its `allow` too. */
export const isCapped = (run: Run, step: AgentStep): boolean => rank(run.options.access) < rank(step.access);

export const accessOf = (run: Run, step: AgentStep): Access =>
  (isCapped(run, step) ? run.options.access : step.access) ?? "full";

export function mayWrite(run: Run, node: Node): boolean {
  const kind = kindOf(node);
  return kind === "command" || (node.step.kind === "agent" && kind === "agent" && accessOf(run, node.step) !== "read");
}

/** Whether a step that may change files was at work during the node's attempt. */
export function ranBesideWriter(run: Run, node: Node): boolean {
  if ((run.writerEndedAt ?? 0) > (node.progress.startedAt ?? 0)) return true;
  return [...run.tally.busy].some((other) => other.progress.attempt && mayWrite(run, other));
}
