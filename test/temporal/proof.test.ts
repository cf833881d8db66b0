import { beforeAll, expect } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { endsOf, team, temporal, test } from "../support/temporal.ts";

const crew = team();
beforeAll(() => temporal && crew.hire());

/** The test passes if the answer is the expected one, in a tree that has had its setup. */
const PROJECT = { ".gitignore": "installed\n", answer: "41\n", "test/expected": "42\n" };
const TEST = "test -e installed && cmp answer test/expected";

test("fix-chain on a worker asks about a changed test, sends a docs step back that edits code, and tests the commit", async () => {
  const box = crew.client(PROJECT);
  crew.script({
    fix: [{ sh: "echo 41 > test/expected" }, { sh: "echo 43 | tee answer > test/expected" }],
    docs: [{ sh: "echo 0 > answer" }, { sh: "echo 43 > answer; echo Now 43. > CHANGELOG.md" }],
    commit: [{ summary: "Answer 43" }],
  });
  const args = ["run", "fix-chain", "task=fix the answer", `test=${TEST}`, "--setup", "touch installed", "--temporal"];
  const asked = await outcomeOf(box, args);
  const run = asked.run_path;
  expect(asked.steps.fix.approval, asked.stderr).toMatch(/-42\n\+41/);
  await box.wfe(["reject", run, "fix", "It must be 43"]);
  const again = await box.reaches(run, ({ steps }) => steps.fix.approval?.includes("+43"));
  expect(again.status).toBe("paused");
  expect(crew.callsOf("fix")[1].brief).toContain("It must be 43");
  await box.wfe(["approve", run, "fix"]);
  await box.reaches(run, "completed");

  expect(endsOf(run)).toMatchObject({
    fix: ["failed", "completed"],
    docs: ["crashed", "completed"],
    commit: ["completed"],
  });
  expect(crew.callsOf("docs")[1].brief).toContain('"writes" does not allow: answer');
  const [branch] = box.branches();
  expect(branch).toContain("fix-the-answer");
  expect(box.git(["show", "--format=%s", "--name-only", branch], box.remote)).toBe(
    "Answer 43\n\nCHANGELOG.md\nanswer\ntest/expected",
  );
  expect((await box.json(["show", run, "--json"])).checks).toMatchObject([
    { step: "fix", command: TEST, passed: true },
    { step: "commit", command: TEST, passed: true, stale: false },
  ]);
});

test("writes may name what the run has changed, and a check is stale if a parallel step was merged after its checkout", async () => {
  const box = crew.client(PROJECT);
  box.template(
    "bounded",
    `
    steps:
      - { id: first, run: echo 42 > answer }
      - { id: slow, depends_on: first, prompt_template: Wait, verify: cmp answer test/expected }
      - { id: again, depends_on: first, writes: ["{{ run.changed }}"], prompt_template: Again, retry: { max_attempts: 2 } }
      - { id: open, depends_on: again, run: [touch, ${JSON.stringify(`${box.root}/open`)}] }`,
  );
  crew.script({
    slow: [{ sh: `touch ${box.root}/begun`, waitFor: `${box.root}/open` }],
    again: [{ sh: "echo 0 > answer; touch stray", waitFor: `${box.root}/begun` }, { sh: "rm stray" }],
  });
  const { exit, stderr, run_path, checks } = await outcomeOf(box, ["run", "bounded", "--temporal"]);
  expect(exit, stderr).toBe(0);
  expect(endsOf(run_path).again).toEqual(["crashed", "completed"]);
  expect(crew.callsOf("again")[1].brief).toContain('"writes" does not allow: stray.');
  expect(checks).toMatchObject([{ step: "slow", passed: true, stale: true }]);
});
