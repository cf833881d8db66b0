// Whether Claude Code will find the skill, the reader and the hooks, and they the engine.
import { type Words, words } from "../../messages/words.ts";
import { checked, type Finding, type Verdict } from "./finding.ts";
import { type OwnFile, ownFiles } from "./own-files.ts";
import { claudeSettingsFile, type SettingsFacts, settingsFacts } from "./settings.ts";
import { bytesOf, modeOf } from "./user-files.ts";

const INSTALL = words("Run: wfe install", "请执行：wfe install");

const NAMES: Record<OwnFile["kind"], Words> = {
  skill: words("The skill", "技能"),
  launcher: words("The launcher", "启动脚本"),
  reader: words("The read-only subagent", "只读子智能体"),
  forwarder: words("The forwarding engine.py", "转发用的 engine.py "),
};

function fileVerdict({ kind, path, bytes, mode }: OwnFile, isNeeded: boolean): Verdict[] {
  const [found, { en, zh }] = [bytesOf(path), NAMES[kind]];
  const bad = (level: Verdict["level"], what: Words): Verdict[] => [
    { level, what: words(`${en} ${what.en}: ${path}`, `${zh}${what.zh}：${path}`), cure: INSTALL },
  ];
  if (!found) return isNeeded ? bad("fault", words("is missing", "不存在")) : [];
  if (mode & 0o100 && kind === "launcher" && !((modeOf(path) ?? 0) & 0o100))
    return bad("fault", words("is not executable", "不可执行"));
  if (found.equals(bytes)) return [{ level: "ok", what: words(`${en}: ${path}`, `${zh.trim()}：${path}`) }];
  // The old engine takes no lock, and knows nothing of a run's journal.
  const isOld = kind !== "reader" && !found.includes("wfe");
  return isOld
    ? bad("fault", words("is not in place, and the old file is", "尚未就位，仍是旧文件"))
    : bad("warning", words("was edited, or belongs to another copy of wfe", "被改动过，或属于另一份 wfe"));
}

function hookVerdict({ hooks, hasPlugin }: SettingsFacts): Verdict {
  const path = claudeSettingsFile();
  if (hooks === "current") return { level: "ok", what: words(`The hooks: ${path}`, `钩子：${path}`) };
  if (hooks === "missing" && hasPlugin) return { level: "ok", what: words("The plugin is enabled", "插件已启用") };
  const what =
    hooks === "missing"
      ? words(`The hooks are not in ${path}`, `${path} 中没有钩子`)
      : words(`The hooks in ${path} are incomplete or out of date`, `${path} 中的钩子不完整或已过时`);
  return { level: "fault", what, cure: INSTALL };
}

/** What `install` cannot cure, because it is the user's to decide. */
export function settingsWarnings(): Verdict[] {
  const path = claudeSettingsFile();
  const { areHooksDisabled, isUnreadable, oldNotice } = settingsFacts(bytesOf(path));
  const warnings: [holds: unknown, what: Words, cure: Words][] = [
    [
      areHooksDisabled,
      words(
        "Hooks are switched off, so there is no notice and the model passes on each report.",
        "钩子已被关闭：不会有恢复提示，报告需由模型转交。",
      ),
      words(`Remove "disableAllHooks" from ${path}`, `请从 ${path} 中删除 "disableAllHooks"`),
    ],
    [
      isUnreadable,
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

export async function checkIntegration(): Promise<Finding[]> {
  let isPluginAlone = false;
  const hooks = await checked("hooks", () => {
    const facts = settingsFacts(bytesOf(claudeSettingsFile()));
    isPluginAlone = facts.hasPlugin && facts.hooks === "missing";
    return [hookVerdict(facts), ...settingsWarnings()];
  });
  const files = ownFiles().map((file) => checked(file.kind, () => fileVerdict(file, !isPluginAlone)));
  return [...hooks, ...(await Promise.all(files)).flat()];
}

/** For people: where no part of the integration is in place, one finding stands for all that `install` cures. */
export function inBrief(findings: Finding[]): Finding[] {
  if (findings.some(({ level, cure }) => level === "ok" || (cure === INSTALL && level !== "fault"))) return findings;
  const others = findings.filter(({ cure }) => cure !== INSTALL);
  if (others.length === findings.length) return findings;
  const what = words("wfe is not installed in Claude Code", "wfe 尚未安装到 Claude Code");
  return [{ check: "install", level: "fault", what, cure: INSTALL }, ...others];
}
