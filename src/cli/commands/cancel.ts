import { failedCleanUps } from "../../core/control-status.ts";
import type { Run } from "../../core/run.ts";
import { awaitsCleanUp } from "../../core/run-status.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { EXIT } from "../../messages/wfe-error.ts";
import { recordCancel } from "../../runs/user-requests.ts";
import { cleanUpLines, unseenNoteLines } from "../../terminal/closing-lines.ts";
import { runView } from "../../views/status-json.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";
import { withRunAsLastSeen } from "../open-run-for-command.ts";
import { showCleanUp } from "../show-clean-up.ts";
import { resumeCommandOf } from "../talk-to-run.ts";
import { tellSummary } from "../tell-summary.ts";

function headline(run: Run, cancelled: boolean): Localized {
  const { id } = run;
  if (cancelled) return words(`Cancelled ${id}`, `已取消 ${id}`);
  return awaitsCleanUp(run)
    ? words(`${id} had already stopped, and only its clean-up is left.`, `${id} 此前已经停止，只剩清理步骤。`)
    : words(`${id} had already ended.`, `${id} 此前已经结束。`);
}

function exitStatusOf(run: Run): number {
  if (awaitsCleanUp(run)) return EXIT.paused;
  return failedCleanUps(run).length > 0 ? EXIT.failed : EXIT.done;
}

export const command: CliCommand = {
  group: "run",
  usage: "<run>",
  summary: words("End a run and its processes, and run its clean-up", "结束一次运行及其进程，并执行其清理步骤"),
  example: "wfe cancel fix-chain_20260131",
  flags: { json: JSON_FLAG },
  run: ({ args: [reference = ""], flags, out }) =>
    withRunAsLastSeen(reference, out, async (store) => {
      const cancelled = await recordCancel(store);
      const hasCleanUp = awaitsCleanUp(store.run);
      if (!flags.has("json")) out.print(headline(store.run, cancelled));
      const cleanUp = await showCleanUp(store, out);
      const { run, path } = store;
      if (flags.has("json")) out.json(runView(store, out.language));
      if (cleanUp === "interrupted") return EXIT.interrupted;
      if (!cancelled && !hasCleanUp) return EXIT.done;
      await tellSummary(store, out);
      for (const line of unseenNoteLines(path, run)) out.tell(line);
      if (cleanUp === "goes-on" || !hasCleanUp) return EXIT.done;
      for (const line of cleanUpLines(path, run, resumeCommandOf(run))) out.tell(line);
      return exitStatusOf(run);
    }),
};
