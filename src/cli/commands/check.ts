import { wfeHome } from "../../files/paths.ts";
import { words } from "../../messages/localization.ts";
import { currentUnfinishedRuns } from "../../runs/list.ts";
import type { CliCommand } from "../command-types.ts";

export const command: CliCommand = {
  group: "agent",
  usage: "",
  summary: words("The runs that are not finished", "尚未完成的运行"),
  example: "wfe check",
  run: async ({ out }) => out.json(await currentUnfinishedRuns(wfeHome(), out.tell)),
};
