import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FORMAT_1, restoreRun } from "../store/stored.ts";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

const template = (verb) => `
  inputs:
    - { name: task, required: true }
    - { name: key }
    - { name: date, default: "{{ today }}" }
    - { name: title, default: "On {{ task }}" }
  steps: [{ id: a, env: { KEY: "{{ key }}" }, prompt_template: "${verb} {{ task }}, {{ title }}, {{ date }}." }]`;

test("a rerun from another folder and on another day repeats the command that started the run", async () => {
  const box = sandbox();
  const agent = scriptAgent(box);
  const file = box.template("t", template("Do"));
  const API_TOKEN = "s3cret-value-123456";
  // These two time zones never share a date.
  const [first, later] = [
    { API_TOKEN, TZ: "Etc/GMT+12" },
    { API_TOKEN, TZ: "Etc/GMT-14" },
  ];
  const args = ["run", "t", "task=修复", "title=Mine", `key=${API_TOKEN}`, "--model", "m1"];
  const { run_path } = await outcomeOf(box, args, { env: first });
  await box.wfe(["tell", run_path, "Keep the old API"]);
  const rerun = (more, env = { ...later, WFE_LANG: "en" }) =>
    box.wfe(["rerun", run_path, ...more], { cwd: box.root, env });

  expect((await rerun([], {})).stderr).toContain("含有机密 API_TOKEN");
  expect((await rerun(["taks=x"])).stderr).toContain('Did you mean "task"?');
  const same = await rerun([], later);
  expect(same).toMatchObject({ status: 0, stderr: expect.stringMatching(/输入 date 现为[\s\S]*有 1 条留言/) });
  const [old, again] = agent.callsOf("a");
  const dateIn = ({ brief }) => /Do 修复, Mine, ([\d-]+)\./.exec(brief)[1];
  expect(dateIn(again) > dateIn(old)).toBe(true);
  expect(again).toMatchObject({ cwd: box.project, env: { KEY: API_TOKEN, WFE_MODEL: "m1" } });
  expect(again.brief).not.toContain("Keep the old API");
  expect(box.read(again.env.WFE_RUN)).not.toContain(API_TOKEN);

  box.template("t", template("Redo"));
  expect((await rerun(["task=other", "--model", "m2"])).stderr).toContain("The template has changed");
  expect(agent.callsOf("a")[2]).toMatchObject({
    brief: expect.stringContaining("Redo other, Mine"),
    env: { WFE_MODEL: "m2" },
  });

  rmSync(file);
  renameSync(box.project, join(box.root, "moved"));
  expect((await rerun([])).stderr).toMatch(/no longer exists.\n.* --cwd <folder>/);
  expect((await rerun(["--cwd", "moved"])).stderr).toContain("the copy that the earlier run kept is used");
  expect(agent.callsOf("a")[3].cwd).toBe(join(box.root, "moved"));
  expect(agent.callsOf("a")[3].brief).toContain("Do 修复");
});

test("a rerun of a run with a worktree gets a new one, unless that is switched off", async () => {
  const box = sandbox();
  box.repository();
  box.template("t", "steps: [{ id: a, run: 'true' }]");
  const { run_path, branch } = await outcomeOf(box, ["run", "t", "--worktree"]);
  const again = await outcomeOf(box, ["rerun", run_path]);
  expect(again.branch).toMatch(/^wfe\//);
  expect(again.branch).not.toBe(branch);
  expect((await outcomeOf(box, ["rerun", run_path, "--no-worktree"])).branch).toBe("main");
});

test("runs of engine.py and of format 1 can be run again, and take new inputs", async () => {
  const box = sandbox();
  const agent = scriptAgent(box, { plan: [{ data: ["甲"] }] });
  const english = { env: { WFE_LANG: "en" } };
  const file = "run_fix-chain_20261225_074807.json";
  const legacy = box.write(join(box.home, "workflows/runs", file), box.read(join(ROOT, "test/data/legacy-runs", file)));
  const steps = 'steps: [{ id: fix, prompt_template: "Fix {{ issue }}" }]';
  box.template("fix-chain", `inputs: [{ name: issue, required: true }]\n${steps}`);
  expect(await box.wfe(["rerun", legacy], english)).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("names no directory"),
  });
  expect(agent.callsOf("fix")[0].brief).toContain("Fix median 对偶数长度返回错误");
  expect((await box.wfe(["resume", legacy, "issue=mean"], english)).stderr).toContain("Add --reload");

  const stored = restoreRun(box, FORMAT_1, "approval");
  expect((await outcomeOf(box, ["rerun", stored, "task=again"])).steps.ok.approval).toBe("发布 again？");
  expect((await outcomeOf(box, ["resume", stored, "task=new"])).steps.ok.approval).toBe("发布 new？");
});
