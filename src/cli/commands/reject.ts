import { words } from "../../messages/localization.ts";
import { answer } from "../answer-approval.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

export const command: CliCommand = {
  group: "run",
  usage: "<run> <step> [comment…]",
  summary: words("Say no to an approval", "驳回一项审批"),
  example: 'wfe reject release_20260131 sign-off "The notes lack the migration"',
  flags: { json: JSON_FLAG },
  run: (call) => answer(call, false),
};
