// Loops, early ends, outputs and clean-ups, through the built CLI.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent, statuses } from "../support/agent.ts";
import { controlStory, expectStoryEnd, STORY_FILES } from "../support/control-story.ts";
import { DRIVERS } from "../support/drivers.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";
import { site } from "../web/dashboard.ts";

test.each(DRIVERS)("$name, a run with every control key ends with its outputs", async ({ start }) => {
  const box = sandbox();
  box.repository(STORY_FILES);
  const log = join(box.root, "log");
  const agent = scriptAgent(box, controlStory(box, log));
  expectStoryEnd(await start(box, "story"), box.read(log), agent.callsOf);
});

/** A run whose `work` is given, and whose clean-up waits for the file `go` if `hold` exists. */
function service(work, { down = "", env = {} } = {}) {
  const box = sandbox(env);
  const file = (name) => join(box.root, name);
  const stop = `echo $$ > ${file("stopping")}; while test -f ${file("hold")}; do sleep 0.05; done; echo down >> ${file("log")}`;
  box.template(
    "t",
    `
    steps:
      - { id: up, run: echo up >> ${file("log")} }
      - { id: work, depends_on: up, ${work} }
      - { id: later, depends_on: work, run: "true" }
      - { id: down, depends_on: [up, later], always: true, ${down || `run: "${stop}"`} }`,
  );
  return {
    box,
    file,
    log: () => box.read(file("log")).trim().split("\n"),
    pidIn: (name) => until(() => box.exists(file(name)) && Number(box.read(file(name)))),
    listed: async () => (await box.json(["check"])).length,
  };
}

test("a pause leaves a server running and says so; cancel stops it, and a server that a step merely left is ended", async () => {
  const box = sandbox();
  box.template(
    "t",
    `
    steps:
      - { id: stray, run: "sleep 600 >/dev/null 2>&1 & echo $! > stray.pid" }
      - { id: up, run: [bash, -c, "set -m; sleep 600 >server.log 2>&1 </dev/null & echo $! > server.pid"] }
      - { id: work, depends_on: [up, stray], run: "false", on_failure: pause }
      - { id: down, depends_on: [up, work], always: true, run: kill $(cat server.pid) }`,
  );
  const paused = await box.wfe(["run", "t"]);
  const [server, stray] = ["server", "stray"].map((name) => Number(box.read(`${name}.pid`)));
  const wereAlive = [isAlive(server), isAlive(stray)];
  const cancelled = await box.wfe(["cancel", "run_t"]);
  expect(paused.stderr).toMatch(/The clean-up has not run: down\. .*wfe cancel run_t/);
  expect(wereAlive).toEqual([true, false]);
  expect(cancelled).toMatchObject({
    status: 0,
    stderr: "Running the clean-up: down\nThe clean-up has completed: down\n",
  });
  await until(() => !isAlive(server));
  expect(await box.json(["check"])).toEqual([]);
});

test("a failure runs the clean-up, and both its remedies and a resume offer to set things up again", async () => {
  const { box, log } = service("run: test -f mended");
  const offer = /The clean-up down has run.*wfe resume run_t_\w+ --from up\n/;
  expect(await box.wfe(["run", "t"])).toMatchObject({ status: 1, stderr: expect.stringMatching(offer) });
  box.write("mended", "");
  expect(await box.wfe(["resume", "run_t"])).toMatchObject({ status: 0, stderr: expect.stringMatching(offer) });
  expect((await box.wfe(["resume", "run_t", "--from", "up"])).stderr).not.toContain("has run");
  expect(log()).toEqual(["up", "down", "down", "up", "down"]);
});

test("whatever repeats or takes back the set-up says that its clean-up has not run, and the advice runs it first", async () => {
  const { box, log } = service("approval: Go?");
  box.repository();
  await box.wfe(["run", "t"]);
  const warning =
    /The clean-up down has not run, so what up set up .*\n.*: wfe cancel (run_t_\w+), and then: wfe resume \1 --from up\n/;
  const said = async (verb, ...args) => (await box.wfe([verb, "run_t", ...args])).stderr;

  expect(await said("undo", "work", "--dry-run")).not.toContain("set up");
  expect(await said("undo", "up", "--dry-run")).toMatch(warning);
  expect(await said("tell", "Again", "--from", "up")).toMatch(warning);
  await said("resume");
  expect(await said("undo", "up")).toMatch(warning);
  await said("cancel");
  expect(await said("resume", "--from", "up")).not.toMatch(warning);
  expect(log()).toEqual(["up", "up", "down", "up"]);
});

