import { expect } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { claudeTurn, withClaude } from "../support/agent-clis.ts";
import { sandbox } from "../support/sandbox.ts";
import { team, test } from "../support/temporal.ts";

test("steps continue a conversation on the worker and in the clone that have it, also past a stop for the budget", async () => {
  const machine = sandbox();
  const done = claudeTurn.report("completed", "done");
  const model = await withClaude(machine, [
    { prompt: "was interrupted|TASK-check", turns: [done] },
    { prompt: "TASK-", turns: [claudeTurn.bash("pwd >> places.txt"), done] },
  ]);
  const { HOME: _own, ...env } = machine.env;
  const crew = team();
  const options = { env, settings: { provider: "claude" } };
  await Promise.all([crew.hire(options), crew.hire(options)]);
  const box = crew.client({ "README.md": "hello\n" });
  box.template(
    "t",
    `
    steps:
      - { id: plan, verify: "true", prompt_template: TASK-plan }
      - { id: build, depends_on: plan, continues: plan, prompt_template: TASK-build }
      - { id: check, depends_on: build, continues: build, access: read, prompt_template: TASK-check }`,
  );
  const paused = await outcomeOf(box, ["run", "t", "--temporal", "--max-cost", "0.015"]);
  expect(paused, paused.stderr).toMatchObject({ status: "paused", steps: { build: { attempts: 0 } } });
  const run = await outcomeOf(box, ["resume", paused.run_path, "--max-cost", "1"]);
  expect(run.status, run.stderr).toBe("completed");
  const last = JSON.stringify(model.requests.at(-1).body.messages);
  expect(last.match(/(?<=TASK-)\w+/g)).toEqual(["plan", "build", "build", "check"]);
  expect(new Set(last.match(/[^\s"]*\/clones\/[\w-]+/g)).size).toBe(1);
  expect([run.tokens.input, Math.round(run.cost_usd / 0.006)]).toEqual([5000, 5]);
});
