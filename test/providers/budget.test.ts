// The real `claude` is told what it may spend. Each scripted answer costs $0.006.
import { expect, test } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { claudeTurn, withClaude } from "../support/agent-clis.ts";
import { sandbox } from "../support/sandbox.ts";
import { oneCall } from "./one-call.ts";

const { bash } = claudeTurn;
const DONE = claudeTurn.report("completed", "done");

/** The budget of which the model is told last. */
const budgetIn = ({ body }) =>
  JSON.stringify(body)
    .match(/(?<=USD budget: \$[\d.]+\/\$)[\d.]*\d/g)
    ?.at(-1);

test("the budget stops Claude at work and pauses the run, and a higher one goes on in its conversation with no try used", async () => {
  const box = sandbox();
  const model = await withClaude(box, [
    { prompt: "was interrupted", turns: [bash("true"), DONE] },
    { prompt: "Work on", turns: [{ text: "Remember 4711.", ...bash("true") }, bash("true")] },
    { turns: [DONE] },
  ]);
  box.template(
    "job",
    `
    steps:
      - { id: plan, prompt_template: x }
      - { id: work, depends_on: plan, prompt_template: Work on and on. }`,
  );
  const paused = await outcomeOf(box, ["run", "job", "--max-cost", "0.016"]);
  expect(paused, paused.stderr).toMatchObject({
    status: "paused",
    reason: "The run has cost $0.018, and its budget is $0.016.",
    steps: { work: { status: "pending", attempts: 0 } },
  });
  // The answer with the report crosses this budget too, and still counts.
  const resumed = await outcomeOf(box, ["resume", "job", "--max-cost", "0.028"]);
  expect(resumed).toMatchObject({ status: "completed", steps: { work: { attempts: 1, result: "done" } } });
  expect(resumed.cost_usd).toBeCloseTo(0.03, 5);
  expect(model.requests.map(budgetIn)).toEqual(["0.016", "0.01", "0.01", "0.01", "0.01"]);
  expect(JSON.stringify(model.requests.at(-1).body)).toContain("Remember 4711.");
});

test("parallel agents share what is left, and one that has spent its part goes on while the run has more", async () => {
  const box = sandbox();
  const costly = { ...bash("true"), usage: { input_tokens: 150_000 } };
  const model = await withClaude(box, [
    { prompt: "was interrupted", turns: [DONE] },
    { prompt: "Long", turns: [costly] },
    { turns: [DONE] },
  ]);
  box.template("job", "steps: [{ id: long, prompt_template: Long }, { id: short, prompt_template: Short }]");
  const run = await outcomeOf(box, ["run", "job", "--max-cost", "1"]);
  expect(run, run.stderr).toMatchObject({ status: "completed", steps: { long: { attempts: 1 } } });
  expect(model.requests.slice(0, 2).map(budgetIn)).toEqual(["0.5", "0.5"]);
  expect(Number(budgetIn(model.requests.findLast(({ rule }) => rule === 0)))).toBeLessThan(0.4);
});

test("a made-up price stops nothing, whether the model's name shows it or only the call does", async () => {
  const box = sandbox({ ANTHROPIC_DEFAULT_SONNET_MODEL: "glm-4.6" });
  const model = await withClaude(box, [{ prompt: "was interrupted", turns: [DONE] }, { turns: [bash("true"), DONE] }]);
  const { end, costUsd, tokens } = await oneCall(box, "claude", { model: "sonnet", budgetUsd: 0.0001 });
  expect([end, costUsd, tokens.input]).toEqual(["completed", undefined, 2000]);
  box.template("job", "steps: [{ id: work, model: glm-4.6, prompt_template: x }]");
  await box.json(["run", "job", "--max-cost", "0.0001", "--json"]);
  expect(model.requests.slice(2).map(budgetIn)).toEqual([undefined, undefined]);
});
