// `approve` and `reject`.
import { statusOf } from "../core/status.ts";
import { isDriven } from "../engine/background.ts";
import { statusView } from "../engine/views.ts";
import { EXIT } from "../messages/error.ts";
import { reasonWords, wayOn } from "../messages/reasons.ts";
import { shellWord } from "../messages/text.ts";
import { words } from "../messages/words.ts";
import { runReference } from "../store/paths.ts";
import { controlOf } from "../temporal/authority.ts";
import type { Call } from "./command.ts";
import { textOrStdin } from "./stdin.ts";
import { withRunAsLastSeen } from "./with-run.ts";

export function answer(
  { args: [reference = "", step = "", comment], flags, out }: Call,
  approved: boolean,
): Promise<number> {
  return withRunAsLastSeen(reference, out, async (store) => {
    await controlOf(store).answer(step, approved, textOrStdin(comment));
    const { run, path } = store;
    if (flags.has("json")) out.json({ run_path: path, ...statusView(store, out.language) });
    else
      out.print(
        approved ? words(`Approved ${step}.`, `已批准 ${step}。`) : words(`Rejected ${step}.`, `已驳回 ${step}。`),
      );
    const resume = `wfe resume ${shellWord(runReference(path))}`;
    if (statusOf(run) === "running" && !isDriven(run) && !run.authority)
      out.tell(words(`Go on with: ${resume}`, `继续：${resume}`));
    for (const line of [reasonWords(run), wayOn(run, runReference(path))]) if (line) out.tell(line);
    return EXIT.done;
  });
}
