import { wfeHome } from "../../files/places.ts";
import { type Localized, words } from "../../messages/words.ts";
import { type DoctorCheckResult, type DoctorFinding, runCheck } from "./finding.ts";
import { sandboxState } from "./home-access.ts";
import { oldNoticeHook, stateOfHooks } from "./hook-settings.ts";
import { type InstalledFile, installedFiles } from "./installed-files.ts";
import { hashOf, readManifest } from "./manifest.ts";
import { claudeSettingsFile, SettingsFile } from "./settings-file.ts";
import { hasStatusLine, projectStatusLines } from "./status-line.ts";
import { bytesOf, modeOf } from "./user-files.ts";

const INSTALL = words("Run: wfe install", "请执行：wfe install");

const FILE_NAMES: Record<InstalledFile["kind"], Localized> = {
  skill: words("The skill", "技能"),
  launcher: words("The launcher", "启动脚本"),
  reader: words("The read-only subagent", "只读子智能体"),
  forwarder: words("The forwarding engine.py", "转发用的 engine.py "),
};

function checkFile({ kind, path, bytes, mode }: InstalledFile, isNeeded: boolean): DoctorCheckResult[] {
  const [found, { en, zh }] = [bytesOf(path), FILE_NAMES[kind]];
  const bad = (level: DoctorCheckResult["level"], what: Localized): DoctorCheckResult[] => [
    { level, what: words(`${en} ${what.en}: ${path}`, `${zh}${what.zh}：${path}`), cure: INSTALL },
  ];
  if (!found) return isNeeded ? bad("fault", words("is missing", "不存在")) : [];
  if (mode & 0o100 && kind === "launcher" && !((modeOf(path) ?? 0) & 0o100))
    return bad("fault", words("is not executable", "不可执行"));
  if (found.equals(bytes)) return [{ level: "ok", what: words(`${en}: ${path}`, `${zh.trim()}：${path}`) }];
  if (readManifest().some((entry) => entry.path === path && entry.hash === hashOf(found)))
    return bad("warning", words("comes from another version or copy of wfe", "来自另一个版本或另一份 wfe"));
  // A file that does not mention wfe still belongs to `engine.py`, which takes no lock and ignores a run's journal.
  const isOld = kind !== "reader" && !found.includes("wfe");
  return isOld
    ? bad("fault", words("is not in place, and the old file is", "尚未就位，仍是旧文件"))
    : bad("warning", words("was edited, or belongs to another copy of wfe", "被改动过，或属于另一份 wfe"));
}

function isPluginEnabled(settings: SettingsFile): boolean {
  const plugins = Object.entries(settings.read(settings.find(["enabledPlugins"])) ?? {});
  return plugins.some(([name, isOn]) => name.startsWith("workflow-engine@") && isOn);
}

function checkHooks(settings: SettingsFile): DoctorCheckResult {
  const [path, hooks, hasPlugin] = [settings.path, stateOfHooks(settings), isPluginEnabled(settings)];
  if (hooks === "current") return { level: "ok", what: words(`The hooks: ${path}`, `钩子：${path}`) };
  if (hooks === "missing" && hasPlugin) return { level: "ok", what: words("The plugin is enabled", "插件已启用") };
  const what =
    hooks === "missing"
      ? words(`The hooks are not in ${path}`, `${path} 中没有钩子`)
      : words(`The hooks in ${path} are incomplete or out of date`, `${path} 中的钩子不完整或已过时`);
  return { level: "fault", what, cure: INSTALL };
}

