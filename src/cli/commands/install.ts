import { settingsWarnings } from "../../claude-code/setup/doctor.ts";
import { isHomeAllowed } from "../../claude-code/setup/home-access.ts";
import { changeWords, type InstallChange, install } from "../../claude-code/setup/install.ts";
import { claudeSettingsFile, SettingsFileEditor } from "../../claude-code/setup/settings-file.ts";
import { hasStatusLine } from "../../claude-code/setup/status-line.ts";
import { wfeHome } from "../../files/paths.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { type CliCommand, JSON_FLAG } from "../command-types.ts";

const DONE = words(
  'Start Claude Code anew and say: "run workflow fix-chain". wfe uninstall undoes all this.',
  "请重新启动 Claude Code，然后说「执行 fix-chain」。wfe uninstall 可撤销以上改动。",
);

/** Suggests the flags of `wfe install` that have not been used yet. */
function suggestedFlags(settings: SettingsFileEditor): Localized[] {
  const statusLine = words(
    "To see your runs in Claude Code's status line: wfe install --statusline",
    "要在 Claude Code 的状态栏里看到运行进度：wfe install --statusline",
  );
  const home = words(
    `To let Claude Code's file tools and Bash sandbox reach ${wfeHome()}: wfe install --allow-home`,
    `要让 Claude Code 的文件工具和 Bash 沙箱访问 ${wfeHome()}：wfe install --allow-home`,
  );
  return [...(hasStatusLine(settings) ? [] : [statusLine]), ...(isHomeAllowed(settings) ? [] : [home])];
}

const keepOutOfGit = (changes: InstallChange[]): Localized[] =>
  changes
    .filter(({ path, action }) => action === "created" && path.endsWith("/settings.local.json"))
    .map(({ path }) => words(`${path} is for this machine: keep it out of git.`, `${path} 只适用于本机，请勿提交。`));

export const command: CliCommand = {
  group: "setup",
  usage: "",
  summary: words("Set up the skill and the hooks in Claude Code", "在 Claude Code 中安装技能与钩子"),
  example: "wfe install --statusline --allow-home",
  flags: {
    statusline: {
      help: words(
        "Also show runs in the status line, below one that you have",
        "同时在状态栏显示运行进度；已有的状态栏照常显示",
      ),
    },
    "allow-home": {
      help: words(
        "Also let Claude Code's file tools and Bash sandbox reach wfe's home folder ($WFE_HOME, or ~/mem/mem) and the runs' worktrees",
        "同时允许 Claude Code 的文件工具和 Bash 沙箱访问 wfe 的主目录（$WFE_HOME 或 ~/mem/mem）和各运行的工作树",
      ),
    },
    json: JSON_FLAG,
  },
  async run({ flags, out }) {
    const changes = await install({ statusLine: flags.has("statusline"), allowHome: flags.has("allow-home") });
    await out.useConfiguredLanguage();
    const settings = new SettingsFileEditor(claudeSettingsFile());
    if (flags.has("json")) out.json({ changes });
    else if (changes.length === 0)
      out.print(words("Already installed: nothing changed.", "已经安装过，未做任何改动。"));
    else for (const line of [...changes.map(changeWords), DONE]) out.print(line);
    if (!flags.has("json")) for (const line of [...keepOutOfGit(changes), ...suggestedFlags(settings)]) out.print(line);
    for (const { what, cure = "" } of settingsWarnings(settings)) out.tell(`${out.text(what)}\n${out.text(cure)}`);
  },
};
