import { words } from "../../messages/localization.ts";
import type { CliCommand } from "../command-types.ts";
import { withRunAsLastSeen } from "../open-run-for-command.ts";
import { driveFromQueue } from "../show-run-progress.ts";

export const command: CliCommand = {
  group: "internal",
  usage: "<run>",
  summary: words("Keep a queued run's place, and drive it in its turn", "为排队的运行保留位置，轮到时驱动它"),
  example: "wfe await-turn fix-chain_20260131",
  run: (call) => withRunAsLastSeen(call.args[0] ?? "", call.out, (store) => driveFromQueue(store, call)),
};
