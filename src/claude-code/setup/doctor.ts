import { spawnSync } from "node:child_process";
import { accessSync, constants, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runsFolder, wfeHome } from "../../files/paths.ts";
import { oneLine } from "../../messages/escape-and-quote.ts";
import { type Localized, words } from "../../messages/localization.ts";
import { asWfeError, systemCode } from "../../messages/wfe-error.ts";
import { CLAUDE_CODE } from "../../providers/claude/claude.ts";
import { type AgentProgram, installCommand } from "../../providers/provider-interface.ts";
import { findProvider } from "../../providers/provider-registry.ts";
import { loadSettings } from "../../settings/load-settings.ts";
import { FileLock } from "../../store/lock.ts";
import { sandboxState } from "./home-access.ts";
import { oldNoticeHook, stateOfHooks } from "./hook-settings.ts";
import { type BundledFileToInstall, installedFiles } from "./installed-files.ts";
import { hashOf, readManifest } from "./manifest.ts";
import { claudeSettingsFile, SettingsFileEditor } from "./settings-file.ts";
import { hasStatusLine, projectStatusLines } from "./status-line.ts";
import { bytesOf, modeOf, nearestExisting } from "./symlink-aware-files.ts";

/** One line of `wfe doctor`. A `fault` stops something from working; a `warning` only may. */
export interface DoctorFinding {
  check: string;
  level: "ok" | "warning" | "fault";
  what: Localized;
  cure?: Localized;
}

type UnnamedDoctorFinding = Omit<DoctorFinding, "check">;
type DoctorCheckFindings = UnnamedDoctorFinding | UnnamedDoctorFinding[];

const ok = (en: string, zh = en): UnnamedDoctorFinding => ({ level: "ok", what: words(en, zh) });

/** Runs one check of `wfe doctor`, which gives any number of results. If it throws, the error becomes a finding. */
async function runCheck(
  check: string,
  run: () => Promise<DoctorCheckFindings> | DoctorCheckFindings,
): Promise<DoctorFinding[]> {
  try {
    return [await run()].flat().map((result) => ({ check, ...result }));
  } catch (error) {
    const { what, remedy } = asWfeError(error);
    return [{ check, level: "fault", what, cure: remedy }];
  }
}

const INSTALL_GIT = words("Install git: without it, no commit is checked.", "请安装 git，否则无法核验提交。");

function checkProgram(name: string, cure: Localized, isNeeded = false, oldest?: string): UnnamedDoctorFinding {
  const { stdout, stderr, error, status } = spawnSync(name, ["--version"], { encoding: "utf8", timeout: 20_000 });
  const version = status === 0 ? /\d+\.\d+\.\d+/.exec(stdout)?.[0] : undefined;
  if (!version) {
    const output = oneLine(stderr || error?.message || stdout);
    const what =
      systemCode(error) === "ENOENT"
        ? words(`${name} is not on the PATH`, `PATH 中没有 ${name}`)
        : words(`${name} does not start: ${output}`, `${name} 无法启动：${output}`);
    return { level: isNeeded ? "fault" : "warning", what, cure };
  }
  if (!oldest || version.localeCompare(oldest, "en", { numeric: true }) >= 0) return ok(`${name} ${version}`);
  const what = words(
    `${name} ${version} is older than ${oldest}, the oldest that is known to work`,
    `${name} ${version} 低于已知可用的最低版本 ${oldest}`,
  );
  return { level: "warning", what, cure };
}

