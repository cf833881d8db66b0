import { expect, test } from "vitest";
import { contextOf, hooked, noteOf, reportText, stepsIn } from "./hooked.ts";

const FLOW = `
  steps:
    - { id: work, prompt_template: Work }
    - { id: stop, depends_on: work, always: true, run: echo stop >> log }
    - { id: tidy, depends_on: [work, stop], always: true, prompt_template: Tidy up }`;

test("after a cancel in the conversation, the engine runs a command clean-up and a subagent gets the other", async () => {
  const { box, start, launch, hook, step } = await hooked();
  await launch((await start(FLOW)).dispatch[0]);
  expect((await box.wfe(["cancel", "flow"])).stderr).toMatch(/completed: stop\n.*wfe session next/);

  const note = noteOf(await hook("Stop"));
  expect([note.status, stepsIn(note)]).toEqual(["failed", ["tidy"]]);
  const end = await (await launch(note.dispatch[0])).reports("completed");
  expect(end.message).toContain("nothing more is to be done");
  expect([box.read("log"), (await step("tidy")).status]).toEqual(["stop\n", "completed"]);
  expect(await hook("Stop")).toBeUndefined();
});

test("a clean-up that a closed conversation left is in the next one's notice, and a resume finishes only that", async () => {
  const { box, start, launch, hook } = await hooked();
  const note = await (await launch((await start(FLOW)).dispatch[0])).reports("failed");
  expect(stepsIn(note)).toEqual(["tidy"]);
  expect(contextOf(await hook("SessionStart", { source: "clear" }))).toContain("its clean-up has not ended: tidy");

  const resumed = await box.json(["session", "resume", "flow"]);
  expect(resumed).toMatchObject({ status: "failed", cleaning_up: true, dispatch: [{ id: "tidy" }] });
  const end = await (await launch(resumed.dispatch[0])).reports("completed");
  expect(end).toMatchObject({ status: "failed", dispatch: [], message: expect.stringContaining('Step "work" failed') });
  expect([box.read("log"), await box.json(["check"])]).toEqual(["stop\n", []]);
});

test("the last agent's stop alone completes the run, with its outputs", async () => {
  const { box, start, launch } = await hooked();
  const { dispatch } = await start(`
    outputs: { said: "{{ steps.work.result }}" }
    steps: [{ id: work, prompt_template: Work, until: result == "all" }]`);
  await (await launch(dispatch[0])).stops(reportText("completed", "all"));
  expect(await box.json(["status", "flow"])).toMatchObject({ status: "completed", outputs: { said: "all" } });
});
