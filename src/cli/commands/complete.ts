import { oneLine, printable } from "../../messages/escape-and-quote.ts";
import { words } from "../../messages/localization.ts";
import { wordsOfLine } from "../../terminal/split-partial-command.ts";
import type { CliCommand } from "../command-types.ts";

export const command: CliCommand = {
  group: "internal",
  usage: "<line> [replaced]",
  summary: words(
    "What may come next on a command line; the shell's Tab calls it",
    "列出命令行接下来可填的内容，供 Tab 补全调用",
  ),
  example: 'wfe complete "wfe run fix"',
  async run({ args: [line = "", replaced], out }) {
    const typed = wordsOfLine(line).slice(1);
    const current = typed.at(-1) ?? "";
    // Bash splits words at = and :, and replaces only the last part, so the part before is not printed.
    const kept = replaced === undefined ? 0 : Math.max(0, current.length - (wordsOfLine(replaced)[0] ?? "").length);
    await out.useConfiguredLanguage();
    for (const { word, about = "" } of await (await import("../completions.ts")).completions(typed)) {
      if (word.startsWith(current) && word === printable(word) && !/[\t\n]/.test(word))
        out.print(`${word.slice(kept)}\t${oneLine(out.text(about), 80)}`);
    }
  },
};
