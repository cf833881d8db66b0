import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent, statuses } from "../support/agent.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

function given(template, script, settings) {
  const box = sandbox();
  box.template("t", template);
  return { box, agent: scriptAgent(box, script, settings), run: (...args) => outcomeOf(box, ["run", "t", ...args]) };
}

const TWO = "steps: [{ id: a, prompt_template: x }, { id: b, depends_on: a, prompt_template: y }]";

test("parallel reviewers that reject cause one rework, with all their findings", async () => {
  const { box, agent, run } = given(
    `
    steps:
      - { id: fix, agent: tetsu, type: 蚁工, prompt_template: "修复，第 {{ loop }} 轮" }
      - { id: logic, depends_on: fix, prompt_template: x, retry: { max_attempts: 3 }, on_failure: { goto: fix } }
      - { id: style, depends_on: fix, prompt_template: x, on_failure: { goto: fix } }`,
    {
      logic: [{ outcome: "rejected", summary: "空列表崩溃" }, {}],
      style: [{ outcome: "rejected", summary: "命名不清" }, {}],
    },
  );
  box.write(join(box.home, "agents/蚁工/tetsu/WhoAmI.md"), "我是 {{ today }}\n");
  expect(await run()).toMatchObject({ exit: 0, status: "completed" });
  const [first, second, ...more] = agent.callsOf("fix").map((call) => call.brief);
  expect(first).toMatch(
    /^你的工作目录：.+\n.+\n\n你是 tetsu。\n\n我是 \{\{ today \}\}\n\n## 任务\n\n修复，第 0 轮\n\n## 如何汇报/,
  );
  for (const text of ["第 1 轮", "fix done", "空列表崩溃", "命名不清"]) expect(second).toContain(text);
  expect([more, agent.callsOf("logic").length]).toEqual([[], 2]);
  expect(agent.callsOf("logic")[0].brief).toMatch(/### fix\n\nfix done[\s\S]*工作会退回「fix」/);
});

test("a step starts the moment that it is ready, not with its group", async () => {
  const { run } = given(
    `
    steps:
      - { id: slow, prompt_template: x }
      - { id: quick, prompt_template: x }
      - { id: after-quick, depends_on: quick, run: touch released }`,
    { slow: [{ waitFor: "released", sh: "true" }] },
  );
  expect((await run()).stderr).toMatch(/after-quick started[\s\S]*slow completed/);
});

test("--jobs bounds the steps at once", async () => {
  const steps = [1, 2, 3, 4, 5].map((n) => ({ id: `s${n}`, run: "echo + >>log; sleep 0.1; echo - >>log" }));
  const { box, run } = given(JSON.stringify({ steps }));
  await run("--jobs", "1");
  expect(box.read("log")).toBe("+\n-\n".repeat(5));
});

test("a claim that verify refutes is retried with the output, which sees the report on stdin", async () => {
  const { box, agent, run } = given(
    "steps: [{ id: a, prompt_template: x, verify: 'cat >seen; cat proof', retry: { max_attempts: 2 } }]",
    { a: [{}, { sh: "touch proof", data: { n: 1 } }] },
  );
  expect(await run()).toMatchObject({ exit: 0, steps: { a: { attempts: 2, result: "a done" } } });
  expect(agent.callsOf("a")[1].brief).toContain("proof: No such file");
  expect(JSON.parse(box.read("seen"))).toEqual({ outcome: "completed", summary: "a done", data: { n: 1 } });
});

test("a check whose program does not exist pauses after one round", async () => {
  const { agent, run } = given(`
    steps:
      - { id: fix, prompt_template: x }
      - { id: check, depends_on: fix, run: no-such-program, on_failure: { goto: fix, max_loops: 10 } }`);
  expect(await run()).toMatchObject({ exit: 3, status: "paused", reason: expect.stringContaining("no-such-program") });
  expect(agent.steps()).toEqual(["fix"]);
});

test("one branch succeeds and another pauses: exit 3, listed by check, and resumes repeat no dependency", async () => {
  const { box, agent, run } = given(
    `
    steps:
      - { id: a, prompt_template: x }
      - { id: b, prompt_template: x }
      - { id: join, depends_on: [a, b], prompt_template: x, on_failure: pause }`,
    { join: [...Array(3).fill({ outcome: "failed", summary: "no" }), {}] },
  );
  expect(await run()).toMatchObject({ exit: 3, stderr: expect.stringContaining("wfe resume run_t_") });
  expect(await box.json(["check"])).toMatchObject([{ status: "paused", current_step: "join", completed_steps: 2 }]);
  for (const exit of [3, 3, 0]) expect((await outcomeOf(box, ["resume"])).exit).toBe(exit);
  expect(agent.steps().sort()).toEqual(["a", "b", "join", "join", "join", "join"]);
});

test("when the quota ends, nothing new starts and no try is used", async () => {
  const steps = Array.from({ length: 30 }, (_, at) => ({ id: `s${at}`, prompt_template: "x" }));
  const script = Object.fromEntries(steps.slice(3).map(({ id }) => [id, [{ exit: 75 }]]));
  const { agent, run } = given(JSON.stringify({ steps }), script);
  const outcome = await run("--jobs", "3");
  expect(outcome).toMatchObject({
    exit: 3,
    steps: { s2: { status: "completed" }, s3: { status: "pending", attempts: 0 } },
  });
  expect(agent.steps().length).toBeLessThanOrEqual(6);
});

test("each call counts once against the budget, across resumes", async () => {
  const { box, agent, run } = given(
    `
    max_cost_usd: 1
    steps:
      - { id: a, prompt_template: x, on_failure: pause }
      - { id: b, depends_on: a, prompt_template: x, verify: "true" }
      - { id: c, depends_on: b, prompt_template: x }`,
    { a: [{ outcome: "failed", cost_usd: 0.4 }, { cost_usd: 0.4 }], b: [{ cost_usd: 0.4 }], c: [{ cost_usd: 0.4 }] },
  );
  await run();
  for (let resumes = 0; resumes < 2; resumes++) {
    expect(await outcomeOf(box, ["resume"])).toMatchObject({
      exit: 3,
      cost_usd: expect.closeTo(1.2),
      stderr: expect.stringContaining("--max-cost"),
    });
  }
  expect(agent.steps()).toEqual(["a", "a", "b"]);
  expect(await outcomeOf(box, ["resume", "--max-cost", "1.5"])).toMatchObject({
    exit: 0,
    cost_usd: expect.closeTo(1.6),
  });
});

test("an unknown cost never shows as 0", async () => {
  expect(await given(TWO).run()).toMatchObject({ cost_usd: null, stderr: expect.stringContaining("cost unknown") });
});

test("Ctrl-C stops the agent and keeps the run, which resumes in its own directory", async () => {
  const { box, agent } = given(TWO, { b: [{ waitFor: "never" }, {}] });
  const driver = box.start(["run", "t"]);
  const { pid } = await until(() => agent.callsOf("b")[0]);
  expect((await box.wfe(["resume", "run_t"])).stderr).toContain(`pid ${driver.child.pid}`);
  expect((await box.wfe(["update", "run_t", "b", "completed"])).status).toBe(1);
  expect(await box.json(["check"])).toMatchObject([{ active: true }]);
  driver.child.kill("SIGINT");
  expect(await driver.done).toMatchObject({ status: 130, stderr: expect.stringContaining("wfe resume run_t_") });
  expect(isAlive(pid)).toBe(false);

  expect(await outcomeOf(box, ["resume", "run_t"], { cwd: box.root })).toMatchObject({
    exit: 0,
    steps: { b: { attempts: 1 } },
  });
  expect(agent.steps()).toEqual(["a", "b", "b"]);
  expect(agent.callsOf("b")[1]).toMatchObject({ cwd: box.project, brief: expect.stringContaining("was interrupted") });
});

test("a kill during verify repeats the verify, not the paid work", async () => {
  const { box, agent } = given(
    "steps: [{ id: a, prompt_template: x, verify: 'test -e pid || { echo $$ >pid; sleep 600; }' }]",
  );
  const driver = box.start(["run", "t"]);
  const pid = await until(() => box.exists("pid") && Number(box.read("pid")));
  driver.child.kill("SIGKILL");
  await driver.done;
  expect(await outcomeOf(box, ["resume"])).toMatchObject({ exit: 0, steps: { a: { result: "a done" } } });
  expect([agent.steps(), isAlive(pid)]).toEqual([["a"], false]);
});

test("a detached run outlives its caller, and cancel ends it and its processes", async () => {
  const { box, agent, run } = given(TWO, { a: [{ waitFor: "never" }] });
  expect(await run("--detach")).toMatchObject({ exit: 0, active: true });
  const { pid, parent: driver } = await until(() => agent.callsOf("a")[0]);
  expect(statuses(await outcomeOf(box, ["cancel", "run_t"]))).toEqual({ a: "failed", b: "pending" });
  expect(isAlive(pid)).toBe(false);
  await until(() => !isAlive(driver));
  expect((await box.json(["status", "run_t"])).active).toBe(false);
  expect((await box.wfe(["resume", "run_t"])).stderr).toContain("--from");
  agent.rewrite({});
  expect((await outcomeOf(box, ["resume", "run_t", "--from", "a"])).exit).toBe(0);
});

test("flags reach the provider, and --access is a ceiling", async () => {
  const { agent, run } = given(
    "steps: [{ id: a, agent: x, prompt_template: x, access: read }, { id: b, prompt_template: x, model: haiku }]",
  );
  const { run_path, stderr } = await run("--model", "opus", "--access", "edit");
  expect(agent.callsOf("a")[0].env).toMatchObject({
    WFE_RUN: run_path,
    WFE_AGENT: "x",
    WFE_MODEL: "opus",
    WFE_ACCESS: "read",
  });
  expect(agent.callsOf("b")[0].env).toMatchObject({ WFE_MODEL: "opus", WFE_ACCESS: "edit" });
  expect(stderr).toMatch(/No persona for "x".*\n.*x/);
});

test("wrong usage and an unknown provider cost nothing and leave no run", async () => {
  const { box, run } = given(TWO);
  expect(await run("--jbos", "2")).toMatchObject({ exit: 2, stderr: expect.stringContaining("--jobs") });
  expect((await run("--jobs", "0")).exit).toBe(2);
  expect(await run("--provider", "nobody")).toMatchObject({ exit: 1, stderr: expect.stringContaining("scripted") });
  expect(await box.json(["check"])).toEqual([]);
});

test("a step that starts its own workflow is stopped at the limit of nesting", async () => {
  const { box, run } = given("steps: [{ id: again, run: 'echo >>levels; wfe run t 2>>errors' }]");
  expect((await run()).exit).toBe(1);
  expect([box.read("levels").length, box.read("errors")]).toEqual([8, expect.stringContaining("nested 8 deep")]);
});
