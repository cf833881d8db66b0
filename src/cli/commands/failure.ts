import { words } from "../../messages/localization.ts";
import { applyFailurePolicy } from "../../runs/manual-steps.ts";
import type { CliCommand } from "../command-types.ts";
import { withRun } from "../open-run-for-command.ts";

export const command: CliCommand = {
  group: "agent",
  usage: "<run> <step>",
  summary: words(
    "Apply a failed step's policy: retry, goto, skip, pause or abort",
    "对失败的步骤应用其策略：重试、退回、跳过、暂停或中止",
  ),
  example: "wfe failure fix-chain_20260131 audit",
  run: ({ args: [reference = "", step = ""], out }) =>
    withRun(reference, out, async (store) => out.json(await applyFailurePolicy(store, step, out.language))),
};
