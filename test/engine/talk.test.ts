import { renameSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { outcomeOf, scriptAgent, statuses } from "../support/agent.ts";
import { sandbox, until } from "../support/sandbox.ts";

const CHAIN = `
  inputs: [{ name: task, default: x }, { name: test, default: "true" }]
  steps:
    - { id: fix, prompt_template: "{{ task }}", verify: [sh, -ec, "{{ test }}"], retry: { max_attempts: 2, on_failure: pause } }
    - { id: audit, depends_on: fix, access: read, prompt_template: x, on_failure: { goto: fix, max_loops: 1, then: pause } }`;

const asks = (summary, choices) => ({ outcome: "question", summary, choices });

function given(template, script = {}) {
  const box = sandbox();
  box.template("t", template);
  const agent = scriptAgent(box, script);
  /** Runs the command in the line of `advice` that holds `part`, with `value` typed for its placeholder. */
  function follow(advice, part, value, options) {
    const line = advice.split("\n").find((each) => each.includes("wfe ") && each.includes(part));
    expect(line, advice).toBeDefined();
    const typed = line.slice(line.indexOf("wfe ") + 4).replace(/<.*>|\[.*\]/, "<>");
    const args = typed.split(" ").map((word) => word.replace("<>", value));
    return box.wfe(args, options);
  }
  return { box, agent, follow, wfe: (...args) => box.wfe(args) };
}

/** The commands of a pause's advice, without the run's name. */
const offersIn = (advice) =>
  [...advice.matchAll(/wfe ((?:session )?(?:resume|tell)) run_\w+(.*)/g)].map(([, verb, rest]) => verb + rest);

describe("questions", () => {
  test("pause the run with the whole question and its command, and a stale answer is shown what is open", async () => {
    const long = `Which name?\n${"Some background. ".repeat(100)}The end.`;
    const script = { fix: [asks(long, ["old", "new"]), asks("Keep an alias?", ["keep", "drop"]), {}] };
    const { box, agent, follow, wfe } = given(CHAIN, script);
    const first = await wfe("run", "t");
    expect(first.status).toBe(3);
    expect(first.stderr).toContain(`${long.replace("\n", "\n  ")}\n  1. old\n  2. new\nAnswer with: wfe answer run_t_`);
    expect((await wfe("runs")).stdout).toMatch(/question .*\n {2}└ Waiting for an answer to fix: Which name\?/);
    expect((await wfe("statusline")).stdout).toBe("wfe ? t 0/2 fix [question]\n");
    expect((await wfe("complete", "wfe answer run_t fix ")).stdout).toBe("old\t\nnew\t\n");
    expect((await wfe("approve", "run_t", "fix")).stderr).toMatch(/cannot be approved[\s\S]*2\. new\nAnswer with/);

    const answered = await follow(first.stderr, "answer run", "2");
    expect(answered.stdout).toBe("Answered fix: new\n");
    expect((await follow(answered.stderr, "Go on")).status).toBe(3);
    const stale = await follow(first.stderr, "answer run", "old");
    expect(stale.status).toBe(1);
    expect(stale.stderr).toMatch(/not recorded[\s\S]*Keep an alias\?\n {2}1\. keep/);
    expect((await follow(stale.stderr, "answer run", "-", { input: "Keep it\nfor a year\n" })).status).toBe(0);

    expect(await outcomeOf(box, ["resume"])).toMatchObject({ exit: 0, steps: { fix: { attempts: 1 } } });
    expect(agent.callsOf("audit")[0].brief).toContain("for a year");
    expect((await wfe("show", "run_t")).stdout).toMatch(/Keep an alias\?\n +1\. keep\n +2\. drop\n +→ Keep it\n/);
    expect((await wfe("answer", "run_t", "fix", "late")).stderr).toMatch(/last answer was: Keep it.*\n.*wfe tell/);
  });

  test("are printed with their command while other steps work, and an approval takes only its choices", async () => {
    const { box, follow, wfe } = given(
      `
      steps:
        - { id: slow, prompt_template: x }
        - { id: fix, prompt_template: x }
        - { id: scope, depends_on: [slow, fix], approval: How much?, choices: [all, first part] }`,
      { slow: [{ waitFor: "go" }], fix: [asks("Which?"), { sh: "touch go" }] },
    );
    const driver = box.start(["run", "t"]);
    await until(() => driver.output.stderr.includes("<text>"));
    expect(await follow(driver.output.stderr, "answer run", "This")).toMatchObject({ status: 0, stderr: "" });
    expect((await driver.done).stderr).toContain("How much?\n  1. all\n  2. first part\nAnswer with: wfe answer");
    expect((await wfe("reject", "run_t", "scope", "--question", "1")).stderr).toContain("not recorded");
    const refused = await wfe("approve", "run_t", "scope");
    expect(refused.stderr).toContain("only one of its choices");
    await follow(refused.stderr, "answer run", "2");
    expect(await box.json(["status", "run_t"])).toMatchObject({
      status: "completed",
      steps: { scope: { result: "first part" } },
    });
  });
});

describe("notes", () => {
  test("reach the steps to come, and with --from end the attempt at work", async () => {
    const { box, agent, wfe } = given(CHAIN, { fix: [{ waitFor: "go" }, {}], audit: [{ waitFor: "never" }, {}] });
    const driver = box.start(["run", "t"]);
    await until(() => agent.steps().length === 1);
    expect((await wfe("tell", "run_t", "Keep", "the old API")).stdout).toMatch(
      /At work.*: fix\nStill to come.*: audit\n$/,
    );
    box.write("go", "");
    await until(() => agent.steps().length === 2);
    expect(await wfe("tell", "run_t", "Use UTC", "--from", "fix")).toMatchObject({ status: 0, stderr: "" });
    const { status, stderr } = await driver.done;
    expect({ status, steps: agent.steps() }).toEqual({ status: 0, steps: ["fix", "audit", "fix", "audit"] });
    expect(stderr).not.toContain("No agent was given");
    const { notes } = await box.json(["show", "run_t", "--json"]);
    expect(notes.map(({ text, given_to }) => [text, given_to.map(({ serial }) => serial)])).toEqual([
      ["Keep the old API", [2, 3, 4]],
      ["Use UTC", [3, 4]],
    ]);
    expect((await wfe("show", "run_t")).stdout).toMatch(/Your note .* given to: fix, audit\n {2}Use UTC/);
  });

  test("that come too late are named at the run's end, with a redo that delivers them", async () => {
    const { box, agent, follow, wfe } = given(CHAIN, { audit: [{ waitFor: "go" }] });
    const driver = box.start(["run", "t"]);
    await until(() => agent.steps().length === 2);
    await wfe("tell", "run_t", "Use UTC");
    box.write("go", "");
    const { stderr } = await driver.done;
    expect(stderr).toContain("No agent was given your note: Use UTC");
    expect((await wfe("tell", "run_t", "And ISO dates")).stdout).toMatch(/No agent step is left.*\n.* --from fix\n$/);
    expect((await wfe("show", "run_t")).stdout).toMatch(/note: Use UTC\n.*note: And ISO dates\n.* --from fix\n$/);
    expect((await follow(stderr, "--from")).stderr).not.toContain("No agent was given");
    expect(agent.callsOf("fix")[1].brief).toMatch(/Use UTC[\s\S]*And ISO dates/);

    const told = await wfe("tell", "run_t", "Check leap years", "--from", "audit");
    expect((await follow(told.stderr, "Go on")).status).toBe(0);
    expect(agent.steps().slice(4)).toEqual(["audit"]);
    expect(await wfe("tell", "run_t", " ")).toMatchObject({ status: 1, stderr: expect.stringContaining("empty") });
  });
});

test("wfe pause lets the attempt at work end, and starts nothing more until a resume", async () => {
  const { box, agent, follow, wfe } = given(CHAIN, { fix: [{ waitFor: "go" }] });
  const driver = box.start(["run", "t"]);
  await until(() => agent.steps().length === 1);
  const { stderr } = await wfe("pause", "run_t");
  expect(stderr).toContain("left to finish: fix");
  box.write("go", "");
  expect((await driver.done).status).toBe(3);
  expect(statuses(await box.json(["status", "run_t"]))).toEqual({ fix: "completed", audit: "pending" });
  expect((await follow(stderr, "resume")).status).toBe(0);
  expect(await wfe("pause", "run_t")).toMatchObject({ status: 1, stderr: expect.stringContaining("has ended") });
});

describe("a pause offers", () => {
  test("the input that a failing verify reads, first if it is not found or fails alike", async () => {
    const { follow, wfe } = given(CHAIN);
    const missing = await wfe("run", "t", "test=no-such-program");
    expect(missing.stderr).toContain("If test=no-such-program is wrong");
    expect(offersIn(missing.stderr)).toEqual(["resume test=<value>", "resume"]);
    const alike = await follow(missing.stderr, "test=", "echo took $$ ms; false");
    expect(offersIn(alike.stderr)).toEqual(["resume test=<value>", "tell <text> --from fix", "resume"]);
    const varied = await follow(alike.stderr, "test=", "echo a >>seen; cat seen; false");
    expect(offersIn(varied.stderr)).toEqual(["tell <text> --from fix", "resume test=<value>", "resume"]);
    expect((await follow(varied.stderr, "test=", "true")).status).toBe(0);
  });

  test("the session's own commands to an agent that drives the run", async () => {
    const { box, follow, wfe } = given(`
      inputs: [{ name: test }]
      steps: [{ id: check, run: [sh, -ec, "{{ test }}"], on_failure: pause }]`);
    await wfe("run", "t", "test=ture");
    const { message } = await box.json(["session", "next", "run_t"]);
    expect(offersIn(message)).toEqual(["session resume test=<value>", "session resume"]);
    expect((await follow(message, "test=", "true")).status).toBe(0);
    await until(async () => (await box.json(["status", "run_t"])).status === "completed");
  });

  test("the run's own input for a command in a nested workflow", async () => {
    const { box, follow, wfe } = given(`
      inputs: [{ name: tool }, { name: lint }, { name: size }]
      steps: [{ id: check, workflow: inner, with: { tool: "{{ lint | default: 'size' }}", lint: "{{ tool }}" } }]`);
    box.template(
      "inner",
      `
      inputs: [{ name: tool }, { name: lint }]
      steps: [{ id: run, run: $TOOL, env: { TOOL: "{{ tool }}" } }]`,
    );
    const { stderr } = await wfe("run", "t", "lint=ture");
    expect(offersIn(stderr)[0]).toBe("resume lint=<value>");
    expect((await follow(stderr, "lint=", "true")).status).toBe(0);
  });

  test("a note, and then the redo or the skip, when the loops are used up", async () => {
    const { agent, follow, wfe } = given(CHAIN, { audit: [{ outcome: "rejected" }] });
    const first = await wfe("run", "t");
    expect(offersIn(first.stderr)).toEqual(["tell <text> --from fix", "resume", "resume --skip audit"]);
    const second = await follow((await follow(first.stderr, "tell", "Use a lock")).stderr, "Go on");
    expect(agent.callsOf("fix")[2].brief).toContain("Use a lock");
    const told = await wfe("tell", "run_t", "Or a queue");
    await follow(told.stderr, "--from fix");
    expect(agent.callsOf("fix")[4].brief).toContain("Or a queue");
    expect((await follow(second.stderr, "--skip")).status).toBe(0);
  });

  test("no skip of an approval, and --cwd once the folder is gone", async () => {
    const { box, follow, wfe } = given(`
      steps:
        - { id: draft, prompt_template: x }
        - { id: gate, depends_on: draft, approval: Go?, on_failure: pause }`);
    const rejected = await follow((await wfe("run", "t")).stderr, "reject", "Too long");
    expect(offersIn(rejected.stderr)).toEqual(["tell <text> --from draft", "resume"]);
    const moved = join(box.root, "moved");
    renameSync(box.project, moved);
    const { stdout } = await box.wfe(["show", "run_t"], { cwd: moved });
    expect(offersIn(stdout)).toEqual(["resume --cwd <folder>"]);
    expect((await follow(stdout, "--cwd", moved, { cwd: moved })).stderr).toContain("Waiting for approval of gate");
  });
});
