// An isolated tree is a clone, and its work is merged by git. So `isolate` is refused where git cannot answer.
import type { Workflow } from "../core/workflow.ts";
import { words } from "../messages/localization.ts";
import { WfeError } from "../messages/wfe-error.ts";

export const isolationNeedsGit = (step: string, cwd: string): WfeError =>
  new WfeError(
    "no-repository",
    words(
      `The step "${step}" has "isolate", which needs a git repository, and git finds none that it can use at ${cwd}.`,
      `步骤「${step}」设置了 "isolate"，这需要 git 仓库，而 git 在 ${cwd} 找不到可用的仓库。`,
    ),
    words('Run "git init" there, or remove "isolate".', '请在那里执行 "git init"，或去掉 "isolate"。'),
  );

/** For a workflow whose folder is outside git. A nested workflow with a `cwd` is judged when that folder is known. */
export function refuseIsolation({ steps }: Workflow, cwd: string): void {
  for (const step of steps) {
    if (step.kind === "approval" || (step.kind === "workflow" && step.workflow.cwd)) continue;
    if (step.isolate) throw isolationNeedsGit(step.id, cwd);
    if (step.kind === "workflow") refuseIsolation(step.workflow, cwd);
  }
}
