// What `wfe approve` and `wfe reject` share.
import { areHooksLive } from "../claude-code/hook-state.ts";
import { isWfeOwned, runningNodes } from "../core/attempt-ownership-and-resume.ts";
import { isFinished, statusOf } from "../core/run-status.ts";
import { shellWord } from "../messages/escape-and-quote.ts";
import { words } from "../messages/localization.ts";
import { reasonWords, resumeHint } from "../messages/stop-reasons.ts";
import { isUnattended } from "../runs/follow.ts";
import { answerApproval } from "../runs/user-requests.ts";
import { runReference } from "../store/paths.ts";
import { runView } from "../views/status-json.ts";
import { textOrStdin } from "./argument-and-stdin-readers.ts";
import type { CommandInvocation } from "./command-types.ts";
import { withRunAsLastSeen } from "./open-run-for-command.ts";
import { tellSummary } from "./tell-summary.ts";

export function answer({ args, flags, out }: CommandInvocation, approved: boolean): Promise<void> {
  const [reference = "", step = "", ...comment] = args;
  return withRunAsLastSeen(reference, out, async (store) => {
    await answerApproval(store, step, approved, textOrStdin(comment.join(" ")));
    const { run, path } = store;
    if (flags.has("json")) out.json(runView(store, out.language));
    else if (approved) out.print(words(`Approved ${step}.`, `已批准 ${step}。`));
    else out.print(words(`Rejected ${step}.`, `已驳回 ${step}。`));
    if (isFinished(statusOf(run))) await tellSummary(store, out);
    // If an agent drives the run, advise `session next`: `wfe resume` would take the run and its steps away from it.
    const isInSession = areHooksLive() || runningNodes(run).some((node) => !isWfeOwned(node));
    const resume = `wfe ${isInSession ? "session next" : "resume"} ${shellWord(runReference(path))}`;
    if (statusOf(run) === "running" && !isUnattended(run)) out.tell(words(`Go on with: ${resume}`, `继续：${resume}`));
    const nextCommand = resumeHint(run, runReference(path), isInSession ? "wfe session resume" : undefined);
    for (const line of [reasonWords(run), nextCommand]) if (line) out.tell(line);
  });
}
