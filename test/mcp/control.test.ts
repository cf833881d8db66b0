import { expect, test } from "vitest";
import { scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";
import { ABORTING } from "../views/control-templates.ts";
import { connect } from "./connect.ts";

const ROUNDS = `
  outputs: { last: "{{ steps.build.result }}" }
  steps:
    - { id: build, prompt_template: "Round {{ round }}.", until: "result == 'done'" }
    - { id: down, depends_on: build, always: true, prompt_template: Stop it. }
`;

async function client(options?) {
  const box = sandbox();
  box.template("rounds", ROUNDS);
  box.template("aborting", ABORTING);
  const { call } = await connect(box, options);
  const start = (template, more?) => call("start", { template, cwd: box.project, ...more });
  const report = ({ dispatch: [{ ticket }] }, summary, outcome = "completed") =>
    call("report", { ticket, outcome, summary });
  return { box, call, start, report };
}

test("a client carries a loop and its clean-up through to the outputs, and cleans up after a cancel", async () => {
  const { call, start, report } = await client();

  const second = await report(await start("rounds"), "more");
  expect(second.dispatch).toMatchObject([{ id: "build", brief: expect.stringContaining("Round 2.") }]);
  const status = () => call("status", { run: second.run_path });
  expect(await status()).toMatchObject({ outputs: null, steps: { build: { round: 2 }, down: { clean_up: "owed" } } });
  const ended = await report(await report(second, "done"), "stopped");
  for (const answer of [ended, await status()])
    expect(answer).toMatchObject({ status: "completed", outputs: { last: "done" } });

  const { run_path: run } = await start("rounds");
  const cancelled = await call("cancel", { run });
  expect(cancelled).toMatchObject({ status: "failed", cleaning_up: true, dispatch: [{ id: "down" }] });
  expect((await call("list")).runs).toMatchObject([{ path: run, awaits_clean_up: true }]);
  expect(await report(cancelled, "stopped")).not.toHaveProperty("cleaning_up");
  expect(await call("status", { run })).toMatchObject({ cancelled: true, awaits_clean_up: false, outputs: null });
});

test("a failed run dispatches its clean-up, whose question comes as a form", async () => {
  const onForm = ({ params }) => {
    const [field] = Object.keys(params.requestedSchema.properties);
    return { action: "accept", content: { [field]: "Keep it" } };
  };
  const { call, start, report } = await client({ onForm });

  const failed = await start("aborting");
  expect(failed).toMatchObject({ status: "failed", cleaning_up: true, dispatch: [{ id: "down" }] });
  const answered = await report(failed, "Drop the volume?", "question");
  expect(answered.dispatch).toMatchObject([{ id: "down", brief: expect.stringContaining("Keep it") }]);
  await report(answered, "stopped");

  expect(await call("status", { run: failed.run_path })).toMatchObject({ status: "failed", awaits_clean_up: false });
});

test("start takes fallbacks for the agents that wfe runs itself", async () => {
  const { box, start } = await client();
  const down = { command: ["sh", "-c", "exit 75"] };
  scriptAgent(box);
  const settings = JSON.parse(box.read(`${box.home}/workflows/config.yaml`));
  box.settings({ providers: { ...settings.providers, down } });
  box.template(
    "t",
    "outputs: { said: '{{ steps.a.result }}' }\nsteps: [{ id: a, provider: down, prompt_template: A. }]",
  );

  expect((await start("t", { fallback: [{ provider: "scripted" }] })).outputs).toEqual({ said: "a done" });
});
