import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { ABORTING, LOOPING } from "../views/control-templates.ts";

const { follow, resume, run } = createRequire(__filename)(ROOT);

function given(template) {
  const [box, events] = [sandbox(), []];
  box.template("t", template);
  return { events, options: { home: box.home, cwd: box.project, onEvent: (event) => events.push(event) } };
}

const completing = () => ({ outcome: "completed", summary: "ok" });

test("a program gets a run's outputs, and events for its rounds, a failure gone past and an early end", async () => {
  const { events, options } = given(LOOPING);

  const { path, outputs, steps } = await run("t", options);

  expect(outputs.left).toEqual({ done: 3 });
  expect(steps).toMatchObject({ build: { round: 3 }, lint: { exit_code: 7, continued: true } });
  const of = (id) => events.filter(({ step }) => step === id);
  expect(of("build").map(({ type, round = "" }) => type + round)).toEqual(
    "started1 completed round2 started2 completed round3 started3 completed".split(" "),
  );
  expect(of("lint").map(({ type }) => type)).toEqual(["started", "failed", "continue"]);
  expect(of("ship")).toMatchObject([{ type: "skipped", by: "review" }]);
  const followed = [];
  for await (const event of follow(path, options)) followed.push(event);
  expect(followed).toEqual(events);
});

test("a step goes on with the function that `fallback` names, which is given the step's effort", async () => {
  const { events, options } = given("steps: [{ id: work, prompt_template: Work., effort: high }]");
  const tasks = [];
  const providers = {
    first: () => ({ outcome: "unavailable", summary: "quota" }),
    second: (task) => tasks.push(task) && completing(),
  };
  const fallback = { provider: "second", model: "small" };

  const { status, steps } = await run("t", { ...options, providers, provider: "first", fallback: [fallback] });

  expect([status, steps.work.attempts]).toEqual(["completed", 1]);
  expect(tasks).toMatchObject([{ model: "small", effort: "high" }]);
  expect(events.filter(({ type }) => type === "started").map((event) => event.fallback)).toEqual([undefined, fallback]);
  for (const bad of ["second", [null], [""], [{ provider: "second", model: 1 }]])
    await expect(run("t", { ...options, providers, fallback: bad })).rejects.toMatchObject({ code: "usage" });
  await expect(run("t", { ...options, providers, provider: "first", fallback: ["thrid"] })).rejects.toThrow("thrid");
});

test("a failed run says that its clean-up is left, and a resume with the answer finishes only that", async () => {
  const { options } = given(ABORTING);
  const reports = [{ outcome: "question", summary: "Drop the volume?" }];
  const drive = { ...options, provider: "mine", providers: { mine: () => reports.shift() ?? completing() } };

  const failed = await run("t", drive);
  expect(failed).toMatchObject({ status: "failed", awaitsCleanUp: true, outputs: null });

  expect(await resume(failed.path, { ...drive, answers: { down: "yes" } })).toMatchObject({
    status: "failed",
    awaitsCleanUp: false,
    failedCleanUps: [],
    outputs: null,
    steps: { work: { exit_code: 1 }, down: { status: "completed" } },
  });
});