test("Ctrl-C runs no clean-up; a cancel leaves it to the live driver, and a second one lets it work", async () => {
  const { box, file, log, pidIn, listed } = service('run: "echo $$ > ../working; exec sleep 600"');
  const first = box.start(["run", "t"]);
  await pidIn("working");
  first.child.kill("SIGINT");
  expect((await first.done).status).toBe(130);
  expect(log()).toEqual(["up"]);

  box.write(file("working"), "");
  box.write(file("hold"), "");
  const driver = box.start(["resume", "run_t"]);
  const work = await pidIn("working");
  const cancels = [box.start(["cancel", "run_t"])];
  const stopping = await pidIn("stopping");
  cancels.push(box.start(["cancel", "run_t"]));
  await until(() => cancels[1].output.stderr.includes("Running the clean-up"));
  expect([isAlive(work), isAlive(stopping), await listed()]).toEqual([false, true, 1]);
  rmSync(file("hold"));
  for (const { done } of cancels)
    expect(await done).toMatchObject({ status: 0, stderr: expect.stringContaining("completed: down") });
  expect((await driver.done).status).toBe(1);
  expect(log()).toEqual(["up", "down"]);
});

test.each([
  ["during", ["resume"], false],
  ["during", ["resume", "--all"], false],
  ["during", ["cancel", "run_t"], false],
  ["before", ["cancel", "run_t"], true],
])("killed %s its clean-up, a run is listed until %j has finished that, once", async (when, command, cancelled) => {
  const before = when === "before";
  const { box, file, log, pidIn, listed } = service(
    `run: "echo $$ > ../working; ${before ? "exec sleep 600" : "false"}"`,
  );
  box.write(file("hold"), "");
  const { child, done } = box.start(["run", "t"]);
  const left = await pidIn(before ? "working" : "stopping");
  child.kill("SIGKILL");
  await done;
  expect(await listed()).toBe(1);
  expect((await box.wfe(["prune", "--days", "0.000001"])).status).toBe(0);

  box.write(file("stopping"), "");
  const finishing = box.wfe(command);
  await pidIn("stopping");
  expect(isAlive(left)).toBe(false);
  rmSync(file("hold"));
  await finishing;
  await until(async () => (await listed()) === 0);
  const status = await box.json(["status", "run_t"]);
  expect(status).toMatchObject({ status: "failed", cancelled });
  expect(statuses(status)).toMatchObject({ work: "failed", later: "pending", down: "completed" });
  expect(log()).toEqual(["up", "down"]);
});

test("a step that cancels its own run gets the clean-up, whose agent is told what became of the work", async () => {
  const { box } = service('run: "wfe cancel $WFE_RUN; sleep 600"', { down: "prompt_template: Stop it" });
  const agent = scriptAgent(box, { down: [{ outcome: "failed", summary: "still up" }] });
  const { stderr, exit } = await outcomeOf(box, ["run", "t"]);
  expect([exit, stderr]).toEqual([1, expect.stringContaining('The clean-up "down" failed too: still up')]);
  expect(agent.callsOf("down")[0].brief).toMatch(
    /has cancelled the run.*- work was cancelled while it was at work\n- later never ran\n.*none of their checks/s,
  );
});

test("a cancel prints the whole question of its clean-up", async () => {
  const { box } = service("approval: Go?", { down: "prompt_template: Stop it" });
  const question = `Drop the volume? ${"It is large. ".repeat(800)}Really?`;
  scriptAgent(box, { down: [{ outcome: "question", summary: question, choices: ["drop", "keep"] }] });
  await box.wfe(["run", "t"]);
  const { status, stderr } = await box.wfe(["cancel", "run_t"]);
  expect([status, stderr.split("Answer with").length]).toEqual([3, 2]);
  expect(stderr).toContain(`Waiting for an answer to down: ${question}\n  1. drop\n  2. keep\nAnswer with: wfe answer`);
});

