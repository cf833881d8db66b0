import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";
import { hasTmux } from "../terminal/tmux.ts";
import { scene } from "./conversation.ts";
import { filesIn } from "./user-files.ts";

const CHAIN = `steps:
  - { id: fix, prompt_template: x, on_failure: pause }
  - { id: audit, depends_on: fix, prompt_template: x, on_failure: { goto: fix } }
  - { id: ship, depends_on: audit, approval: Ship? }
`;

/** This process stands for the Claude Code that drives a run. */
const DRIVEN = { env: { CLAUDE_PID: String(process.pid) } };

const inputFor = (folder) => JSON.stringify({ cwd: "/", workspace: { project_dir: folder } });

async function lineOf(box, options = {}) {
  const { status, stdout, stderr } = await box.wfe(["statusline"], { input: inputFor(box.project), ...options });
  expect([status, stderr]).toEqual([0, ""]);
  return stdout;
}

/** Starts a run, and ends its attempts with these outcomes. Gives the last answer. */
async function runThrough(box, template, outcomes) {
  let answer = await box.json(["session", "start", template], DRIVEN);
  for (const outcome of outcomes)
    answer = await box.json(["session", "report", answer.dispatch[0].ticket, outcome, "A summary"], DRIVEN);
  return answer;
}

test("the line has each unfinished run's step, loop and need, the most urgent first, and changes no file", async () => {
  const box = sandbox();
  box.template("chain", CHAIN);
  expect(await lineOf(box)).toBe("");

  await runThrough(box, "chain", ["completed", "rejected"]);
  expect(await lineOf(box)).toBe("wfe ● chain 0/3 fix (loop 1)\n");
  expect(await lineOf(box, { env: { WFE_LANG: "zh" } })).toBe("wfe ● chain 0/3 fix（返工1）\n");

  const asking = await runThrough(box, "chain", ["completed", "completed"]);
  await runThrough(box, "chain", ["failed"]);
  await box.json(["create", "chain"]);
  const before = filesIn(box.userHome);
  expect(await lineOf(box)).toBe(
    "wfe ? chain 2/3 ship [needs approval] · ● chain 0/3 fix (loop 1) · ! chain 0/3 fix [paused] · 1 more\n",
  );
  expect(filesIn(box.userHome)).toEqual(before);

  await box.wfe(["approve", asking.run_path, "ship"]);
  expect(await lineOf(box)).toBe("wfe ● chain 0/3 fix (loop 1) · ! chain 0/3 fix [paused] · ○ chain 0/3 fix [idle]\n");
});

test("a run shows in every folder of its repository, and in no other project", async () => {
  const box = sandbox();
  box.repository({ "src/a.js": "" });
  box.template("wide", "steps: [{ id: each, for_each: [a, b, c, d], prompt_template: '{{ item }}' }]");
  await runThrough(box, "wide", []);
  const line = "wfe ● wide 0/4 each[0], each[1] +2\n";

  expect(await lineOf(box, { input: inputFor(join(box.project, "src")), cwd: box.root })).toBe(line);
  expect(await lineOf(box, { input: "" })).toBe(line);
  expect(await lineOf(box, { input: inputFor(box.userHome) })).toBe("");
});

test("a run's text stays text, and nothing that is damaged shows as an error", async () => {
  const box = sandbox();
  const id = "a\u001b]0;title\u0007\u001b[31mb\n$(c)";
  box.template("odd", JSON.stringify({ steps: [{ id: "plain", prompt_template: "x" }] }));
  const { run_path } = await box.json(["create", "odd"]);
  const other = await box.json(["create", "odd"]);
  await box.json(["cancel", other.run_path, "--json"]);
  const copy = join(box.home, "workflows/runs/run_copy.json");
  box.write(copy, box.read(run_path).replaceAll('"plain"', JSON.stringify(id)));
  await box.json(["cancel", run_path, "--json"]);
  box.write(join(box.home, "workflows/runs/run_damaged.json"), "{");
  box.write(join(box.home, "workflows/config.yaml"), "language: [");

  expect(await lineOf(box)).toBe("wfe ○ odd 0/1 ab $(c) [idle]\n");
  for (const input of ["{", "null", '{"cwd": 7}']) expect(await lineOf(box, { input })).toBe("");
  expect(await lineOf(box, { env: { WFE_HOME: copy } })).toBe("");
});

/** Their command prints the input that it got, in colour and with no line end, and ends in a comment. */
const THEIRS = `printf '\\033[32m%s\\033[0m' "名 $(cat)" # it's mine`;
const settingsWith = (command, more = {}) =>
  `${JSON.stringify({ statusLine: { type: "command", command, ...more } }, null, 4)}\n`;

async function userWithRun() {
  const box = sandbox();
  box.template("chain", CHAIN);
  await box.json(["create", "chain"]);
  const input = inputFor(box.project);
  return {
    box,
    settings: join(box.userHome, ".claude/settings.json"),
    theirLine: `\u001b[32m名 ${input}\u001b[0m`,
    ourLine: "wfe ○ chain 0/3 fix [idle]",
    /** What Claude Code would show for a settings file. */
    shown(file) {
      const { command } = JSON.parse(box.read(file)).statusLine;
      const { status, stdout } = spawnSync("sh", ["-c", command], { env: box.env, input, encoding: "utf8" });
      expect(status).toBe(0);
      return stdout.split("\n").filter(Boolean);
    },
  };
}

const addKey = (text) => text.replace("{", '{"model": "opus",');

