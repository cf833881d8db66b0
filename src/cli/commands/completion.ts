import { words } from "../../messages/localization.ts";
import { COMPLETION_SCRIPTS } from "../../terminal/completion-scripts.ts";
import { oneOf } from "../argument-and-stdin-readers.ts";
import type { CliCommand } from "../command-types.ts";

export const command: CliCommand = {
  group: "setup",
  usage: "<bash|zsh|fish>",
  summary: words("Print the script that makes Tab complete wfe's commands", "输出让 Tab 键补全 wfe 命令的脚本"),
  example: `eval "$(wfe completion bash)"   # ~/.bashrc
eval "$(wfe completion zsh)"    # ~/.zshrc
wfe completion fish > ~/.config/fish/completions/wfe.fish`,
  run: ({ args: [shell], out }) => out.print(COMPLETION_SCRIPTS[oneOf(["bash", "zsh", "fish"], shell, "<shell>")]),
};
