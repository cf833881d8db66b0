import { spawn } from "node:child_process";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { tryLock } from "fs-native-extensions";
import { expect, test } from "vitest";
import { CHAIN, folderOf } from "../store/stored.ts";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { isAlive, sandbox, stateOf, until, WFE } from "../support/sandbox.ts";

function given(script, template = CHAIN, settings = {}) {
  const box = sandbox();
  box.template("t", template);
  return { box, agent: scriptAgent(box, script, settings) };
}

/** Options for `box.wfe` under which the clock is ahead by the ms in the file "ahead", as after a laptop's sleep. */
function withClock(box) {
  const ahead = JSON.stringify(box.write("ahead", "0"));
  const clock = `const now = Date.now; Date.now = () => now() + Number(require("node:fs").readFileSync(${ahead}));`;
  return { env: { NODE_OPTIONS: `-r ${box.write("clock.cjs", clock)}` } };
}

test("--wait waits for a limit to end by the clock, longer the second time, and uses no try", async () => {
  const { box, agent } = given({ b: [{ exit: 75 }, { exit: 75 }, {}] });
  const driver = box.start(["run", "t", "--wait", "--json"], withClock(box));
  const waits = (count) => until(() => driver.output.stderr.match(/Waiting until/g)?.length === count);
  const sleepUntil = (ms) => fs.renameSync(box.write("soon", String(ms)), join(box.project, "ahead"));
  await waits(1);
  sleepUntil(31_000);
  await waits(2);
  expect(await box.json(["check"])).toMatchObject([{ status: "paused", active: true }]);
  expect(agent.steps()).toEqual(["a", "b", "b"]);
  sleepUntil(92_000);
  const { status, stdout } = await driver.done;
  expect([status, JSON.parse(stdout).steps.b.attempts, agent.steps()]).toEqual([0, 1, ["a", "b", "b", "b", "c"]]);
});

test.each([
  ["Ctrl-C", (driver) => driver.child.kill("SIGINT"), 130],
  ["cancel", (_, box) => box.wfe(["cancel", "run_t"]), 1],
])("%s ends the wait", async (_, end, status) => {
  const { box, agent } = given({ a: [{ exit: 75 }] });
  const driver = box.start(["run", "t", "--wait"]);
  await until(() => driver.output.stderr.includes("Waiting until"));
  await end(driver, box);
  expect([(await driver.done).status, agent.steps()]).toEqual([status, ["a"]]);
});

test("--detach outlives the hang-up of its terminal's session, and refuses a second driver", async () => {
  const { box, agent } = given({ b: [{ waitFor: "go" }] });
  const line = ["-c", '"$@" >path; touch returned; sleep 120', "sh", process.execPath, WFE, "run", "t", "--detach"];
  const shell = spawn("sh", line, { cwd: box.project, env: box.env, detached: true });
  await until(() => box.exists("returned") && agent.steps().length === 2);
  process.kill(-shell.pid, "SIGHUP");
  await until(() => shell.signalCode);
  const path = box.read("path").trim();
  for (const flags of [[], ["--detach"]])
    expect(await box.wfe(["resume", path, ...flags])).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/pid \d+/),
    });
  box.write("go", "");
  await until(() => JSON.parse(box.read(path)).status === "completed");
  expect(agent.steps()).toEqual(["a", "b", "c"]);
});

test("notify hears once of an approval, a pause, the end and a cancel", async () => {
  const template = `
    steps:
      - { id: ok, approval: May I? }
      - { id: a, prompt_template: x, depends_on: ok, on_failure: pause }`;
  const { box } = given({ a: [{ outcome: "failed" }, {}] }, template, { notify: ["sh", "-c", "cat >>told"] });
  const { run_path } = await outcomeOf(box, ["run", "t"]);
  for (const args of [["approve", run_path, "ok"], ["resume"], ["resume"], ["resume", run_path]]) await box.wfe(args);
  await box.wfe(["cancel", (await box.json(["create", "t"])).run_path]);
  const told = box.read(join(box.home, "told")).trimEnd().split("\n");
  expect(told.map((line) => JSON.parse(line))).toMatchObject([
    { event: "approval", run_path, approvals: ["ok"] },
    { event: "paused", run_path, reason: expect.stringContaining('"a"') },
    { event: "completed", run_path, status: "completed" },
    { event: "failed", reason: expect.stringContaining("by the user") },
  ]);
});

