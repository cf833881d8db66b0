import { words } from "./words.ts";

/** In Claude Code's Bash sandbox, a command may write only to a few folders, and its children die with it. */
export const isSandboxed = (): boolean => process.env.SANDBOX_RUNTIME === "1";

export const SANDBOX_REMEDY = words(
  `Claude Code's Bash sandbox is on, and wfe must be able to write to its own folder. Add that folder to "sandbox.filesystem.allowWrite" in Claude Code's settings. This does it, from a terminal of your own: wfe install --allow-home`,
  `Claude Code 的 Bash 沙箱已开启，而 wfe 需要写入自己的目录。请把该目录加入 Claude Code 设置中的 "sandbox.filesystem.allowWrite"。在你自己的终端里执行这条命令即可：wfe install --allow-home`,
);
