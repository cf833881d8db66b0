import { changeWords, uninstall } from "../../claude-code/setup/install.ts";
import { words } from "../../messages/localization.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

export const command: CliCommand = {
  group: "setup",
  usage: "",
  summary: words("Undo wfe install; runs, templates and personas stay", "撤销 wfe install；运行、模板与角色均保留"),
  example: "wfe uninstall",
  flags: { json: JSON_FLAG },
  run({ flags, out }) {
    const changes = uninstall();
    if (flags.has("json")) out.json({ changes });
    else if (changes.length === 0) out.print(words("Not installed: nothing changed.", "尚未安装，未做任何改动。"));
    else for (const change of changes) out.print(changeWords(change));
  },
};
