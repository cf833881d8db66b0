import { words } from "../../messages/localization.ts";
import type { CliCommand } from "../command-types.ts";
import { withNewRun } from "../new-run.ts";

export const command: CliCommand = {
  group: "agent",
  usage: "<template> [k=v…]",
  summary: words("Create a run and print its path", "创建一次运行并输出其路径"),
  example: 'wfe create fix-chain task="the login test fails"',
  run: ({ args, out }) => withNewRun({ args, driver: "caller" }, out, (store) => out.json({ run_path: store.path })),
};
