// Runs the bundled fix-chain on a small broken repository, in a temporary folder, with a scripted agent.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { devNull, homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

/** The demo has a home of its own, so it has to carry the user's choice over. */
function userLanguage() {
  const { WFE_LANG, WFE_HOME, LC_ALL, LC_MESSAGES, LANG } = process.env;
  const settings = join((WFE_HOME || "~/mem/mem").replace(/^~(?=$|\/)/, homedir), "workflows/config.yaml");
  const set = existsSync(settings) && /^language: *["']?(zh|en)/m.exec(readFileSync(settings, "utf8"))?.[1];
  return /^zh/i.test(WFE_LANG || set || LC_ALL || LC_MESSAGES || LANG || "") ? "zh" : "en";
}

const language = userLanguage();
const say = (en, zh) => (language === "zh" ? zh : en);

const FILES = {
  "median.mjs": `export function median(numbers) {
  const sorted = numbers.sort();
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}
`,
  "test.mjs": `import { median } from "./median.mjs";

function expect(actual, wanted) {
  if (actual === wanted) return;
  console.error("expected " + wanted + ", got " + actual);
  process.exit(1);
}

expect(median([2, 10, 9]), 9);
`,
  "CHANGELOG.md": say("# Changelog\n\n", "# 更新日志\n\n"),
};

const folder = mkdtempSync(join(tmpdir(), "wfe-demo-"));
const project = join(folder, "project");
const home = join(folder, "home");

// The user's own git settings (signing, hooks, another GIT_DIR) and any run around this one stay out of it.
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(GIT|WFE)_/.test(name))),
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: "1",
  WFE_HOME: home,
  WFE_LANG: language,
};

/** Without stdin, wfe asks nothing at the terminal: it pauses, and the demo answers for the user. */
function expectExit(expected, program, args) {
  const { status, error } = spawnSync(program, args, { cwd: project, env, stdio: ["ignore", "inherit", "inherit"] });
  if (error)
    console.error(say(`The demo cannot run ${program}: ${error.message}`, `演示无法运行 ${program}：${error.message}`));
  if (status !== expected) process.exit(status || 1);
}

const run = (program, ...args) => expectExit(0, program, args);

function wfe(args, expected = 0) {
  const typed = args.map((word) => (word.includes(" ") ? word.replace(/^(\w+=)?(.*)/, '$1"$2"') : word));
  console.log(`\n$ wfe ${typed.join(" ")}\n`);
  expectExit(expected, process.execPath, [beside("../../dist/wfe.js"), ...args]);
}

mkdirSync(project);
for (const [name, text] of Object.entries(FILES)) writeFileSync(join(project, name), text);
run("git", "-c", "init.defaultBranch=main", "init", "--quiet");
run("git", "config", "user.name", "wfe demo");
run("git", "config", "user.email", "demo@example.invalid");
run("git", "add", ".");
run("git", "commit", "--quiet", "-m", say("Add median", "添加 median"));

mkdirSync(join(home, "workflows"), { recursive: true });
const refusal = say("The test is right. Fix the code.", "测试没有错，请改代码。");
const command = JSON.stringify([process.execPath, beside("agent.mjs"), refusal]);
writeFileSync(
  join(home, "workflows/config.yaml"),
  `provider: scripted\nproviders:\n  scripted: { command: ${command} }\n`,
);

const task = say("median([2, 10, 9]) gives 2, not 9", "median([2, 10, 9]) 应为 9，却得到 2");
console.log(
  say(
    "The agent in this demo is scripted: no model is called and no key is needed.\nThe engine, the edits, the tests and the commit are real. The fixer will first weaken the test.",
    "这个演示里的智能体是脚本：不调用模型，也不需要密钥。\n引擎、改动、测试和提交都是真的。修复者一开始会放宽测试来蒙混。",
  ),
);
const PAUSED = 3;
wfe(["run", "fix-chain", `task=${task}`, "test=node test.mjs"], PAUSED);

console.log(
  say(
    "\nThe engine ran the original test as well, and caught it. The demo now says no, as you would.",
    "\n引擎把最初的测试也跑了一遍，识破了它。现在演示替你拒绝。",
  ),
);
const name = readdirSync(join(home, "workflows/runs"))
  .find((file) => file.endsWith(".json"))
  .replace(/\.json$/, "");
wfe(["reject", name, "fix", refusal]);
wfe(["resume", name]);

console.log(
  say(
    `
The repository, and every brief and report, are in ${folder}
See the commit: git -C "${project}" show

To use a real agent, log in to Claude Code (\`claude\`) and run this in your own project:
  wfe run fix-chain task="what is wrong" test="npm test"
For Codex, add --provider codex. To get the wfe command, run \`npm install --global --install-links .\` here.`,
    `
仓库以及每一份任务书和报告都在 ${folder}
查看提交：git -C "${project}" show

要用真正的智能体，请先登录 Claude Code（\`claude\`），再在你自己的项目里运行：
  wfe run fix-chain task="哪里出了问题" test="npm test"
用 Codex 的话，加上 --provider codex。还没有 wfe 命令，就在这里运行 \`npm install --global --install-links .\`。`,
  ),
);
