// Whether this machine has what a run needs.
import { spawnSync } from "node:child_process";
import { accessSync, constants, existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { runsFolder, wfeHome } from "../../files/places.ts";
import { systemCode } from "../../messages/error.ts";
import { oneLine } from "../../messages/text.ts";
import { type Localized, words } from "../../messages/words.ts";
import { CLAUDE_CODE } from "../../providers/claude/claude.ts";
import { type AgentProgram, installCommand } from "../../providers/program.ts";
import { findProvider } from "../../providers/providers.ts";
import { loadSettings } from "../../settings/settings.ts";
import { Lock } from "../../store/lock.ts";
import { type CheckResult, checked, type DoctorFinding } from "./finding.ts";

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

const ok = (text: string): CheckResult[] => [{ level: "ok", what: words(text, text) }];

function programVerdict({ name, oldest, cure }: RequiredProgram, isNeeded: boolean): CheckResult[] {
  const { stdout, stderr, error, status } = spawnSync(name, ["--version"], { encoding: "utf8", timeout: 20_000 });
  const version = status === 0 ? /\d+\.\d+\.\d+/.exec(stdout)?.[0] : undefined;
  if (!version) {
    const said = oneLine(stderr || error?.message || stdout);
    const what =
      systemCode(error) === "ENOENT"
        ? words(`${name} is not on the PATH`, `PATH 中没有 ${name}`)
        : words(`${name} does not start: ${said}`, `${name} 无法启动：${said}`);
    return [{ level: isNeeded ? "fault" : "warning", what, cure }];
  }
  if (!oldest || version.localeCompare(oldest, "en", { numeric: true }) >= 0) return ok(`${name} ${version}`);
  const what = words(
    `${name} ${version} is older than ${oldest}, the oldest that is known to work`,
    `${name} ${version} 低于已知可用的最低版本 ${oldest}`,
  );
  return [{ level: "warning", what, cure }];
}

function lockVerdict(): CheckResult[] {
  const folder = mkdtempSync(join(tmpdir(), "wfe-doctor-"));
  try {
    const lock = new Lock(join(folder, "lock"));
    lock.during(() => {});
    lock.close();
    return [
      {
        level: "ok",
        what: words(
          `Node.js ${process.versions.node}, with file locks`,
          `Node.js ${process.versions.node}，文件锁可用`,
        ),
      },
    ];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

function homeVerdict(): CheckResult[] {
  const runs = runsFolder(wfeHome());
  let folder = runs;
  while (!existsSync(folder)) folder = dirname(folder);
  accessSync(`${folder}/.`, constants.W_OK);
  return [{ level: "ok", what: words(`Runs are kept in ${runs}`, `运行保存在 ${runs}`) }];
}

export async function checkMachine(): Promise<DoctorFinding[]> {
  let needed: AgentProgram | undefined = CLAUDE_CODE;
  const settings = await checked("settings", async () => {
    const warnings: CheckResult[] = [];
    const loaded = await loadSettings(wfeHome(), (what) => warnings.push({ level: "warning", what }));
    needed = (await findProvider(loaded.provider, loaded.providers)).program;
    return warnings;
  });
  const findings = [
    ...(await checked("node", lockVerdict)),
    ...(await checked("home", homeVerdict)),
    ...settings,
    ...(await checked("git", () => programVerdict(GIT, false))),
  ];
  // Claude Code can drive runs whichever provider is the default.
  for (const program of new Set([CLAUDE_CODE, needed ?? CLAUDE_CODE]))
    findings.push(...(await checked(program.name, () => programVerdict(fromNpm(program), program === needed))));
  return findings;
}
