// The ways that a template's own steps can go. Those of a nested workflow are for its own test file.
import type { RunEvent } from "../core/events.ts";
import { declared, parentOf } from "../core/nodes.ts";
import type { Run } from "../core/run.ts";
import { gotoOf } from "../core/step.ts";
import type { FailureAction, Step, Workflow } from "../core/workflow.ts";
import { oneLine } from "../messages/text.ts";
import { type Localized, words } from "../messages/words.ts";
import { ENDINGS, endingOf } from "./traits.ts";

export interface Branch {
  step: Step;
  branch: "when-true" | "when-false" | "retry" | "goto" | FailureAction;
}

export const keyOf = ({ step, branch }: Branch): string => `${branch} ${step.id}`;

/** Any step can abort, so that is a branch only after a goto's last loop. */
export function branchesOf({ steps }: Workflow): Branch[] {
  return steps.flatMap((step) => {
    const [goto, ending] = [gotoOf(step), endingOf(step)];
    const branches: Branch["branch"][] = step.when ? ["when-true", "when-false"] : [];
    if (step.maxAttempts > 1) branches.push("retry");
    if (goto?.maxLoops) branches.push("goto");
    if (goto || ending !== "abort") branches.push(ending);
    return branches.map((branch) => ({ step, branch }));
  });
}

function branchIn(event: RunEvent): Branch["branch"] | undefined {
  if (event.type === "admitted") return "when-true";
  if (event.type === "skipped") return "when-false";
  if (event.type !== "decided") return undefined;
  // This pause takes the place of a goto, and is not the template's own.
  return "cause" in event.action && event.action.cause === "unjudged" ? undefined : event.action.action;
}

/** The key of the branch that an event takes. */
export function branchTaken(run: Run, event: RunEvent): string | undefined {
  const branch = branchIn(event);
  if (!branch || !("step" in event)) return undefined;
  // An instance whose goto has applied is gone already.
  const node = run.nodes.get(event.step ?? "") ?? run.nodes.get(event.step?.replace(/\[\d+\]$/, "") ?? "");
  return node && !parentOf(declared(node)) ? keyOf({ step: node.step, branch }) : undefined;
}

export function branchWords({ step, branch }: Branch): Localized {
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
      return words(`fails for good: ${ENDINGS[branch].en}`, `最终失败：${ENDINGS[branch].zh}`);
  }
}
