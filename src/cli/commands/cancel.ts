import { words } from "../../messages/localization.ts";
import { cancelRun } from "../../runs/user-requests.ts";
import { unseenNoteLines } from "../../terminal/closing-lines.ts";
import { runView } from "../../views/status-json.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";
import { withRunAsLastSeen } from "../open-run-for-command.ts";
import { tellSummary } from "../tell-summary.ts";

export const command: CliCommand = {
  group: "run",
  usage: "<run>",
  summary: words("End a run and its processes", "结束一次运行及其进程"),
  example: "wfe cancel fix-chain_20260131",
  flags: { json: JSON_FLAG },
  run: ({ args: [reference = ""], flags, out }) =>
    withRunAsLastSeen(reference, out, async (store) => {
      const [cancelled, { id }] = [await cancelRun(store), store.run];
      if (flags.has("json")) out.json(runView(store, out.language));
      else if (cancelled) out.print(words(`Cancelled ${id}`, `已取消 ${id}`));
      else out.print(words(`${id} had already ended.`, `${id} 此前已经结束。`));
      if (!cancelled) return;
      await tellSummary(store, out);
      for (const line of unseenNoteLines(store.path, store.run)) out.tell(line);
    }),
};
