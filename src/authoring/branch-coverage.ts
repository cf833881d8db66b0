// Branch coverage for `wfe test`. The branches of a nested workflow are left to that template's own test file.
import { finishWhenOf } from "../core/conclusions.ts";
import type { RunEvent } from "../core/events.ts";
import type { Run, StepNode } from "../core/run.ts";
import { declaringNode, hasFailed, parentOf } from "../core/step-tree-queries.ts";
import { type FailureAction, gotoOf, type Step, type Workflow } from "../core/workflow.ts";
import { oneLine } from "../messages/escape-and-quote.ts";
import { type Localized, words } from "../messages/localization.ts";
import { FINAL_ACTION_WORDS, finalActionOf } from "./step-labels.ts";

export interface ControlFlowBranch {
  step: Step;
  branch:
    | "when-true"
    | "when-false"
    | "retry"
    | "goto"
    | "round"
    | "last-round"
    | "finish-true"
    | "finish-false"
    | "clean-up"
    | FailureAction;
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
    if (step.until && step.until.maxRounds > 1) branches.push("round");
    if (step.until) branches.push("last-round");
    if (step.finishWhen) branches.push("finish-true", "finish-false");
    if (step.always) branches.push("clean-up");
    return branches.map((branch) => ({ step, branch }));
  });
}

function branchIn(run: Run, node: StepNode, event: RunEvent): ControlFlowBranch["branch"] | undefined {
  if (event.type === "admitted") return "when-true";
  if (event.type === "skipped" && event.cause === "when") return "when-false";
  if (event.type === "repeated") return event.isLast ? "last-round" : "round";
  if (event.type === "concluded" && node.id === event.step && finishWhenOf(node))
    return event.finishes ? "finish-true" : "finish-false";
  if (event.type === "released" && hasFailed(run)) return "clean-up";
  if (event.type !== "decided") return undefined;
  // The core pauses instead of following a goto when a step gave no verdict. That is not a branch of the template.
  return "cause" in event.action && event.action.cause === "unjudged" ? undefined : event.action.action;
}

/** The key of the branch that an event shows to be taken, if any. */
export function branchTaken(run: Run, event: RunEvent): string | undefined {
  if (!("step" in event)) return undefined;
  // A goto may have discarded this `for_each` instance already, so fall back to its parent.
  const node = run.nodes.get(event.step ?? "") ?? run.nodes.get(event.step?.replace(/\[\d+\]$/, "") ?? "");
  if (!node || parentOf(declaringNode(node))) return undefined;
  const branch = branchIn(run, node, event);
  return branch && branchKey({ step: node.step, branch });
}

export function branchWords({ step, branch }: ControlFlowBranch): Localized {
  const texts = [
    step.when?.condition.source,
    gotoOf(step)?.goto,
    step.until?.condition.source,
    step.finishWhen?.source,
  ];
  const [condition, target, until, finish] = texts.map((text) => oneLine(text ?? "", 80));
  switch (branch) {
    case "when-true":
      return words(`its condition is true: ${condition}`, `条件成立而执行：${condition}`);
    case "when-false":
      return words(`its condition is false: ${condition}`, `条件不成立而跳过：${condition}`);
    case "retry":
      return words("is tried again", "重试");
    case "goto":
      return words(`sends the work back to ${target}`, `把工作退回 ${target}`);
    case "round":
      return words(`takes another round: until ${until}`, `再做一轮：直到 ${until}`);
    case "last-round":
      return words("uses up its rounds: pause", "轮数用完：暂停");
    case "finish-true":
      return words(`ends the run early: ${finish}`, `提前结束运行：${finish}`);
    case "finish-false":
      return words(`does not end the run early: ${finish}`, `不提前结束运行：${finish}`);
    case "clean-up":
      return words("cleans up after a failure or a cancel", "在失败或取消之后清理");
    default:
      return words(`fails for good: ${FINAL_ACTION_WORDS[branch].en}`, `最终失败：${FINAL_ACTION_WORDS[branch].zh}`);
  }
}
