// Whether Claude Code will find the skill, the reader and the hooks, and they the engine.
import { wfeHome } from "../../files/places.ts";
import { type Localized, words } from "../../messages/words.ts";
import { type CheckResult, checked, type DoctorFinding } from "./finding.ts";
import { sandboxState } from "./home-access.ts";
import { oldNoticeHook, stateOfHooks } from "./hooks.ts";
import { hashOf, readManifest } from "./manifest.ts";
import { type OwnFile, ownFiles } from "./own-files.ts";
import { claudeSettingsFile, SettingsFile } from "./settings-file.ts";
import { hasStatusLine, projectStatusLines } from "./status-line.ts";
import { bytesOf, modeOf } from "./user-files.ts";

const INSTALL = words("Run: wfe install", "请执行：wfe install");

const NAMES: Record<OwnFile["kind"], Localized> = {
  skill: words("The skill", "技能"),
  launcher: words("The launcher", "启动脚本"),
  reader: words("The read-only subagent", "只读子智能体"),
  forwarder: words("The forwarding engine.py", "转发用的 engine.py "),
};

function fileVerdict({ kind, path, bytes, mode }: OwnFile, isNeeded: boolean): CheckResult[] {
  const [found, { en, zh }] = [bytesOf(path), NAMES[kind]];
  const bad = (level: CheckResult["level"], what: Localized): CheckResult[] => [
    { level, what: words(`${en} ${what.en}: ${path}`, `${zh}${what.zh}：${path}`), cure: INSTALL },
  ];
  if (!found) return isNeeded ? bad("fault", words("is missing", "不存在")) : [];
  if (mode & 0o100 && kind === "launcher" && !((modeOf(path) ?? 0) & 0o100))
    return bad("fault", words("is not executable", "不可执行"));
  if (found.equals(bytes)) return [{ level: "ok", what: words(`${en}: ${path}`, `${zh.trim()}：${path}`) }];
  if (readManifest().some((entry) => entry.path === path && entry.hash === hashOf(found)))
    return bad("warning", words("comes from another version or copy of wfe", "来自另一个版本或另一份 wfe"));
  // The old engine takes no lock, and knows nothing of a run's journal.
  const isOld = kind !== "reader" && !found.includes("wfe");
  return isOld
    ? bad("fault", words("is not in place, and the old file is", "尚未就位，仍是旧文件"))
    : bad("warning", words("was edited, or belongs to another copy of wfe", "被改动过，或属于另一份 wfe"));
}

function isPluginEnabled(settings: SettingsFile): boolean {
  const plugins = Object.entries(settings.read(settings.find(["enabledPlugins"])) ?? {});
  return plugins.some(([name, isOn]) => name.startsWith("workflow-engine@") && isOn);
}

function hookVerdict(settings: SettingsFile): CheckResult {
  const [path, hooks, hasPlugin] = [settings.path, stateOfHooks(settings), isPluginEnabled(settings)];
  if (hooks === "current") return { level: "ok", what: words(`The hooks: ${path}`, `钩子：${path}`) };
  if (hooks === "missing" && hasPlugin) return { level: "ok", what: words("The plugin is enabled", "插件已启用") };
  const what =
    hooks === "missing"
      ? words(`The hooks are not in ${path}`, `${path} 中没有钩子`)
      : words(`The hooks in ${path} are incomplete or out of date`, `${path} 中的钩子不完整或已过时`);
  return { level: "fault", what, cure: INSTALL };
}

/** What `install` cannot cure, because it is the user's to decide. */
export function settingsWarnings(settings: SettingsFile): CheckResult[] {
  const { path, saved, bytes } = settings;
  const oldNotice = oldNoticeHook(settings);
  const warnings: [holds: unknown, what: Localized, cure: Localized][] = [
    [
      settings.find(["disableAllHooks"])?.value === true,
      words(
        "Hooks are switched off, so there is no notice and the model passes on each report.",
        "钩子已被关闭：不会有恢复提示，报告需由模型转交。",
      ),
      words(`Remove "disableAllHooks" from ${path}`, `请从 ${path} 中删除 "disableAllHooks"`),
    ],
    [
      // Of UTF-16, Claude Code reads only the little-endian form with its mark.
      saved.encoding === "utf16" && bytes[0] !== 0xff,
      words(
        `${path} is in a form of UTF-16 that Claude Code does not read.`,
        `${path} 使用了 Claude Code 无法读取的 UTF-16 格式。`,
      ),
      words("Save it as UTF-8.", "请将其另存为 UTF-8。"),
    ],
    [
      oldNotice,
      words(
        `An older SessionStart hook repeats the notice: ${oldNotice}`,
        `旧的 SessionStart 钩子会重复给出提示：${oldNotice}`,
      ),
      words(`Remove it from ${path}`, `请从 ${path} 中删除它`),
    ],
  ];
  return warnings.flatMap(([holds, what, cure]) => (holds ? { level: "warning", what, cure } : []));
}

function sandboxVerdict(): CheckResult[] {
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

function statusLineVerdict(): CheckResult[] {
  const path = claudeSettingsFile();
  if (!hasStatusLine(new SettingsFile(path))) return [];
  const due = projectStatusLines(readManifest(), true).find(({ isChanged }) => isChanged);
  if (!due) return [{ level: "ok", what: words(`The status line: ${path}`, `状态栏：${path}`) }];
  const what = hasStatusLine(new SettingsFile(due.path))
    ? words(`The status line in ${due.path} is out of date`, `${due.path} 中的状态栏已过时`)
    : words("This project's own status line hides that of wfe", "本项目自己的状态栏遮住了 wfe 的状态栏");
  const cure = words("Run here: wfe install --statusline", "请在此目录执行：wfe install --statusline");
  return [{ level: "warning", what, cure }];
}

export async function checkIntegration(): Promise<DoctorFinding[]> {
  let isPluginAlone = false;
  const findings = await checked("hooks", () => {
    const settings = new SettingsFile(claudeSettingsFile());
    isPluginAlone = isPluginEnabled(settings) && stateOfHooks(settings) === "missing";
    return [hookVerdict(settings), ...settingsWarnings(settings)];
  });
  for (const file of ownFiles()) findings.push(...(await checked(file.kind, () => fileVerdict(file, !isPluginAlone))));
  findings.push(...(await checked("statusline", statusLineVerdict)), ...(await checked("sandbox", sandboxVerdict)));
  // Several checks trip over one file that cannot be read.
  return findings.filter(({ what }, at) => findings.findIndex((other) => other.what.en === what.en) === at);
}

/** For people: where no part of the integration is in place, one finding stands for all that `install` cures. */
export function inBrief(findings: DoctorFinding[]): DoctorFinding[] {
  const parts = findings.filter(({ check }) => check !== "sandbox");
  if (parts.some(({ level, cure }) => level === "ok" || (cure === INSTALL && level !== "fault"))) return findings;
  const others = findings.filter(({ cure }) => cure !== INSTALL);
  if (others.length === findings.length) return findings;
  const what = words("wfe is not installed in Claude Code", "wfe 尚未安装到 Claude Code");
  return [{ check: "install", level: "fault", what, cure: INSTALL }, ...others];
}
