import { changeWords } from "../../claude-code/setup/change-words.ts";
import { settingsWarnings } from "../../claude-code/setup/check-integration.ts";
import { install } from "../../claude-code/setup/install.ts";
import { EXIT } from "../../messages/error.ts";
import { words } from "../../messages/words.ts";
import { type Command, JSON_FLAG } from "../command.ts";
import { speakAsSet } from "../language.ts";

const DONE = words(
  'Start Claude Code anew and say: "run workflow fix-chain". wfe uninstall undoes all this.',
  "请重新启动 Claude Code，然后说「执行 fix-chain」。wfe uninstall 可撤销以上改动。",
);

export const command: Command = {
  group: "setup",
  usage: "",
  summary: words("Set up the skill and the hooks in Claude Code", "在 Claude Code 中安装技能与钩子"),
  example: "wfe install",
  flags: { json: JSON_FLAG },
  async run({ flags, out }) {
    const changes = await install();
    await speakAsSet(out);
    if (flags.has("json")) out.json({ changes });
    else if (changes.length === 0)
      out.print(words("Already installed: nothing changed.", "已经安装过，未做任何改动。"));
    else for (const line of [...changes.map(changeWords), DONE]) out.print(line);
    for (const { what, cure = "" } of settingsWarnings()) out.tell(`${out.text(what)}\n${out.text(cure)}`);
    return EXIT.done;
  },
};
