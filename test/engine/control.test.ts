import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { tryLock } from "fs-native-extensions";
import { expect, test } from "vitest";
import { folderOf } from "../store/stored.ts";
import { outcomeOf, scriptAgent, statuses } from "../support/agent.ts";
import { sandbox, until } from "../support/sandbox.ts";

const CHAIN = `
  steps:
    - { id: a, prompt_template: first }
    - { id: b, depends_on: a, prompt_template: second, on_failure: pause }
    - { id: c, depends_on: b, prompt_template: third }`;

async function pausedAtB() {
  const box = sandbox();
  box.template("t", CHAIN);
  const agent = scriptAgent(box, { b: [{ outcome: "failed" }, {}] });
  await box.wfe(["run", "t"]);
  return { box, agent, resume: (...flags) => outcomeOf(box, ["resume", "run_t", ...flags]) };
}

test("--skip goes on without a step, and --from redoes one and all that depends on it", async () => {
  const { agent, resume } = await pausedAtB();
  expect(statuses(await resume("--skip", "b"))).toEqual({ a: "completed", b: "skipped", c: "completed" });
  expect(await resume("--from", "bb")).toMatchObject({ exit: 1, stderr: expect.stringContaining('no step "bb"') });
  expect((await resume("--from", "b")).exit).toBe(0);
  expect(agent.steps()).toEqual(["a", "b", "c", "b", "c"]);
});

test("a resume waits for a driver that has let go of the run and not yet exited", async () => {
  const { box, resume } = await pausedAtB();
  const [{ path }] = await box.json(["check"]);
  const lock = openSync(join(folderOf(path), "driver.lock"), "a");
  expect(tryLock(lock)).toBe(true);
  const resumed = resume();
  expect(await Promise.race([resumed, sleep(1500, "waiting")])).toBe("waiting");
  closeSync(lock);
  expect((await resumed).exit).toBe(0);
});

test("a run keeps its template until --reload takes the edited one", async () => {
  const { box, agent, resume } = await pausedAtB();
  agent.rewrite({ b: [{ outcome: "failed" }, { outcome: "failed" }, {}] });
  box.template("t", `${CHAIN.replace("second", "mended")}\n    - { id: d, depends_on: a, run: "true" }`);
  await resume();
  expect(statuses(await resume("--reload"))).toEqual({
    a: "completed",
    b: "completed",
    c: "completed",
    d: "completed",
  });
  expect(agent.callsOf("b").map(({ brief }) => brief.includes("mended"))).toEqual([false, false, true]);
});

test.each([
  ["changes", CHAIN.replace("first", "other"), "changes what it does"],
  ["removes", CHAIN.replace("id: a,", "id: z,").replace("on: a", "on: z"), "no longer has it"],
  [
    "puts a new step before",
    `${CHAIN.replace("id: a,", "id: a, depends_on: z,")}\n    - { id: z, run: "true" }`,
    'wait for "z"',
  ],
])("a reload that %s a finished step is refused, unless that step is redone", async (_name, edited, reason) => {
  const { box, agent, resume } = await pausedAtB();
  box.template("t", edited);
  expect(await resume("--reload")).toMatchObject({ exit: 1, stderr: expect.stringContaining(reason) });
  expect(agent.steps()).toEqual(["a", "b"]);
  expect((await resume("--reload", "--from", "a")).exit).toBe(0);
});

test("a live driver goes on as soon as an approval is answered", async () => {
  const box = sandbox();
  box.template(
    "t",
    `
    steps:
      - { id: long, prompt_template: x }
      - { id: ok, approval: Go? }
      - { id: release, depends_on: ok, run: touch released }`,
  );
  scriptAgent(box, { long: [{ waitFor: "released" }] });
  const driver = box.start(["run", "t"]);
  await until(() => driver.output.stderr.includes("Go?"));
  expect(await box.wfe(["approve", "run_t", "ok"])).toMatchObject({ status: 0, stderr: "" });
  expect((await driver.done).status).toBe(0);
});

test("a for_each over 1,000 items, killed half-way, resumes with only the unfinished ones", async () => {
  const box = sandbox();
  box.template(
    "t",
    `
    inputs: [{ name: list }]
    steps:
      - id: each
        for_each: list
        env: { N: "{{ item }}" }
        run: echo $N >>calls; if [ $N = 500 ] && [ ! -e killed ]; then touch killed; kill -9 $PPID; fi`,
  );
  const items = Array.from({ length: 1000 }, (_, at) => at);
  box.write("list.json", JSON.stringify(items));
  expect((await box.wfe(["run", "t", "--input-file", "list=list.json"])).signal).toBe("SIGKILL");
  const before = statuses(await box.json(["status", "run_t"]));
  const unfinished = items.filter((item) => before[`each[${item}]`] !== "completed");
  expect(unfinished.length).toBeLessThanOrEqual(504);
  const earlier = box.read("calls").split("\n").length - 1;

  expect((await box.wfe(["resume"])).status).toBe(0);
  const later = box.read("calls").trim().split("\n").slice(earlier).map(Number);
  expect([...new Set(later)].sort((a, b) => a - b)).toEqual(unfinished);
});

test("a step cannot answer its own run's approval, and a person's comment needs no quotes", async () => {
  const box = sandbox();
  box.template(
    "t",
    `steps: [{ id: ok, approval: Go? }, { id: sly, run: 'wfe approve "$WFE_RUN" ok', on_failure: skip }]`,
  );
  expect(await outcomeOf(box, ["run", "t"])).toMatchObject({
    exit: 3,
    steps: { sly: { result: expect.stringContaining("its own run") } },
  });
  expect((await outcomeOf(box, ["approve", "run_t", "ok", "looks", "good"])).steps.ok.result).toBe("looks good");
});

test("--from may be repeated, and a bare resume names the run that has just failed", async () => {
  const box = sandbox();
  box.template(
    "t",
    "steps: [{ id: a, prompt_template: x }, { id: b, prompt_template: x }, { id: c, depends_on: [a, b], prompt_template: x }]",
  );
  const agent = scriptAgent(box, { c: [{ outcome: "failed" }, {}] });
  await box.wfe(["run", "t"]);
  expect((await box.wfe(["resume"])).stderr).toContain("wfe resume run_t_");
  expect((await outcomeOf(box, ["resume", "run_t", "--from", "a", "--from", "b"])).exit).toBe(0);
  expect(agent.steps().sort()).toEqual(["a", "a", "b", "b", "c", "c"]);
});