test("a clean-up that pauses keeps a cancelled run listed, and another cancel tries it again", async () => {
  const { box, listed } = service("approval: Go?", { down: "run: test -f mended, on_failure: pause" });
  await box.wfe(["run", "t"]);
  const first = await box.wfe(["cancel", "run_t"]);
  expect([first.status, await listed()]).toEqual([3, 1]);
  expect(first.stderr).toMatch(/The clean-up "down" failed.*has not ended: down/s);
  box.write("mended", "");
  expect([(await box.wfe(["cancel", "run_t"])).status, await listed()]).toEqual([0, 0]);
});

test("the dashboard's cancel does not wait for the clean-up, which also outlives the dashboard and a Ctrl-C", async () => {
  const box = site();
  box.template(
    "t",
    `
    steps:
      - { id: work, approval: Go? }
      - { id: down, depends_on: work, always: true, run: "until test -f go; do sleep 0.05; done; echo down >> log" }`,
  );
  const [name, { api, stop }] = await Promise.all([box.run("t"), box.serve()]);
  await api(`runs/${name}/cancel`, {});
  await stop();
  expect(await box.json(["check"])).toMatchObject([{ awaits_clean_up: true, active: true }]);
  const { child, output, done } = box.start(["cancel", name]);
  await until(() => output.stderr.includes("Running the clean-up"));
  child.kill("SIGINT");
  expect(await done).toMatchObject({ status: 130, stderr: expect.stringContaining("goes on by itself") });
  box.write("go", "");
  await box.wfe(["show", name, "--watch"]);
  expect([box.read("log"), await box.json(["check"])]).toEqual(["down\n", []]);
});

test("a queued run that is cancelled while it waits for an answer is cleaned up, and so is one that a rejection ends", async () => {
  const { box, log } = service("approval: Go?");
  const { run_path } = await box.json(["run", "t", "--queue", "--json"]);
  await until(async () => (await box.json(["status", run_path])).status === "paused");
  expect((await box.wfe(["cancel", run_path])).stderr).toContain("completed: down");

  const second = await outcomeOf(box, ["run", "t"]);
  expect((await box.wfe(["reject", second.run_path, "work", "No"])).stderr).toContain("completed: down");
  expect(log()).toEqual(["up", "down", "up", "down"]);
});

