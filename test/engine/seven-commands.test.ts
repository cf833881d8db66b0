import { spawn } from "node:child_process";
import { once } from "node:events";
import { expect, test } from "vitest";
import { statuses } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";

const CHAIN = `
  steps:
    - { id: fix, prompt_template: Fix it }
    - { id: test, depends_on: fix, prompt_template: Test it, retry: { max_attempts: 2 } }
    - { id: review, depends_on: fix, prompt_template: Review it, on_failure: { goto: fix } }
    - { id: other, prompt_template: Unrelated }
    - { id: commit, depends_on: [test, review], prompt_template: Commit it }`;

async function created(template, ...inputs) {
  const box = sandbox();
  box.template("t", template);
  const { run_path: run } = await box.json(["create", "t", ...inputs]);
  return {
    box,
    run,
    update: (...args) => box.json(["update", run, ...args]),
    next: async () => (await box.json(["next", run])).map((step) => step.id),
    status: () => box.json(["status", run]),
  };
}

test("a rejection waits for a running sibling, resets it too, and leaves an unrelated step alone", async () => {
  const { box, run, update, next, status } = await created(CHAIN);
  for (const step of ["fix", "other"]) await update(step, "completed", "ok");
  await update("test", "running");
  await update("review", "failed", "Off by one");
  const answer = { action: "goto", target_step: "fix", loop_count: 1 };
  expect(await box.json(["failure", run, "review"])).toEqual(answer);
  expect(await next()).toEqual([]);
  await update("test", "completed");

  expect(await box.json(["failure", run, "review"])).toEqual(answer);
  expect(statuses(await status())).toMatchObject({ fix: "pending", test: "pending", other: "completed" });
  const [fix] = await box.json(["next", run]);
  expect(fix.prompt).toMatch(/^Fix it\n[\s\S]*Off by one$/);
  expect(box.read(fix.brief_path)).toContain("Off by one");
});

test("completing the commit while the review is pending is refused, with what can be done", async () => {
  const { box, run, update, status } = await created(CHAIN);
  await update("fix", "completed");
  const refused = await box.wfe(["update", run, "commit", "completed", "done"]);
  expect(refused).toMatchObject({ status: 1, stdout: "" });
  expect(refused.stderr).toMatch(/waits for test, review[\s\S]*Ready now: test, review, other/);
  expect((await box.wfe(["failure", run, "fix"])).stderr).toContain("has not failed");
  expect((await box.wfe(["update", run, "fix", "pending"])).stderr).toContain("--from fix");
  expect((await status()).steps.commit).toMatchObject({ status: "pending", attempts: 0 });
});

test("a retry that failure granted is accepted after a sibling has aborted the run", async () => {
  const { box, run, update, status } = await created(CHAIN);
  await update("fix", "completed");
  await update("other", "running");
  await update("test", "failed", "flaky");
  expect((await box.json(["failure", run, "test"])).action).toBe("retry");
  await update("other", "failed", "broken");
  expect((await box.json(["failure", run, "other"])).action).toBe("abort");
  await update("test", "completed", "green");
  expect(await status()).toMatchObject({ status: "failed", steps: { test: { attempts: 2, result: "green" } } });
});

test("a result on stdin reaches the next step byte for byte, and a repeat changes nothing", async () => {
  const { box, run, update, status } = await created(`
    steps:
      - { id: "10", prompt_template: a }
      - { id: __proto__, depends_on: "10", prompt_template: "<{{ steps['10'].result }}>" }
      - { id: "2", prompt_template: c }`);
  const text = `-/ "q" 'r' \`id\` $(touch x) {{ today }} @/etc/hosts\n第二行\n${"long ".repeat(400_000)}`;
  await box.json(["update", run, "10", "completed", "-"], { input: text });
  await update("10", "completed", "other words");
  expect((await box.json(["next", run]))[0].prompt === `<${text}>`).toBe(true);
  expect((await status()).step_order).toEqual(["10", "__proto__", "2"]);
  expect(box.read(run).length).toBeLessThan(50_000);
});

