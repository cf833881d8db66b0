// issue-chain promises that nothing is pushed before its approval, and a run on Temporal pushes from its first moment.
import { runText } from "../../core/commit-step.ts";
import type { Step } from "../../core/workflow.ts";
import { words } from "../../messages/localization.ts";
import { WfeError } from "../../messages/wfe-error.ts";

const proposes = (step: Step): boolean =>
  step.kind === "workflow" ? step.workflow.steps.some(proposes) : /\bwfe +github +propose\b/.test(runText(step));

export function refusePullRequests(steps: Step[]): void {
  if (!steps.some(proposes)) return;
  throw new WfeError(
    "pull-request-on-temporal",
    words(
      "This template pushes nothing until you approve its pull request. On Temporal, the workers share all work through the remote, so it would be pushed before that.",
      "此模板承诺在你批准拉取请求之前不推送任何内容；而在 Temporal 上，worker 之间要通过远程仓库共享全部改动，批准之前就会推送。",
    ),
    words(
      "Run it without --temporal. With --worktree or --queue, it leaves you free to work meanwhile.",
      "请去掉 --temporal 运行。加上 --worktree 或 --queue，就不耽误你同时做别的事。",
    ),
  );
}