test("an undo runs the clean-up while its files are there, and refuses to discard a nested one before it touches any", async () => {
  const box = sandbox();
  box.repository();
  box.template(
    "inner",
    `
    steps:
      - { id: up, run: echo up > compose.yaml }
      - { id: work, depends_on: up, approval: Go? }
      - { id: down, depends_on: [up, work], always: true, run: cp compose.yaml ../stopped }`,
  );
  box.template("t", "steps: [{ id: part, workflow: inner }]");
  await box.wfe(["run", "t"]);
  expect(await box.wfe(["undo", "run_t", "part"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("wfe cancel"),
  });
  expect(box.exists("compose.yaml")).toBe(true);
  expect(await box.json(["undo", "run_t", "--json"])).toMatchObject({ files: ["compose.yaml"], cancels: true });
  expect([box.read("../stopped"), box.exists("compose.yaml")]).toEqual(["up\n", false]);
  await box.json(["undo", "run_t", "--redo", "--json"]);
  expect([box.exists("compose.yaml"), await box.json(["check"])]).toEqual([true, []]);
});

test("with the seven commands, a failure may continue, the last result brings the outputs, and giving up cleans up", async () => {
  const { box, log } = service("prompt_template: Work");
  await box.json(["create", "t"]);
  await box.json(["next", "run_t"]);
  await box.json(["update", "run_t", "work", "failed", "用户放弃"]);
  expect(log()).toEqual(["up", "down"]);

  box.template(
    "loop",
    `
    outputs: { said: "{{ steps.build.result }}" }
    steps:
      - { id: lint, prompt_template: Lint, on_failure: continue }
      - { id: build, depends_on: lint, prompt_template: Build, until: result == "all" }`,
  );
  await box.json(["create", "loop"]);
  await box.json(["update", "run_loop", "lint", "failed", "untidy"]);
  expect(await box.json(["failure", "run_loop", "lint"])).toMatchObject({ action: "continue" });
  await box.json(["update", "run_loop", "build", "completed", "half"]);
  const [{ prompt }] = await box.json(["next", "run_loop"]);
  expect(prompt).toMatch(/- lint failed.*round 2 of.*half/s);
  await box.json(["update", "run_loop", "build", "completed", "all"]);
  expect(await box.json(["status", "run_loop"])).toMatchObject({ status: "completed", outputs: { said: "all" } });
});

test("isolated rounds build on each other, a resume grants more, and the last answer completes the run", async () => {
  const box = sandbox();
  box.repository();
  box.template(
    "t",
    `
    inputs: [{ name: goal, default: "9" }]
    outputs: { diff: "{{ steps.build.diff }}", pick: "{{ steps.pick.result }}" }
    steps:
      - { id: build, run: "echo x >> n.txt; grep -c x n.txt", isolate: true, until: result == goal, max_rounds: 2 }
      - { id: pick, depends_on: build, approval: Which?, choices: [a, b] }`,
  );
  expect((await box.wfe(["run", "t"])).stderr).toMatch(
    /not done after 2 rounds.*result == goal\nGive it up to 2 more rounds/s,
  );
  expect((await box.json(["status", "run_t"])).steps.build).toMatchObject({ status: "pending", round: 2 });
  expect((await box.wfe(["show", "run_t"])).stdout).toContain("! build · paused · round 2/2");
  expect((await box.wfe(["resume", "run_t", "goal=3"])).stderr).not.toContain("old value");
  await box.wfe(["answer", "run_t", "pick", "b"]);
  const outputs = { diff: expect.stringContaining("+x\n+x\n+x"), pick: "b" };
  expect(await box.json(["status", "run_t"])).toMatchObject({ status: "completed", outputs });
  await box.json(["undo", "run_t", "build", "--json"]);
  expect(box.exists("n.txt")).toBe(false);
});

test("a run that is cancelled between rounds names the checks of the last round, also those of a nested workflow", async () => {
  const box = sandbox();
  box.repository();
  box.template(
    "inner",
    "steps: [{ id: fix, prompt_template: Fix, verify: test -d . }, { id: lint, depends_on: fix, run: 'true' }]",
  );
  box.template(
    "t",
    `
    steps:
      - { id: plan, prompt_template: Plan }
      - { id: nested, depends_on: plan, workflow: inner, until: round == 2, max_rounds: 1 }`,
  );
  box.template("own", "steps: [{ id: port, prompt_template: Port, verify: test -f a, until: round == 3 }]");
  const asking = { sh: "echo 2 > a", outcome: "question", summary: "More?" };
  scriptAgent(box, { port: [{ sh: "echo 1 > a" }, asking] });
  const cancelled = async (template) => {
    await box.wfe(["run", template]);
    return (await box.wfe(["cancel", `run_${template}`])).stderr;
  };

  expect(await cancelled("t")).toContain(
    "Checked by the engine: test -d . passed (nested/fix, round 1)\nCommands that succeeded: nested/lint\n",
  );
  expect(await cancelled("own")).toContain("test -f a passed (port, round 1). Stale: files have changed since\n");
});

test("an expression that fails after the work has one remedy, and that one works", async () => {
  const box = sandbox();
  const write = (until, output) =>
    box.template(
      "t",
      `outputs: { said: "{{ ${output} }}" }\nsteps: [{ id: a, run: "echo none; echo >> ran", until: "${until}" }]`,
    );
  const commands = async (...args) => (await box.wfe(args)).stderr.match(/wfe resume.*/g);
  const reload = [expect.stringMatching(/^wfe resume run_t_\w+ --reload$/)];

  write("result > 1", "steps.a.result > 1");
  expect(await commands("run", "t")).toEqual(reload);
  write("round == 1", "steps.a.result > 1");
  expect(await commands("resume", "--reload")).toEqual(reload);
  write("round == 1", "steps.a.result");
  expect([(await box.wfe(["resume", "--reload"])).stdout, box.read("ran")]).toEqual(["said: none\n", "\n"]);
});

test("a step that was sent back is not promised its early end", async () => {
  const box = sandbox();
  box.template(
    "t",
    `
    steps:
      - { id: find, prompt_template: Find, finish_when: result == "none" }
      - { id: judge, depends_on: find, prompt_template: Judge, on_failure: { goto: find } }`,
  );
  const agent = scriptAgent(box, { judge: [{ outcome: "rejected", summary: "No" }, {}] });
  await box.wfe(["run", "t"]);
  expect(agent.callsOf("find").map(({ brief }) => brief.includes("ends early"))).toEqual([true, false]);
});
