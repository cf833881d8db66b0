import { words } from "../../messages/localization.ts";
import { EXIT } from "../../messages/wfe-error.ts";
import { performEngineWork } from "../../runs/drive-or-hand-over.ts";
import type { CliCommand } from "../command-types.ts";
import { withRun } from "../open-run-for-command.ts";
import { untilInterrupted } from "../signals.ts";

export const command: CliCommand = {
  group: "internal",
  usage: "<run>",
  summary: words("Run the commands and checks of a run that an agent drives", "为由智能体驱动的运行执行命令与核验"),
  example: "wfe work fix-chain_20260131",
  run: ({ args: [reference = ""], out }) =>
    withRun(reference, out, async (store) => {
      const interrupted = await untilInterrupted((signal) => performEngineWork(store, signal));
      return interrupted ? EXIT.interrupted : EXIT.done;
    }),
};
