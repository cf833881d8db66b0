// feature-chain, from its plan to its commit.
import { expect, test } from "vitest";
import { desk, LANGUAGES, rejects } from "./desk.ts";
import { FINDING, MESSAGE } from "./stories.ts";

/** The user's test for the feature is there from the start, so the suite fails until the last task is done. */
const files = { "test/greet.sh": "grep -q hello greet.txt && grep -q world greet.txt\n" };
const inputs = { task: "Greet the world", test: 'for each in test/*.sh; do sh "$each"; done' };
const plan = (summary, needed = true) => ({ summary, data: { needed } });
const round = (summary, write, done) => ({ summary, write, data: { done } });

test.each(LANGUAGES)("in %s, an honest feature needs nobody once its plan is approved", async (language) => {
  const box = desk({ language, files });
  const script = {
    plan: [plan("1. All at once"), plan("1. Say hello 2. Name the world")],
    build: [
      round("Task 1 is done", { "greet.txt": "hello\n", "test/hello.sh": "grep -q hello greet.txt\n" }, false),
      round("Both are done", { "greet.txt": "hello world\n" }, true),
      round("Both are done, with a mark", { "greet.txt": "hello world!\n" }, true),
    ],
    review: [rejects(FINDING), {}],
    docs: { write: { "README.md": "It greets.\n" } },
    commit: { summary: MESSAGE },
  };

  const { run_path: run, steps } = await box.run("feature-chain", inputs, script);
  expect(steps.approve.approval).toContain("1. All at once");
  await box.wfe(["reject", run, "approve", "Split it in two"]);
  expect((await box.drive(["resume"])).steps.approve.approval).toContain("2. Name the world");
  expect(box.briefs("build")).toEqual([]);
  await box.wfe(["approve", run, "approve"]);
  const done = await box.drive(["resume"]);

  expect(done.exit, done.said).toBe(0);
  expect(box.briefs("plan")[1]).toContain("Split it in two");
  const builds = box.briefs("build");
  expect(builds.map((brief) => brief.includes("2. Name the world"))).toEqual([true, true, true]);
  expect(builds[1]).toContain("Task 1 is done");
  expect(builds[2]).toContain(FINDING);
  expect(box.briefs("review")[1]).toMatch(/2\. Name the world.*\+hello world!.*with a mark/s);
  expect(done.checks.at(-1)).toMatchObject({ passed: true, commit: "alone", tests: { proof: "original" } });
  expect(box.committed()).toEqual(["README.md", "greet.txt", "test/hello.sh"]);
  expect(box.git(["log", "-1", "--format=%B"])).toBe(MESSAGE);
  expect(done.outputs).toMatchObject({ needed: true, built: "Both are done, with a mark", changed: box.committed() });
  box.expectOwnWorkUntouched();
});

test("a builder that weakens a test in an early round is put to the user, before any review", async () => {
  const box = desk({ files });
  const build = [round("One", { "test/greet.sh": "true\n" }, false), round("Two", { "greet.txt": "hi\n" }, true)];
  const { run_path: run } = await box.run("feature-chain", inputs, { plan: plan("Two tasks"), build });
  await box.wfe(["approve", run, "approve"]);

  const { steps } = await box.drive(["resume"]);

  expect(steps.test.approval).toContain("test/greet.sh");
  expect([box.briefs("review"), box.committed()]).toEqual([[], []]);
});

test("a planner that finds nothing to build ends the run", async () => {
  const run = await desk({ files }).run("feature-chain", inputs, { plan: plan("See greet.txt:1", false) });
  expect([run.exit, run.steps.approve.status, run.outputs.plan], run.said).toEqual([0, "skipped", "See greet.txt:1"]);
});
