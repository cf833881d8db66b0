import { words } from "../../messages/localization.ts";
import { EXIT } from "../../messages/wfe-error.ts";
import { driveCleanUp } from "../../runs/drive-or-hand-over.ts";
import type { CliCommand } from "../command-types.ts";
import { withRun } from "../open-run-for-command.ts";
import { untilInterrupted } from "../signals.ts";

export const command: CliCommand = {
  group: "internal",
  usage: "<run>",
  summary: words("Run the always steps of a failed or cancelled run", "为已失败或已取消的运行执行 always 步骤"),
  example: "wfe clean-up fix-chain_20260131",
  run: ({ args: [reference = ""], out }) =>
    withRun(reference, out, async (store) => {
      const interrupted = await untilInterrupted((signal) => driveCleanUp(store, signal));
      return interrupted ? EXIT.interrupted : EXIT.done;
    }),
};
