import { words } from "../../messages/localization.ts";
import { answer } from "../answer-approval.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

export const command: CliCommand = {
  group: "run",
  usage: "<run> <step> [comment…]",
  summary: words("Say yes to an approval", "批准一项审批"),
  example: 'wfe approve release_20260131 sign-off "Ship it"',
  flags: { json: JSON_FLAG },
  run: (call) => answer(call, true),
};
