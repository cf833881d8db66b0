// `approve` and `reject`.
import { areHooksLive } from "../claude-code/hook-state.ts";
import { runningNodes } from "../core/resume.ts";
import { statusOf } from "../core/status.ts";
import { isDriven } from "../drivers/common/owner.ts";
import { EXIT, WfeError } from "../messages/error.ts";
import { reasonWords, wayOn } from "../messages/reasons.ts";
import { shellWord } from "../messages/text.ts";
import { words } from "../messages/words.ts";
import { controlOf } from "../runs/backend.ts";
import { runName, runReference } from "../store/paths.ts";
import type { RunStore } from "../store/store.ts";
import { runView } from "../views/status.ts";
import type { Call } from "./command.ts";
import { textOrStdin } from "./stdin.ts";
import { withRunAsLastSeen } from "./with-run.ts";

/** Whether this process belongs to one of the run's own steps. A worker's copy of the run has another path. */
const isInside = ({ path }: RunStore): boolean => runName(process.env.WFE_RUN ?? "") === runName(path);

const notItsOwnJudge = (): WfeError =>
  new WfeError(
    "own-approval",
    words("A step cannot answer an approval of its own run.", "步骤不能答复自己所在运行的审批。"),
    words("Leave the answer to a person.", "请留给人来答复。"),
  );

export function answer(
  { args: [reference = "", step = "", ...comment], flags, out }: Call,
  approved: boolean,
): Promise<number> {
  return withRunAsLastSeen(reference, out, async (store) => {
    if (isInside(store)) throw notItsOwnJudge();
    await controlOf(store).answer(step, approved, textOrStdin(comment.join(" ")));
    const { run, path } = store;
    if (flags.has("json")) out.json(runView(store, out.language));
    else
      out.print(
        approved ? words(`Approved ${step}.`, `已批准 ${step}。`) : words(`Rejected ${step}.`, `已驳回 ${step}。`),
      );
    // A resume would take the run out of the conversation, and a session's agents over.
    const isInSession =
      areHooksLive() || runningNodes(run).some(({ progress }) => progress.attempt?.owner?.kind !== "wfe");
    const resume = `wfe ${isInSession ? "session next" : "resume"} ${shellWord(runReference(path))}`;
    if (statusOf(run) === "running" && !isDriven(run) && !run.authority)
      out.tell(words(`Go on with: ${resume}`, `继续：${resume}`));
    const way = wayOn(run, runReference(path), isInSession ? "wfe session resume" : undefined);
    for (const line of [reasonWords(run), way]) if (line) out.tell(line);
    return EXIT.done;
  });
}
