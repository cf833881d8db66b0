import { isatty } from "node:tty";
import { writeStream } from "../../files/streams.ts";
import { words } from "../../messages/localization.ts";
import { patchOfRun } from "../../runs/run-patch.ts";
import { patchLines } from "../../terminal/patch-lines.ts";
import { capabilitiesOf, printLines } from "../../terminal/styled-text.ts";
import type { CliCommand } from "../command-types.ts";
import { withRun } from "../open-run-for-command.ts";

export const command: CliCommand = {
  group: "inspect",
  usage: "<run> [step]",
  summary: words("Print what a run, or one step, changed as a patch", "以补丁形式输出运行或某个步骤的改动"),
  example: "wfe diff fix-chain_20260131 --stat\nwfe diff fix-chain_20260131 fix > fix.patch",
  flags: { stat: { help: words("Only the files, with their changed lines", "只列出文件及其改动的行数") } },
  run: ({ args: [reference = "", step], flags, out }) =>
    withRun(reference, out, async (store) => {
      const isTerminal = isatty(1);
      const patch = await patchOfRun(store, {
        step,
        format: flags.has("stat") ? "stat" : isTerminal ? "text" : "patch",
      });
      if (patch.length === 0) out.tell(words("No changes.", "没有改动。"));
      else if (isTerminal) printLines(patchLines(patch), capabilitiesOf(1));
      else writeStream(1, patch);
    }),
};
