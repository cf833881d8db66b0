import { words } from "../../messages/localization.ts";
import { mergeWords } from "../../messages/merge.ts";
import { EXIT } from "../../messages/wfe-error.ts";
import { mergeRun } from "../../runs/merge.ts";
import { runArgument } from "../../store/paths.ts";
import type { RunStore } from "../../store/store.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";
import { withRunAsLastSeen } from "../open-run-for-command.ts";

const EXIT_BY_OUTCOME = {
  merged: EXIT.done,
  "already-merged": EXIT.done,
  conflict: EXIT.failed,
  resolving: EXIT.paused,
};

export const command: CliCommand = {
  group: "run",
  usage: "<run> [step]",
  summary: words("Bring in a run's branch, or a step's held work", "合并一次运行的分支，或某个步骤暂存的成果"),
  example: "wfe merge fix-chain_20260131\nwfe merge fix-chain_20260131 --resolve",
  flags: {
    resolve: { help: words("Have an agent resolve conflicts first", "先让智能体解决冲突") },
    json: JSON_FLAG,
  },
  run: ({ args: [reference = "", step], flags, out }) =>
    withRunAsLastSeen(reference, out, async (store) => {
      let wasInterrupted = false;
      const drive = async (resolver: RunStore): Promise<void> => {
        const { driveAndShow } = await import("../show-run-progress.ts");
        const call = { args: [], flags: { ...flags, has: () => false }, out };
        wasInterrupted = (await driveAndShow(resolver, call, { resume: {}, isPart: true })) === EXIT.interrupted;
      };
      const result = await mergeRun(store, { step, resolve: flags.has("resolve"), cwd: process.cwd(), drive });
      const status = wasInterrupted ? EXIT.interrupted : EXIT_BY_OUTCOME[result.outcome];
      if (flags.has("json")) out.json({ run: store.run.id, ...result });
      else
        for (const line of mergeWords(runArgument(store.path), result))
          if (status === EXIT.done) out.print(line);
          else out.tell(line);
      return status;
    }),
};
