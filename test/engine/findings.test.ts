import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";

function given(template, script) {
  const box = sandbox();
  box.template("t", template);
  const resume = (...flags) => outcomeOf(box, ["resume", "run_t", ...flags]);
  return { box, agent: scriptAgent(box, script), run: () => outcomeOf(box, ["run", "t"]), resume };
}

const rejected = (summary) => ({ outcome: "rejected", summary });
const CHAIN = `
  steps:
    - { id: fix, prompt_template: x, on_failure: pause }
    - { id: audit, depends_on: fix, prompt_template: x, on_failure: { goto: fix, max_loops: 1, then: pause } }
    - { id: push, depends_on: audit, prompt_template: x }`;

test("when the loops are used up, the last findings still reach a fixer that the user has redone", async () => {
  const { agent, run, resume } = given(CHAIN, { audit: [rejected("FIRST"), rejected("SECOND"), {}] });
  expect((await run()).stderr).toContain("--from fix");
  expect((await resume("--from", "fix")).exit).toBe(0);
  expect(agent.callsOf("fix")[2].brief).toMatch(/FIRST[\s\S]*Deal with every finding\n\nSECOND/);
});

test("a step that the user skipped stays skipped through a later goto", async () => {
  const { agent, run, resume } = given(CHAIN, { fix: [{ outcome: "failed" }, {}], audit: [rejected("no"), {}] });
  await run();
  expect((await resume("--skip", "push")).exit).toBe(0);
  expect(agent.steps()).toEqual(["fix", "fix", "audit", "fix", "audit"]);
});

test("findings for a command go on to the agent behind it", async () => {
  const { agent, run } = given(
    `
    steps:
      - { id: plan, run: "true" }
      - { id: fix, depends_on: plan, prompt_template: x }
      - { id: audit, depends_on: fix, prompt_template: x, on_failure: { goto: plan } }`,
    { audit: [rejected("FINDING"), {}] },
  );
  await run();
  expect(agent.callsOf("fix")[1].brief).toContain("FINDING");
});

test("a retry after a failed verify has the agent's own last result too", async () => {
  const { agent, run } = given("steps: [{ id: a, prompt_template: x, verify: 'false', retry: { max_attempts: 2 } }]");
  await run();
  expect(agent.callsOf("a")[1].brief).toMatch(/last time\n\na done[\s\S]*verify failed/);
});

test("an answer that ends with a rejection cannot be recorded as completed", async () => {
  const { box } = given("steps: [{ id: audit, prompt_template: x }]");
  await box.json(["create", "t"]);
  const { status, stderr } = await box.wfe([
    "update",
    "run_t",
    "audit",
    "completed",
    `I looked.\n${JSON.stringify(rejected("broken"))}`,
  ]);
  expect([status, stderr]).toEqual([1, expect.stringContaining("wfe failure")]);
  expect((await box.json(["status", "run_t", "--json"])).steps.audit.status).toBe("pending");
});
