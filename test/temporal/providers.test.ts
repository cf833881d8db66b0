import { join } from "node:path";
import { expect } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { until } from "../support/sandbox.ts";
import { endsOf, team, test } from "../support/temporal.ts";

test("a worker fills in its own providers, and what they used reaches the user", async () => {
  const crew = team();
  const report = '{"outcome":"completed","summary":"%s","tokens":{"input":7,"output":2}}';
  const command = ["sh", "-c", `printf '${report}' "$WFE_MODEL $LOGIN"`];
  const providers = {
    ...crew.settings.providers,
    mine: { command, model: "small", env: { LOGIN: "$ON_THE_WORKER" } },
    lacking: { command, env: { LOGIN: "$NOWHERE" } },
  };
  const worker = await crew.hire({ settings: { providers }, env: { ON_THE_WORKER: "zq81-not-for-any-file" } });
  const box = crew.client();
  box.template(
    "t",
    `
    steps:
      - { id: plain, provider: mine, prompt_template: x }
      - { id: checked, provider: mine, depends_on: plain, prompt_template: x, verify: "true" }
      - { id: last, provider: lacking, depends_on: checked, prompt_template: x }`,
  );
  const run = await outcomeOf(box, ["run", "t", "--temporal", "--max-cost", "1"]);
  expect(run.stderr).toContain("The budget of $1.00 cannot be kept");
  const missing = 'Provider "lacking" takes LOGIN from $NOWHERE, which is not set.';
  expect(worker.output).toContain(missing);
  expect(run).toMatchObject({
    status: "paused",
    reason: expect.stringContaining(missing),
    tokens: { input: 14, output: 4 },
    steps: { plain: { result: "small ***" }, last: { attempts: 0 } },
  });
  const used = { provider: "mine", model: "small", tokens: { input: 7, output: 2 } };
  const { attempts } = await box.json(["show", run.run_path, "--json"]);
  expect(attempts).toMatchObject([used, used, { end: "unavailable", tokens: null }]);
});

test("the provider and model of an attempt are shown while its agent still works", async () => {
  const crew = team();
  await crew.hire();
  const box = crew.client();
  box.template("t", "steps: [{ id: work, model: small, prompt_template: x }]");
  const gate = join(box.root, "gate");
  crew.script({ work: [{ waitFor: gate }] });
  const run = await box.detach("t");
  const attempt = await until(async () =>
    (await box.json(["show", run, "--json"])).attempts.find((one) => one.provider),
  );
  expect([attempt.provider, attempt.model, endsOf(run)]).toEqual(["scripted", "small", {}]);
  box.write(gate, "");
  await box.reaches(run, "completed");
});
