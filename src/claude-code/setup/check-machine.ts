import { spawnSync } from "node:child_process";
import { accessSync, constants, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runsFolder, wfeHome } from "../../files/places.ts";
import { systemCode } from "../../messages/error.ts";
import { oneLine } from "../../messages/text.ts";
import { type Localized, words } from "../../messages/words.ts";
import { CLAUDE_CODE } from "../../providers/claude/claude.ts";
import { type AgentProgram, installCommand } from "../../providers/program.ts";
import { findProvider } from "../../providers/providers.ts";
import { loadSettings } from "../../settings/settings.ts";
import { Lock } from "../../store/lock.ts";
import { type DoctorCheckResult, type DoctorFinding, runCheck } from "./finding.ts";
import { nearestExisting } from "./user-files.ts";

interface RequiredProgram {
  name: string;
  oldest?: string;
  cure: Localized;
}

const GIT: RequiredProgram = {
  name: "git",
  cure: words("Install git: without it, no commit is checked.", "请安装 git，否则无法核验提交。"),
};

const fromNpm = (program: AgentProgram): RequiredProgram => ({
  ...program,
  cure: words(`Run: ${installCommand(program)}`, `请执行：${installCommand(program)}`),
});

const ok = (en: string, zh = en): DoctorCheckResult[] => [{ level: "ok", what: words(en, zh) }];

function checkProgram({ name, oldest, cure }: RequiredProgram, isNeeded: boolean): DoctorCheckResult[] {
  const { stdout, stderr, error, status } = spawnSync(name, ["--version"], { encoding: "utf8", timeout: 20_000 });
  const version = status === 0 ? /\d+\.\d+\.\d+/.exec(stdout)?.[0] : undefined;
  if (!version) {
    const output = oneLine(stderr || error?.message || stdout);
    const what =
      systemCode(error) === "ENOENT"
        ? words(`${name} is not on the PATH`, `PATH 中没有 ${name}`)
        : words(`${name} does not start: ${output}`, `${name} 无法启动：${output}`);
    return [{ level: isNeeded ? "fault" : "warning", what, cure }];
  }
  if (!oldest || version.localeCompare(oldest, "en", { numeric: true }) >= 0) return ok(`${name} ${version}`);
  const what = words(
    `${name} ${version} is older than ${oldest}, the oldest that is known to work`,
    `${name} ${version} 低于已知可用的最低版本 ${oldest}`,
  );
  return [{ level: "warning", what, cure }];
}

function checkLocks(): DoctorCheckResult[] {
  const folder = mkdtempSync(join(tmpdir(), "wfe-doctor-"));
  try {
    const lock = new Lock(join(folder, "lock"));
    lock.during(() => {});
    lock.close();
    const node = `Node.js ${process.versions.node}`;
    return ok(`${node}, with file locks`, `${node}，文件锁可用`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function checkHome(): DoctorCheckResult[] {
  const runs = runsFolder(wfeHome());
  accessSync(`${nearestExisting(runs)}/.`, constants.W_OK);
  return ok(`Runs are kept in ${runs}`, `运行保存在 ${runs}`);
}

/** Checks Node.js, file locks, the runs folder, the settings, git and the agent CLIs. */
export async function checkMachine(): Promise<DoctorFinding[]> {
  let needed: AgentProgram | undefined = CLAUDE_CODE;
  const settings = await runCheck("settings", async () => {
    const warnings: DoctorCheckResult[] = [];
    const loaded = await loadSettings(wfeHome(), (what) => warnings.push({ level: "warning", what }));
    needed = (await findProvider(loaded.provider, loaded.providers)).program;
    return warnings;
  });
  const findings = [
    ...(await runCheck("node", checkLocks)),
    ...(await runCheck("home", checkHome)),
    ...settings,
    ...(await runCheck("git", () => checkProgram(GIT, false))),
  ];
  // Claude Code is checked too, because it can drive runs whichever provider is the default.
  for (const program of new Set([CLAUDE_CODE, needed ?? CLAUDE_CODE]))
    findings.push(...(await runCheck(program.name, () => checkProgram(fromNpm(program), program === needed))));
  return findings;
}