test("install adds the line only on request, keeps it afterwards, and uninstall takes it out of edited settings", async () => {
  const { box, settings, shown, ourLine } = await userWithRun();
  expect((await box.wfe(["install"])).stdout).toContain("wfe install --statusline");
  expect(box.read(settings)).not.toContain("statusLine");

  await box.json(["install", "--statusline", "--json"]);
  expect(shown(settings)).toEqual([ourLine]);
  expect(await box.json(["install", "--json"])).toEqual({ changes: [] });
  expect((await box.wfe(["install"])).stdout).not.toContain("--statusline");

  box.write(settings, addKey(box.read(settings)));
  await box.json(["uninstall", "--json"]);
  expect(JSON.parse(box.read(settings))).toEqual({ model: "opus" });
});

test.each([
  ["plain", settingsWith(THEIRS, { padding: 1 }), 5],
  ["escaped", settingsWith(THEIRS, { refreshInterval: 60 }).replace("名", "\\u540d"), 60],
])(
  "the user's own line (%s) gets its input and shows first, and comes back to the letter",
  async (_, text, seconds) => {
    const { box, settings, shown, theirLine, ourLine } = await userWithRun();
    box.write(settings, text);

    await box.json(["install", "--statusline", "--json"]);
    expect(shown(settings)).toEqual([theirLine, ourLine]);
    expect(JSON.parse(box.read(settings)).statusLine.refreshInterval).toBe(seconds);
    expect(await box.json(["install", "--statusline", "--json"])).toEqual({ changes: [] });

    rmSync(join(box.userHome, ".claude/skills/workflow-engine/scripts/wfe"));
    expect(shown(settings)).toEqual([theirLine]);

    box.write(settings, addKey(box.read(settings)));
    await box.json(["uninstall", "--json"]);
    expect(box.read(settings)).toBe(addKey(text));
  },
);

test("a line that the user puts in place of ours is left alone by install and by uninstall", async () => {
  const { box, settings } = await userWithRun();
  box.write(settings, settingsWith("echo first"));
  await box.json(["install", "--statusline", "--json"]);
  const statusLine = { type: "command", command: "echo second", refreshInterval: 5 };
  box.write(settings, JSON.stringify({ ...JSON.parse(box.read(settings)), statusLine }));

  expect(await box.json(["install", "--json"])).toEqual({ changes: [] });
  await box.json(["uninstall", "--json"]);
  expect(JSON.parse(box.read(settings))).toEqual({ statusLine });
});

test("settings that were copied to another folder, without the ledger, get that folder's path and are unwrapped", async () => {
  const { box, settings, shown, theirLine, ourLine } = await userWithRun();
  const text = settingsWith(THEIRS, { refreshInterval: 1 });
  box.write(settings, text);
  await box.json(["install", "--statusline", "--json"]);
  const env = { CLAUDE_CONFIG_DIR: join(box.root, "克劳德's folder") };
  const copy = join(env.CLAUDE_CONFIG_DIR, "settings.json");
  cpSync(settings, copy);
  await box.json(["uninstall", "--json"]);

  await box.json(["install", "--json"], { env });
  expect(shown(copy)).toEqual([theirLine, ourLine]);
  await box.json(["uninstall", "--json"], { env });
  expect(box.read(copy)).toBe(text);
});

test("a project's shared line is wrapped in its local settings, which follow it when the team changes it", async () => {
  const { box, shown, theirLine, ourLine } = await userWithRun();
  const [shared, local] = [".claude/settings.json", ".claude/settings.local.json"];
  box.write(shared, settingsWith(THEIRS));
  const warning = async () =>
    JSON.parse((await box.wfe(["doctor", "--json"])).stdout).checks.find(({ check }) => check === "statusline");
  await box.json(["install", "--statusline", "--json"], { cwd: box.userHome });
  await box.json(["install", "--json"]);
  expect(box.exists(local)).toBe(false);
  expect(await warning()).toMatchObject({ level: "warning", cure: "Run here: wfe install --statusline" });

  expect((await box.wfe(["install", "--statusline"])).stdout).toContain("keep it out of git");
  expect(shown(local)).toEqual([theirLine, ourLine]);
  expect(box.read(shared)).toBe(settingsWith(THEIRS));
  expect(await warning()).toMatchObject({ level: "ok" });

  box.write(shared, settingsWith("echo changed"));
  box.write(local, addKey(box.read(local)));
  expect((await warning()).message).toContain("out of date");
  await box.json(["install", "--json"]);
  expect(shown(local)).toEqual(["changed", ourLine]);

  await box.json(["uninstall", "--json"], { cwd: box.root });
  expect(JSON.parse(box.read(local))).toEqual({ model: "opus" });
});

test("a line in the repository's local settings is wrapped there, also from a subfolder", async () => {
  const { box, shown, theirLine, ourLine } = await userWithRun();
  box.repository({ ".claude/settings.json": settingsWith("echo overridden") });
  const local = box.write(".claude/settings.local.json", settingsWith(THEIRS));
  mkdirSync(join(box.project, "src"));

  await box.json(["install", "--statusline", "--json"], { cwd: join(box.project, "src") });
  expect(shown(local)).toEqual([theirLine, ourLine]);

  await box.json(["uninstall", "--json"]);
  expect(readFileSync(local, "utf8")).toBe(settingsWith(THEIRS));
});

test.runIf(hasTmux)("Claude Code shows the project's line and ours, and follows a run with no message", async () => {
  const stage = await scene();
  const { box } = stage;
  box.write(".claude/settings.json", settingsWith(`grep -q project_dir && printf 'their line'`));
  box.template("chain", CHAIN);
  await box.json(["install", "--statusline", "--json"]);

  const ui = stage.interactive();
  await ui.shows("their line");
  await runThrough(box, "chain", ["completed", "completed"]);

  await ui.shows("wfe ? chain 2/3 ship [needs approval]");
  await ui.shows("their line");
});
