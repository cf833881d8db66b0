// What every provider promises, through the CLI and with the real programs. test/agents runs it with three more.
import { execFileSync } from "node:child_process";
import { randomInt } from "node:crypto";
import { describe, expect, test } from "vitest";
import { ARE_REAL } from "../agents/agents.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { AGENTS } from "./agents.ts";

const DONE = { report: ["completed", "done"] };

async function run(box, args = ["run", "job"]) {
  const { status, stdout, stderr } = await box.wfe([...args, "--json"]);
  expect(stdout, stderr).toContain("run_path");
  const view = JSON.parse(stdout);
  return { exit: status, stderr, view, step: view.steps.work };
}

/** Known by its argument, because a sandbox gives its processes pids of its own. */
function sleeper(name) {
  const command = `sleep 500.${randomInt(1e9)}`;
  const runs = () => execFileSync("ps", ["-A", "-o", "args="], { encoding: "utf8" }).split("\n").includes(command);
  // Qwen runs a sleep only if it is under ten minutes and comes with a reason, in this form.
  const shell = name === "qwen" ? `${command} # intentional-sleep: the test ends it` : `sh -c '${command}; true'`;
  return { move: { shell }, runs };
}

describe.each(Object.keys(AGENTS))("%s", (name) => {
  async function job(moves, keys = {}) {
    const box = sandbox();
    box.repository();
    box.template("job", JSON.stringify({ name: "job", steps: [{ id: "work", prompt_template: "Do it.", ...keys }] }));
    await AGENTS[name](box, moves);
    return box;
  }

  test("a full step commits, and its report, data, cost and log are kept", async () => {
    const summary = '已修复: HTTP 429 "rate limit" is now retried.\nUsage limit reached? No.';
    const shell = "echo x > new && git add new && git commit -m Fixed";
    const output_schema = { type: "object", properties: { files: { type: "array" } }, required: ["files"] };
    const box = await job([{ shell }, { report: ["completed", summary, { files: ["new"] }] }], { output_schema });
    const { exit, view, step, stderr } = await run(box);
    expect([exit, step.result, step.data]).toEqual([0, summary, { files: ["new"] }]);
    expect(box.git(["log", "-1", "--format=%s"])).toBe("Fixed");
    if (name === "codex") expect([view.cost_usd, stderr]).toEqual([null, expect.stringContaining("reports no cost")]);
    else if (ARE_REAL) expect([view.cost_usd, stderr]).toEqual([null, expect.stringContaining("towards a cost limit")]);
    else expect(view.cost_usd).toBeGreaterThan(0);
    expect((await box.wfe(["logs", view.run_path, "work"])).stdout).toContain(`$ ${shell}\n`);
  });

  test("a read step changes nothing, and its rejection is final", async () => {
    const moves = [{ shell: "git log -1" }, { shell: "echo x > new" }, { report: ["rejected", "No tests."] }];
    const box = await job(moves, { access: "read", retry: { max_attempts: 3 } });
    const { exit, step, stderr } = await run(box);
    expect([exit, step.attempts, step.result]).toEqual([1, 1, "No tests."]);
    expect(box.git(["status", "--porcelain"])).toBe("");
    expect(/^.*Provider "mine".*access/m.test(stderr)).toBe(name !== "claude" && name !== "codex");
  });

  test("a question needs no data, uses no try and skips verify, and its answer finishes the step", async () => {
    const [question, choices] = ["保留旧接口吗？Or drop it?", ["保留", "Drop it"]];
    const output_schema = { type: "object", required: ["kept"] };
    const box = await job([{ ask: [question, choices] }], { output_schema, verify: "echo ran >> ../verified" });
    const { exit, view, step } = await run(box);
    expect([exit, view.status, box.exists("../verified")]).toEqual([3, "paused", false]);
    expect(step).toMatchObject({ question, choices, attempts: 0 });
    await AGENTS[name](box, [{ report: ["completed", "done", { kept: true }] }]);
    expect((await box.wfe(["answer", "job", "work", "保留"])).status).toBe(0);
    expect((await run(box, ["resume"])).step).toMatchObject({ status: "completed", attempts: 1, data: { kept: true } });
  });

  test("a question in prose, instead of a report, completes nothing", async () => {
    const { exit, step } = await run(await job([{ say: "Looks good! Shall I go on?" }]));
    expect([exit, step.status, step.result]).toEqual([1, "failed", expect.stringContaining("Shall I go on?")]);
  });

  test("a rate limit pauses the run and uses no try, and a resume finishes it", async () => {
    const box = await job([{ rateLimit: true }]);
    const { exit, view, step } = await run(box);
    expect([exit, view.status, step.attempts, view.reason]).toEqual([3, "paused", 0, expect.stringContaining("429")]);
    await AGENTS[name](box, [DONE]);
    expect((await run(box, ["resume"])).step).toMatchObject({ status: "completed", attempts: 1 });
  });

  if (ARE_REAL) {
    test("a step that was written for Claude runs what it allows, and nothing else", async () => {
      const moves = [{ shell: "touch other" }, { shell: "touch allowed" }, DONE];
      const box = await job(moves, { model: "sonnet", access: "edit", allow: ["touch allowed"] });
      expect((await run(box)).step).toMatchObject({ status: "completed", attempts: 1 });
      expect(box.git(["status", "--porcelain"])).toBe("?? allowed");
    });

    test.each([401, 402])("HTTP %i pauses the run and uses no try", async (status) => {
      const { exit, view, step } = await run(await job([{ status, message: "See your account" }]));
      expect([exit, step.attempts, view.reason]).toEqual([3, 0, expect.stringContaining("See your account")]);
    });
  }

  test("a timeout ends the agent and what it started", async () => {
    const { move, runs } = sleeper(name);
    const { exit, step } = await run(await job([move, DONE], { timeout: ARE_REAL ? "20s" : "3s" }));
    expect([exit, step.status, step.result]).toEqual([1, "failed", expect.stringMatching(/time/i)]);
    expect(runs()).toBe(false);
  });

  test("a cancel ends the agent in the middle of a command", async () => {
    const { move, runs } = sleeper(name);
    const box = await job([move, DONE]);
    const driver = box.start(["run", "job", "--json"]);
    await until(runs);
    expect((await box.wfe(["cancel", "job"])).status).toBe(0);
    expect(runs()).toBe(false);
    const view = JSON.parse((await driver.done).stdout);
    expect([view.status, view.steps.work.status === "completed"]).toEqual(["failed", false]);
  });
});