function checkLocks(): UnnamedDoctorFinding {
  const folder = mkdtempSync(join(tmpdir(), "wfe-doctor-"));
  try {
    const lock = new FileLock(join(folder, "lock"));
    lock.withLock(() => {});
    lock.close();
    const node = `Node.js ${process.versions.node}`;
    return ok(`${node}, with file locks`, `${node}，文件锁可用`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function checkHome(): UnnamedDoctorFinding {
  const runs = runsFolder(wfeHome());
  accessSync(`${nearestExisting(runs)}/.`, constants.W_OK);
  return ok(`Runs are kept in ${runs}`, `运行保存在 ${runs}`);
}

/** Checks Node.js, file locks, the runs folder, the settings, git and the agent CLIs. */
export async function checkMachine(): Promise<DoctorFinding[]> {
  let needed: AgentProgram | undefined = CLAUDE_CODE;
  const settings = await runCheck("settings", async () => {
    const warnings: UnnamedDoctorFinding[] = [];
    const loaded = await loadSettings(wfeHome(), (what) => warnings.push({ level: "warning", what }));
    needed = (await findProvider(loaded.provider, loaded.providers)).program;
    return warnings;
  });
  const findings = [
    ...(await runCheck("node", checkLocks)),
    ...(await runCheck("home", checkHome)),
    ...settings,
    ...(await runCheck("git", () => checkProgram("git", INSTALL_GIT))),
  ];
  // Claude Code is checked too, because it can drive runs whichever provider is the default.
  for (const program of new Set([CLAUDE_CODE, needed ?? CLAUDE_CODE])) {
    const { name, oldest } = program;
    const cure = words(`Run: ${installCommand(program)}`, `请执行：${installCommand(program)}`);
    findings.push(...(await runCheck(name, () => checkProgram(name, cure, program === needed, oldest))));
  }
  return findings;
}

const INSTALL = words("Run: wfe install", "请执行：wfe install");

const FILE_NAMES: Record<BundledFileToInstall["kind"], Localized> = {
  skill: words("The skill", "技能"),
  launcher: words("The launcher", "启动脚本"),
  reader: words("The read-only subagent", "只读子智能体"),
  forwarder: words("The forwarding engine.py", "转发用的 engine.py "),
};

function checkFile({ kind, path, bytes }: BundledFileToInstall, isNeeded: boolean): DoctorCheckFindings {
  const [found, { en, zh }] = [bytesOf(path), FILE_NAMES[kind]];
  const bad = (level: UnnamedDoctorFinding["level"], what: Localized): UnnamedDoctorFinding[] => [
    { level, what: words(`${en} ${what.en}: ${path}`, `${zh}${what.zh}：${path}`), cure: INSTALL },
  ];
  if (!found) return isNeeded ? bad("fault", words("is missing", "不存在")) : [];
  if (kind === "launcher" && !((modeOf(path) ?? 0) & 0o100))
    return bad("fault", words("is not executable", "不可执行"));
  if (found.equals(bytes)) return ok(`${en}: ${path}`, `${zh.trim()}：${path}`);
  if (readManifest().some((entry) => entry.path === path && entry.hash === hashOf(found)))
    return bad("warning", words("comes from another version or copy of wfe", "来自另一个版本或另一份 wfe"));
  // A file that does not mention wfe still belongs to `engine.py`, which takes no lock and ignores a run's journal.
  const isOld = kind !== "reader" && !found.includes("wfe");
  return isOld
    ? bad("fault", words("is not in place, and the old file is", "尚未就位，仍是旧文件"))
    : bad("warning", words("was edited, or belongs to another copy of wfe", "被改动过，或属于另一份 wfe"));
}

function isPluginEnabled(settings: SettingsFileEditor): boolean {
  const plugins = Object.entries(settings.read(settings.find(["enabledPlugins"])) ?? {});
  return plugins.some(([name, isOn]) => name.startsWith("workflow-engine@") && isOn);
}

function checkHooks(settings: SettingsFileEditor): UnnamedDoctorFinding {
  const [path, hooks, hasPlugin] = [settings.path, stateOfHooks(settings), isPluginEnabled(settings)];
  if (hooks === "current") return ok(`The hooks: ${path}`, `钩子：${path}`);
  if (hooks === "missing" && hasPlugin) return ok("The plugin is enabled", "插件已启用");
  const what =
    hooks === "missing"
      ? words(`The hooks are not in ${path}`, `${path} 中没有钩子`)
      : words(`The hooks in ${path} are incomplete or out of date`, `${path} 中的钩子不完整或已过时`);
  return { level: "fault", what, cure: INSTALL };
}

/** Problems in the settings that `install` does not fix, because they are the user's choice. */
export function settingsWarnings(settings: SettingsFileEditor): UnnamedDoctorFinding[] {
  const { path, saved, bytes } = settings;
  const oldNotice = oldNoticeHook(settings);
  const warnings: UnnamedDoctorFinding[] = [];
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

function checkSandbox(): DoctorCheckFindings {
  const [sandbox, home] = [sandboxState(), wfeHome()];
  if (!sandbox) return [];
  const [folder] = sandbox.unwritable;
  if (folder === undefined) return ok(`The Bash sandbox may write ${home}`, `Bash 沙箱可以写入 ${home}`);
  const purpose =
    folder === home
      ? words("where runs are kept", "保存运行的目录")
      : words("where checkpoints keep large files", "检查点存放大文件的目录");
  const what = words(
    `Claude Code's Bash sandbox is on (${sandbox.enabledIn}), and may not write ${folder}, ${purpose.en}`,
    `Claude Code 的 Bash 沙箱已开启（${sandbox.enabledIn}），但不能写入${purpose.zh} ${folder}`,
  );
  const cure = words(
    "To add it to sandbox.filesystem.allowWrite, run in a terminal: wfe install --allow-home",
    "要把它加入 sandbox.filesystem.allowWrite，请在终端执行：wfe install --allow-home",
  );
  return { level: folder === home ? "fault" : "warning", what, cure };
}

function checkStatusLine(): DoctorCheckFindings {
  const path = claudeSettingsFile();
  if (!hasStatusLine(new SettingsFileEditor(path))) return [];
  const outdated = projectStatusLines(readManifest(), true).find(({ isChanged }) => isChanged);
  if (!outdated) return ok(`The status line: ${path}`, `状态栏：${path}`);
  const what = hasStatusLine(new SettingsFileEditor(outdated.path))
    ? words(`The status line in ${outdated.path} is out of date`, `${outdated.path} 中的状态栏已过时`)
    : words("This project's own status line hides that of wfe", "本项目自己的状态栏遮住了 wfe 的状态栏");
  const cure = words("Run here: wfe install --statusline", "请在此目录执行：wfe install --statusline");
  return { level: "warning", what, cure };
}

/** Checks Claude Code's set-up: the skill, the read-only subagent, the hooks, the status line and the sandbox. */
export async function checkIntegration(): Promise<DoctorFinding[]> {
  let isPluginAlone = false;
  const findings = await runCheck("hooks", () => {
    const settings = new SettingsFileEditor(claudeSettingsFile());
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
export function collapseIfNotInstalled(findings: DoctorFinding[]): DoctorFinding[] {
  const parts = findings.filter(({ check }) => check !== "sandbox");
  if (parts.some(({ level, cure }) => level === "ok" || (cure === INSTALL && level !== "fault"))) return findings;
  const others = findings.filter(({ cure }) => cure !== INSTALL);
  if (others.length === findings.length) return findings;
  const what = words("wfe is not installed in Claude Code", "wfe 尚未安装到 Claude Code");
  return [{ check: "install", level: "fault", what, cure: INSTALL }, ...others];
}
