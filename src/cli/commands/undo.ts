import { words } from "../../messages/localization.ts";
import { undoWords } from "../../messages/undo.ts";
import { undoRun } from "../../runs/undo.ts";
import { runReference } from "../../store/paths.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";
import { withRunAsLastSeen } from "../open-run-for-command.ts";

export const command: CliCommand = {
  group: "run",
  usage: "<run> [step]",
  summary: words("Take back a run's changes, or those from one step on", "撤销一次运行的改动，或某一步及其后的改动"),
  example: "wfe undo fix-chain_20260131 --dry-run\nwfe undo fix-chain_20260131 fix",
  flags: {
    "dry-run": { help: words("Only say what would happen", "只说明将发生什么，不做改动") },
    redo: { help: words("Take back the latest undo", "取消上一次撤销") },
    json: JSON_FLAG,
  },
  run: ({ args: [reference = "", step], flags, out }) =>
    withRunAsLastSeen(reference, out, async (store) => {
      const call = { step, dryRun: flags.has("dry-run"), redo: flags.has("redo") };
      const result = await undoRun(store, { ...call, cleanUpWaitMs: Infinity });
      if (flags.has("json")) out.json({ run: store.run.id, dry_run: call.dryRun, redo: call.redo, ...result });
      else for (const line of undoWords(store.run, runReference(store.path), call, result)) out.print(line);
    }),
};
