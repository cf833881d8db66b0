import { join } from "node:path";
import { beforeAll, expect } from "vitest";
import { outcomeOf, statuses } from "../support/agent.ts";
import { controlStory, expectStoryEnd, STORY_FILES } from "../support/control-story.ts";
import { team, temporal, test } from "../support/temporal.ts";

const crew = team();
beforeAll(() => temporal && crew.hire());

test("a run with every control key ends as a local one does", async () => {
  const box = crew.client(STORY_FILES);
  const log = join(box.root, "log");
  crew.script(controlStory(box, log));
  expectStoryEnd(await outcomeOf(box, ["run", "story", "--temporal"]), box.read(log), crew.callsOf);
});

test("run waits for the clean-up of a failure, and cancel for that of a paused run", async () => {
  const box = crew.client();
  const template = (policy) => `
    steps:
      - { id: work, run: "false", on_failure: ${policy} }
      - { id: down, depends_on: work, always: true, run: "true" }`;
  box.template("fails", template("abort"));
  box.template("pauses", template("pause"));
  const [failed, paused] = await Promise.all(
    ["fails", "pauses"].map((name) => outcomeOf(box, ["run", name, "--temporal"])),
  );
  expect([failed.status, statuses(failed).down, statuses(paused).down]).toEqual(["failed", "completed", "pending"]);
  expect(statuses(await box.json(["cancel", "run_pauses", "--json"])).down).toBe("completed");
  expect(await box.json(["check"])).toEqual([]);
});
