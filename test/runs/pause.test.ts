import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent, statuses } from "../support/agent.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

const TWO_STEPS = `
  inputs: [{ name: word, default: old }]
  steps:
    - { id: a, prompt_template: Work., verify: touch checked }
    - { id: b, depends_on: a, prompt_template: "Say {{ word }}." }`;

/** Starts the template, and waits until the first call of `a` is at work. That call ends once `release` is called. */
async function driven(template, script = {}) {
  const box = sandbox();
  const go = join(box.root, "go");
  const agent = scriptAgent(box, { a: [{ waitFor: go }, {}], ...script });
  box.template("t", template);
  const driver = box.start(["run", "t", "--json"]);
  await until(() => agent.steps().includes("a"));
  return { box, agent, driver, release: () => box.write(go, "") };
}

test("a pause lets the attempt at work and its check end, and then the driver exits", async () => {
  const { box, driver, release } = await driven(TWO_STEPS);
  expect((await box.wfe(["resume"])).stderr).toMatch(/is driving this run.\n.*wfe pause/);
  await box.wfe(["pause", "run_t"]);
  release();
  const { status, stdout } = await driver.done;
  expect([status, box.exists("checked")]).toEqual([3, true]);
  expect(statuses(JSON.parse(stdout))).toEqual({ a: "completed", b: "pending" });
  expect((await outcomeOf(box, ["resume"])).status).toBe("completed");
});

test("a resume while the paused run's driver is still at work gives the run back to it, with new inputs", async () => {
  const { box, agent, driver, release } = await driven(TWO_STEPS);
  await box.wfe(["pause", "run_t"]);
  expect((await box.wfe(["resume", "--reload"])).stderr).toContain("It exits once its attempts have ended");
  const resume = box.start(["resume", "word=new"]);
  await until(() => resume.output.stderr.includes("The pause is lifted"));
  release();
  expect([(await driver.done).status, (await resume.done).status]).toEqual([0, 0]);
  expect(agent.callsOf("b")).toMatchObject([{ parent: driver.child.pid, brief: expect.stringContaining("Say new.") }]);
});

test.each([
  ["a retry delay", "run: 'false', retry: { max_attempts: 2, delay: 1h }", /failed/],
  ["--wait", "prompt_template: Work.", /Waiting until/],
])("a pause ends the driver's wait under %s", async (_wait, step, sign) => {
  const box = sandbox();
  scriptAgent(box, { a: [{ exit: 75 }] });
  box.template("t", `steps: [{ id: a, ${step} }]`);
  const driver = box.start(["run", "t", "--wait"]);
  await until(() => sign.test(driver.output.stderr));
  await box.wfe(["pause", "run_t"]);
  expect((await driver.done).status).toBe(3);
});

test("a live driver goes on after an answer, and stops and redoes the attempt that a note withdraws", async () => {
  const { box, agent, driver } = await driven(
    "steps: [{ id: a, prompt_template: Work. }, { id: q, prompt_template: Ask. }]",
    {
      q: [{ outcome: "question", summary: "Which one?" }, {}],
    },
  );
  await until(async () => (await box.json(["status", "run_t"])).steps.q.question);
  await box.wfe(["answer", "run_t", "q", "The blue one"]);
  await until(() => agent.callsOf("q")[1]);
  await box.wfe(["tell", "run_t", "Keep the old API", "--from", "a"]);
  expect((await driver.done).status).toBe(0);
  const [first, second] = agent.callsOf("a");
  expect(isAlive(first.pid)).toBe(false);
  expect(second.brief).toMatch(/The blue one[\s\S]*Keep the old API/);
});