test("a notify that fails is a warning, and faulty settings without one give none", async () => {
  const { box } = given({}, "steps: [{ id: a, prompt_template: x }]", { notify: ["no-such-program"] });
  expect(await outcomeOf(box, ["run", "t"])).toMatchObject({
    exit: 0,
    stderr: expect.stringMatching(/notify failed.*not found/),
  });
  const { run_path } = await box.json(["create", "t"]);
  box.write(join(box.home, "workflows/config.yaml"), "jobs: [");
  expect(await box.wfe(["update", run_path, "a", "completed"])).toMatchObject({ status: 0, stderr: "" });
});

test("prune removes old finished runs and nothing else, and --dry-run only names them", async () => {
  const { box } = given({}, "steps: [{ id: a, prompt_template: x }]");
  const clock = withClock(box);
  const make = async (days, ...then) => {
    box.write("ahead", String(-days * 86_400_000));
    const path = (await box.json(["create", "t"], clock)).run_path;
    if (then.length > 0) await box.json(["update", path, "a", ...then], clock);
    return path;
  };
  const old = [await make(50, "skipped"), await make(45, "failed", "用户放弃"), await make(40, "completed")];
  const staying = [await make(60), await make(29, "completed")];
  fs.rmSync(old[2]);
  const runs = dirname(old[0]);
  const mine = ["notes.md", "run_mine.json", "archive/run_t_1.json"].map((name) => box.write(join(runs, name), "{}"));
  expect(await box.json(["prune", "--dry-run", "--json"])).toEqual({ removed: old, dry_run: true });
  expect([old[0], old[1], ...old.map(folderOf)].every(fs.existsSync)).toBe(true);
  expect((await box.json(["prune", "--json"])).removed).toEqual(old);
  expect([...old, ...old.map(folderOf)].filter(fs.existsSync)).toEqual([]);
  expect([...staying, ...staying.map(folderOf), ...mine].every(fs.existsSync)).toBe(true);
  expect((await box.wfe(["prune", "--days", "7"])).stdout).toBe(`${basename(staying[1], ".json")}\n`);
});

test("a driver that dies before its last snapshot leaves a run file that a resume puts right", async () => {
  const { box, agent } = given({}, "steps: [{ id: a, prompt_template: x }]");
  const { run_path } = await box.json(["create", "t"]);
  const fresh = box.read(run_path);
  await box.wfe(["resume"]);
  box.write(run_path, fresh);
  await box.json(["resume", run_path, "--json"]);
  expect([JSON.parse(box.read(run_path)).status, agent.steps()]).toEqual(["completed", ["a"]]);
});

test("an agent whose step was skipped just as its driver died is ended by the resume", async () => {
  const { box, agent } = given({ a: [{ waitFor: "never" }] });
  const driver = box.start(["run", "t"]);
  const { pid } = await until(() => agent.callsOf("a")[0]);
  const [{ path }] = await box.json(["check"]);
  // A driver that was stopped inside the run's lock would keep the update waiting.
  const lock = fs.openSync(join(folderOf(path), "lock"), "a");
  await until(() => tryLock(lock));
  driver.child.kill("SIGSTOP");
  await until(() => stateOf(driver.child.pid).startsWith("T"));
  fs.closeSync(lock);
  await box.json(["update", path, "a", "skipped"]);
  driver.child.kill("SIGKILL");
  await driver.done;
  await box.json(["resume", "run_t", "--json"]);
  expect(isAlive(pid)).toBe(false);
});

test("after the machine has changed its name, a resume still ends the old attempt", async () => {
  const { box, agent } = given({ a: [{ waitFor: "never" }, {}] });
  const renamed = box.write(
    "renamed.cjs",
    `const fs = require("node:fs"), { readFileSync } = fs;
    fs.readFileSync = (path, ...rest) => (path === "/proc/sys/kernel/hostname" ? "cafe" : readFileSync(path, ...rest));
    require("node:os").hostname = () => "cafe";`,
  );
  const driver = box.start(["run", "t"], { env: { NODE_OPTIONS: `-r ${renamed}` } });
  const { pid } = await until(() => agent.callsOf("a")[0]);
  driver.child.kill("SIGKILL");
  await driver.done;
  await box.json(["resume", "--json"]);
  expect([isAlive(pid), agent.steps()]).toEqual([false, ["a", "a", "b", "c"]]);
});

test("--skip gets past a provider that is gone, and a mistyped --provider is not kept", async () => {
  const { box } = given({}, CHAIN.replace("id: b,", "id: b, provider: gone,"));
  const { run_path } = await box.json(["create", "t"]);
  for (const flags of [["--detach"], ["--provider", "typo", "--skip", "c"], ["--provider", "typo", "--detach"]])
    expect((await box.wfe(["resume", run_path, ...flags])).status).toBe(1);
  expect(await box.json(["resume", run_path, "--skip", "b", "--json"])).toMatchObject({
    status: "completed",
    steps: { c: { status: "completed" } },
  });
});
