import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contextOf, hooked } from "./hooked.ts";

const TWO_STEPS = `
  inputs: [{ name: task }]
  steps:
    - { id: fix, prompt_template: "{{ task }}" }
    - { id: audit, depends_on: fix, prompt_template: Audit }`;

async function withTemplate() {
  const talk = await hooked();
  talk.box.template("flow", TWO_STEPS);
  const create = async (task, cwd) => (await talk.box.json(["create", "flow", `task=${task}`], { cwd })).run_path;
  return {
    ...talk,
    create,
    notice: (fields, options) => talk.hook("SessionStart", { source: "startup", ...fields }, options),
  };
}

test("the user and the model both get the notice, which changes no run and ends when the user gives up", async () => {
  const { box, create, notice } = await withTemplate();
  const run = await create("修复登录");
  await box.json(["update", run, "fix", "completed", "好了"]);
  const before = box.read(run);

  const answer = await notice();
  const line = "发现未完成工作流：flow (1/2 步完成)，停在 audit";
  expect(answer.systemMessage).toBe(`${line}\n可回复「继续」或「放弃」。`);
  expect(contextOf(answer)).toContain(line);
  expect(contextOf(answer)).toMatch(/修复登录.*wfe session resume <run>.*wfe cancel <run>/s);
  expect(box.read(run)).toBe(before);

  box.settings({ language: "en" });
  expect((await notice()).systemMessage).toContain("Unfinished workflow: flow (1/2 steps done), stopped at audit");

  await box.wfe(["cancel", /<run> = (\S+)/.exec(contextOf(answer))[1]]);
  expect(await notice()).toBeUndefined();
});

test("500 unfinished runs give a few lines: this project's first, and other projects' only counted", async () => {
  const { box, create, notice } = await withTemplate();
  box.repository({ "src/a.js": "" });
  const elsewhere = join(box.root, "elsewhere");
  mkdirSync(elsewhere);
  const copy = (run, count) => {
    const text = readFileSync(run);
    for (let at = 0; at < count; at++) box.write(run.replace(".json", `_copy${at}.json`), text);
  };
  copy(await create("ours", join(box.project, "src")), 99);
  copy(await create("theirs", elsewhere), 399);
  box.write(join(box.home, "workflows/runs/run_cut.json"), "{");

  const answer = await notice();
  expect(answer.systemMessage.split("\n")).toEqual([
    ...Array(3).fill("Unfinished workflow: flow (0/2 steps done), stopped at fix"),
    "97 more here; wfe check lists them.",
    "Unfinished workflows in other projects: 400; wfe check lists them.",
    'Say "go on" or "give up".',
  ]);
  expect(contextOf(answer).length).toBeLessThan(1000);
  expect(contextOf(answer)).toContain("ours");
  expect(contextOf(answer)).not.toContain("theirs");

  expect(contextOf(await notice({ cwd: box.home }))).toBe(
    "Unfinished workflows in other projects: 500; wfe check lists them.",
  );
});

test("a run of engine.py, which names no directory, is offered in any project", async () => {
  const { box, notice } = await withTemplate();
  const steps = { fix: { status: "running", attempts: 1, prompt: "修复", depends_on: [] } };
  const legacy = { template: "old", status: "running", created_at: "2026-01-31T09:05:00", inputs: {}, steps };
  box.write(join(box.home, "workflows/runs/run_old_20260131_090500.json"), JSON.stringify(legacy));
  expect((await notice()).systemMessage).toContain("发现未完成工作流：old (0/1 步完成)，停在 fix");
});

test("a run at work in another conversation is not offered, but after /clear this one's own is", async () => {
  const { box, notice, hook } = await withTemplate();
  await box.json(["session", "start", "flow"]);

  expect(await notice({}, { env: { CLAUDE_PID: String(process.ppid) } })).toBeUndefined();
  expect((await notice({ source: "clear" })).systemMessage).toContain("stopped at fix");
  expect(await hook("Stop")).toBeUndefined();
});

test("after /clear, a run whose agent still works is said to be at work, and nobody is told to resume it", async () => {
  const { box, notice, launch } = await withTemplate();
  await launch((await box.json(["session", "start", "flow"])).dispatch[0]);

  const answer = await notice({ source: "clear" });
  expect(answer.systemMessage).toBe("Workflow at work: flow (0/2 steps done), on fix. It goes on by itself.");
  expect(contextOf(answer)).not.toContain("wfe session resume");
});

test("the notice of an approval has the task and the whole question, in its own lines", async () => {
  const { box, notice } = await withTemplate();
  const command = `git push origin ${"long-".repeat(60)}branch`;
  box.template("ship", `inputs: [{ name: task }]\nsteps: [{ id: gate, approval: "Run this?\\n${command}" }]`);
  await box.json(["session", "start", "ship", "task=Release 2.0"]);

  const answer = await notice();
  expect(contextOf(answer)).toMatch(/wfe approve <run> <step>.*wfe session next <run>/);
  expect(answer.systemMessage.split("\n")).toEqual([
    "Unfinished workflow: ship (0/1 steps done), stopped at gate",
    "  Release 2.0",
    "  Waiting for approval of gate: Run this?",
    `    ${command}`,
    'Say "approve", "reject" with your reason, or "give up".',
  ]);
});
