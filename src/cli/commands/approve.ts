import { words } from "../../messages/localization.ts";
import type { CliCommand } from "../command-types.ts";
import { ANSWER_FLAGS, approveOrReject } from "../talk-to-run.ts";

export const command: CliCommand = {
  group: "run",
  usage: "<run> <step> [comment…]",
  summary: words("Say yes to an approval", "批准一项审批"),
  example: 'wfe approve release_20260131 sign-off "Ship it"',
  flags: ANSWER_FLAGS,
  run: (call) => approveOrReject(call, true),
};
