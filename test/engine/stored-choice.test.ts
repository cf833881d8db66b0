import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";

/** A run that was started unattended with these flags, and whose one agent step has just been approved. */
async function approvedRun(flags, stepKeys = "") {
  const box = sandbox();
  const agent = scriptAgent(box, {}, { provider: "claude" });
  box.template(
    "flow",
    `steps: [{ id: gate, approval: Go? }, { id: work, depends_on: gate, prompt_template: Work, ${stepKeys} }]`,
  );
  const { run_path: run } = await outcomeOf(box, ["run", "flow", ...flags]);
  await box.json(["approve", run, "gate", "--json"]);
  return { box, agent, run };
}

test.each([[["session", "next"]], [["next"]]])("%j keeps to the run's --provider and --model", async (command) => {
  const { box, agent, run } = await approvedRun(["--provider", "scripted", "--model", "m"]);
  const answer = await box.json([...command, run]);
  expect(answer.dispatch ?? answer).toEqual([]);
  expect(agent.steps()).toEqual(["work"]);
  const shown = await box.json(["show", run, "--json"]);
  expect(shown.status).toBe("completed");
  expect(JSON.stringify(shown)).toContain('"provider":"scripted","model":"m"');
});

test("a run's --provider claude and --model opus make a subagent of a step that names others", async () => {
  const { box, run } = await approvedRun(["--provider", "claude", "--model", "opus"], "provider: scripted, model: m");
  expect((await box.json(["session", "next", run])).dispatch).toMatchObject([{ id: "work", model: "opus" }]);
});
