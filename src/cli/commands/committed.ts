import { words } from "../../messages/localization.ts";
import { checkCommitted } from "../../runs/commit.ts";
import { reportOnStdin } from "../argument-and-stdin-readers.ts";
import type { CliCommand } from "../command-types.ts";
import { performInStep, runOfStep, WHOLE_FLAG } from "../commit-step-command.ts";

export const command: CliCommand = {
  group: "author",
  usage: "",
  summary: words(
    "As a step's verify: the run's work is committed, and yours is untouched",
    "用作步骤的 verify：确认本次运行的改动已提交，且你自己的改动未受影响",
  ),
  example: "verify: [wfe, committed]",
  flags: { whole: WHOLE_FLAG },
  run: (call) => performInStep(call, { path: runOfStep("committed"), report: reportOnStdin() }, checkCommitted),
};