test("用户放弃 cancels the run whatever the step's state", async () => {
  const { box, run, update, next, status } = await created(CHAIN);
  await update("commit", "failed", "用户放弃");
  expect(await status()).toMatchObject({ status: "failed", reason: expect.stringContaining("用户放弃") });
  expect([await next(), await box.json(["check"])]).toEqual([[], []]);
  expect((await box.json(["failure", run, "commit"])).action).toBe("abort");
  expect((await box.wfe(["update", run, "fix", "running"])).status).toBe(1);
});

test("a step whose Claude Code has died is offered again, and pauses the run the third time", async () => {
  const { box, run, next, status } = await created("steps: [{ id: a, prompt_template: x }]");
  for (const offered of [["a"], ["a"], []]) {
    const claude = spawn("sleep", ["600"]);
    await box.json(["update", run, "a", "running"], { env: { CLAUDE_PID: String(claude.pid) } });
    expect([await next(), (await box.json(["check"]))[0].active]).toEqual([[], true]);
    claude.kill();
    await once(claude, "exit");
    expect(await next()).toEqual(offered);
  }
  expect(await status()).toMatchObject({ status: "paused", steps: { a: { attempts: 0 } } });
});

test("next runs the commands that are ready, and update cannot complete one or get past a verify", async () => {
  const { box, run, update, next, status } = await created(`
    steps:
      - { id: build, run: echo built }
      - { id: fix, depends_on: build, prompt_template: x, verify: cat proof, retry: { max_attempts: 2 } }
      - { id: ok, depends_on: fix, approval: Ship? }`);
  expect((await box.wfe(["update", run, "build", "completed"])).stderr).toContain("no agent step");
  expect(await next()).toEqual(["fix"]);
  expect(await update("fix", "completed", "trust me")).toMatchObject({ verified: false, action: "retry" });
  expect((await box.json(["next", run]))[0].prompt).toContain("proof: No such file");
  box.write("proof", "");
  expect(await update("fix", "completed", "really")).toEqual({ ok: true });
  expect((await box.wfe(["next", run])).stderr).toContain("wfe approve");
  for (const mark of ["completed", "skipped"]) expect((await box.wfe(["update", run, "ok", mark])).status).toBe(1);
  expect(await status()).toMatchObject({
    status: "paused",
    steps: { build: { result: "built" }, fix: { attempts: 2 } },
  });
});

test("a run is named by a part of its name that only it has", async () => {
  const { box } = await created(CHAIN);
  expect((await box.json(["status", "run_t_"])).template).toBe("t");
  await box.json(["create", "t"]);
  expect((await box.wfe(["status", "run_t_"])).stderr).toContain("2 runs match");
});

test.each([
  ["failed", "Off by one", "goto"],
  ["rejected", "Off by one", "goto"],
  ["failed", '{"outcome": "rejected", "summary": "Off by one"}', "goto"],
  ["failed", '{"outcome": "failed", "summary": "I cannot read the diff"}', "retry"],
])("on the bundled fix-chain, an audit recorded as %s with %s leads to %s", async (status, text, action) => {
  const box = sandbox();
  const { run_path: run } = await box.json(["create", "fix-chain", "task=The sum is wrong"]);
  await box.json(["update", run, "fix", "completed", "It adds"]);
  for (const _repeat of [1, 2]) await box.json(["update", run, "audit", status, text]);

  expect(await box.json(["failure", run, "audit"])).toMatchObject({ action });
  const [step] = await box.json(["next", run]);
  expect(step).toMatchObject({ id: action === "goto" ? "fix" : "audit", prompt: expect.stringContaining(text) });
});

test("next leads to the persona of a bundled template", async () => {
  const box = sandbox();
  const { run_path: run } = await box.json(["create", "fix-chain", "task=The sum is wrong"]);
  const [{ prompt, brief_path, persona_path }] = await box.json(["next", run]);
  expect(prompt).toMatch(`First read all of ${brief_path}.`);
  expect(box.read(brief_path)).toContain(box.read(persona_path).trim().split("\n").at(-1));
});
