import { words } from "../../messages/localization.ts";
import { statusView } from "../../views/status-json.ts";
import type { CliCommand } from "../command-types.ts";
import { withRun } from "../open-run-for-command.ts";

export const command: CliCommand = {
  group: "agent",
  usage: "<run>",
  summary: words("The state of a run and of each step", "运行及各步骤的状态"),
  example: "wfe status fix-chain_20260131",
  run: ({ args: [reference = ""], out }) =>
    withRun(reference, out, (store) => out.json(statusView(store, out.language))),
};
