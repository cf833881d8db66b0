// Branch coverage for `wfe test`. The branches of a nested workflow are left to that template's own test file.
import type { RunEvent } from "../core/events.ts";
import type { Run } from "../core/run.ts";
import { declaringNode, parentOf } from "../core/step-tree-queries.ts";
import { type FailureAction, gotoOf, type Step, type Workflow } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import { FINAL_ACTION_WORDS, finalActionOf } from "./step-labels.ts";

export interface ControlFlowBranch {
  step: Step;
  branch: "when-true" | "when-false" | "retry" | "goto" | FailureAction;
}

export const branchKey = ({ step, branch }: ControlFlowBranch): string => `${branch} ${step.id}`;

/** All branches of a workflow. Any step can abort, so an abort counts as a branch only after a goto's last loop. */
export function branchesOf({ steps }: Workflow): ControlFlowBranch[] {
  return steps.flatMap((step) => {
    const [goto, finalAction] = [gotoOf(step), finalActionOf(step)];
    const branches: ControlFlowBranch["branch"][] = step.when ? ["when-true", "when-false"] : [];
    if (step.maxAttempts > 1) branches.push("retry");
    if (goto?.maxLoops) branches.push("goto");
    if (goto || finalAction !== "abort") branches.push(finalAction);
    return branches.map((branch) => ({ step, branch }));
  });
}

function branchIn(event: RunEvent): ControlFlowBranch["branch"] | undefined {
  if (event.type === "admitted") return "when-true";
  if (event.type === "skipped") return "when-false";
  if (event.type !== "decided") return undefined;
  // The core pauses instead of following a goto when a step gave no verdict. That is not a branch of the template.
  return "cause" in event.action && event.action.cause === "unjudged" ? undefined : event.action.action;
}

/** The key of the branch that an event shows to be taken, if any. */
export function branchTaken(run: Run, event: RunEvent): string | undefined {
  const branch = branchIn(event);
  if (!branch || !("step" in event)) return undefined;
  // A goto may have discarded this `for_each` instance already, so fall back to its parent.
  const node = run.nodes.get(event.step ?? "") ?? run.nodes.get(event.step?.replace(/\[\d+\]$/, "") ?? "");
  return node && !parentOf(declaringNode(node)) ? branchKey({ step: node.step, branch }) : undefined;
}

export function branchWords({ step, branch }: ControlFlowBranch): Localized {
  const [condition, target] = [step.when?.condition.source, gotoOf(step)?.goto].map((text) => oneLine(text ?? "", 80));
  switch (branch) {
    case "when-true":
      return words(`its condition is true: ${condition}`, `条件成立而执行：${condition}`);
    case "when-false":
      return words(`its condition is false: ${condition}`, `条件不成立而跳过：${condition}`);
    case "retry":
      return words("is tried again", "重试");
    case "goto":
      return words(`sends the work back to ${target}`, `把工作退回 ${target}`);
    default:
      return words(`fails for good: ${FINAL_ACTION_WORDS[branch].en}`, `最终失败：${FINAL_ACTION_WORDS[branch].zh}`);
  }
}