/** Problems in the settings that `install` does not fix, because they are the user's choice. */
export function settingsWarnings(settings: SettingsFile): DoctorCheckResult[] {
  const { path, saved, bytes } = settings;
  const oldNotice = oldNoticeHook(settings);
  const warnings: DoctorCheckResult[] = [];
  const warn = (what: Localized, cure: Localized) => warnings.push({ level: "warning", what, cure });
  if (settings.find(["disableAllHooks"])?.value === true) {
    const what = words(
      "Hooks are switched off, so there is no notice and the model passes on each report.",
      "钩子已被关闭：不会有恢复提示，报告需由模型转交。",
    );
    warn(what, words(`Remove "disableAllHooks" from ${path}`, `请从 ${path} 中删除 "disableAllHooks"`));
  }
  // Claude Code reads UTF-16 only if it is little-endian and has a byte order mark.
  if (saved.encoding === "utf16" && bytes[0] !== 0xff) {
    const what = words(
      `${path} is in a form of UTF-16 that Claude Code does not read.`,
      `${path} 使用了 Claude Code 无法读取的 UTF-16 格式。`,
    );
    warn(what, words("Save it as UTF-8.", "请将其另存为 UTF-8。"));
  }
  if (oldNotice) {
    const what = words(
      `An older SessionStart hook repeats the notice: ${oldNotice}`,
      `旧的 SessionStart 钩子会重复给出提示：${oldNotice}`,
    );
    warn(what, words(`Remove it from ${path}`, `请从 ${path} 中删除它`));
  }
  return warnings;
}

function checkSandbox(): DoctorCheckResult[] {
  const [sandbox, home] = [sandboxState(), wfeHome()];
  if (!sandbox) return [];
  if (sandbox.isHomeWritable)
    return [{ level: "ok", what: words(`The Bash sandbox may write ${home}`, `Bash 沙箱可以写入 ${home}`) }];
  const what = words(
    `Claude Code's Bash sandbox is on (${sandbox.enabledIn}), and may not write ${home}, where runs are kept`,
    `Claude Code 的 Bash 沙箱已开启（${sandbox.enabledIn}），但不能写入保存运行的目录 ${home}`,
  );
  const cure = words(
    "To add it to sandbox.filesystem.allowWrite, run in a terminal: wfe install --allow-home",
    "要把它加入 sandbox.filesystem.allowWrite，请在终端执行：wfe install --allow-home",
  );
  return [{ level: "fault", what, cure }];
}

function checkStatusLine(): DoctorCheckResult[] {
  const path = claudeSettingsFile();
  if (!hasStatusLine(new SettingsFile(path))) return [];
  const outdated = projectStatusLines(readManifest(), true).find(({ isChanged }) => isChanged);
  if (!outdated) return [{ level: "ok", what: words(`The status line: ${path}`, `状态栏：${path}`) }];
  const what = hasStatusLine(new SettingsFile(outdated.path))
    ? words(`The status line in ${outdated.path} is out of date`, `${outdated.path} 中的状态栏已过时`)
    : words("This project's own status line hides that of wfe", "本项目自己的状态栏遮住了 wfe 的状态栏");
  const cure = words("Run here: wfe install --statusline", "请在此目录执行：wfe install --statusline");
  return [{ level: "warning", what, cure }];
}

/** Checks Claude Code's set-up: the skill, the read-only subagent, the hooks, the status line and the sandbox. */
export async function checkIntegration(): Promise<DoctorFinding[]> {
  let isPluginAlone = false;
  const findings = await runCheck("hooks", () => {
    const settings = new SettingsFile(claudeSettingsFile());
    isPluginAlone = isPluginEnabled(settings) && stateOfHooks(settings) === "missing";
    return [checkHooks(settings), ...settingsWarnings(settings)];
  });
  for (const file of installedFiles())
    findings.push(...(await runCheck(file.kind, () => checkFile(file, !isPluginAlone))));
  findings.push(...(await runCheck("statusline", checkStatusLine)), ...(await runCheck("sandbox", checkSandbox)));
  // Drop duplicates: one unreadable file makes several checks fail with the same message.
  return findings.filter(({ what }, at) => findings.findIndex((other) => other.what.en === what.en) === at);
}

/** If nothing is installed at all, replaces the findings that `wfe install` would fix with a single one. */
export function inBrief(findings: DoctorFinding[]): DoctorFinding[] {
  const parts = findings.filter(({ check }) => check !== "sandbox");
  if (parts.some(({ level, cure }) => level === "ok" || (cure === INSTALL && level !== "fault"))) return findings;
  const others = findings.filter(({ cure }) => cure !== INSTALL);
  if (others.length === findings.length) return findings;
  const what = words("wfe is not installed in Claude Code", "wfe 尚未安装到 Claude Code");
  return [{ check: "install", level: "fault", what, cure: INSTALL }, ...others];
}
