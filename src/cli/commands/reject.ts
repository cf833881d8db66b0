import { words } from "../../messages/localization.ts";
import type { CliCommand } from "../command-types.ts";
import { ANSWER_FLAGS, approveOrReject } from "../talk-to-run.ts";

export const command: CliCommand = {
  group: "run",
  usage: "<run> <step> [comment…]",
  summary: words("Say no to an approval", "驳回一项审批"),
  example: 'wfe reject release_20260131 sign-off "The notes lack the migration"',
  flags: ANSWER_FLAGS,
  run: (call) => approveOrReject(call, false),
};
