import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { dedent, sandbox } from "../support/sandbox.ts";

const REVIEW = `
  inputs: [{ name: task, required: true }, { name: ship }]
  steps:
    - { id: work, prompt_template: "{{ task }}", retry: { max_attempts: 2, delay: 2h, on_failure: pause } }
    - { id: build, depends_on: work, run: [touch, built, "{{ run.dir }}/built"] }
    - { id: review, depends_on: work, prompt_template: Judge, on_failure: { goto: work, max_loops: 1, then: skip } }
    - { id: ask, depends_on: [build, review], when: ship, approval: "{{ run.dir }}?" }`;

function tested(template, cases, env) {
  const box = sandbox(env);
  box.write("t.yaml", dedent(template));
  box.write("t.test.yaml", dedent(cases));
  return box;
}

test("cases pass without running, waiting or writing, and the branches that none took are named", async () => {
  const box = tested(
    REVIEW,
    `
    inputs: { task: x }
    cases:
      - name: a rejection redoes all that follows the work
        inputs: { ship: yes }
        steps: { work: [crashed, completed], review: [rejected, completed] }
        path: [work, work, build, review, work, build, review, ask]`,
  );
  const files = () => readdirSync(box.root, { recursive: true }).sort();
  const before = files();

  const { status, stdout } = await box.wfe(["test", "t.test.yaml", "t.yaml"]);

  expect(status).toBe(0);
  expect(stdout).toMatchInlineSnapshot(`
    "t
      ✓ a rejection redoes all that follows the work
      1 of 1 case passed. Branches taken: 3 of 6. No case took these:
        work  fails for good: pause
        review  fails for good: skip
        ask  its condition is false: ship
    "
  `);
  expect(files()).toEqual(before);
});

const WRONG = `
  inputs: { task: x }
  cases:
    - name: wrong path
      steps: { review: [rejected, completed] }
      path: [work, build, review]
    - name: wrong end
      steps: { build: { outcome: failed, result: no compiler } }
    - name: idle script
      steps: { ask: completed }`;

test("a failing case shows where its path parts from the expected one, and why the run ended", async () => {
  const { status, stdout } = await tested(REVIEW, WRONG).wfe(["test", "t.yaml"]);

  expect(status).toBe(1);
  expect(stdout).toMatchInlineSnapshot(`
    "t
      ✗ wrong path  t.test.yaml:3
          The path differs at attempt 4:
            expected  work → build → review (rejected) → (ends here)
            actual    work → build → review (rejected) → work → build → review
      ✗ wrong end  t.test.yaml:6
          The run ends as failed, not completed.
          Step "build" failed: no compiler
      ✗ idle script  t.test.yaml:8
          Scripted, but never ran: ask
      0 of 3 cases passed. Branches taken: 2 of 6. No case took these:
        work  is tried again
        work  fails for good: pause
        review  fails for good: skip
        ask  its condition is true: ship
    "
  `);
});

test("--json gives the same results, with Chinese messages for a Chinese user", async () => {
  const { exit, ok, templates } = await outcomeOf(tested(REVIEW, WRONG, { WFE_LANG: "zh" }), ["test", "t.yaml"]);

  expect([exit, ok]).toEqual([1, false]);
  expect(templates[0].cases).toMatchObject([
    { ok: false, line: 3, path: ["work", "build", "review", "work", "build", "review"] },
    { ok: false, end: "failed", expected: { end: "completed" }, reason: "步骤「build」失败：no compiler" },
    { ok: false, error: "写了结果却从未执行：ask" },
  ]);
  expect(templates[0].untaken).toContainEqual({ step: "ask", branch: "when-true" });
});

test("every mistake in a test file is shown with its line, column and cure", async () => {
  const box = tested(
    REVIEW,
    `
    inputs: { tsak: x }
    cases:
      - name: slips
        steps: { reveiw: rejected, build: rejected, work: [faild] }
        path: [wrok]
        expected_ending: paused
      - ends: paused`,
  );

  const { status, stdout, stderr } = await box.wfe(["test", "t.yaml"]);

  expect([status, stdout]).toEqual([1, ""]);
  expect(stderr).toMatchInlineSnapshot(`
    "t.test.yaml:1:11  the template has no input "tsak"
      1 | inputs: { tsak: x }
        |           ^^^^ did you mean "task"?

    t.test.yaml:4:14  the template has no step "reveiw"
      4 |     steps: { reveiw: rejected, build: rejected, work: [faild] }
        |              ^^^^^^ did you mean "review"?

    t.test.yaml:4:39  a step of this kind cannot end as "rejected"
      4 |     steps: { reveiw: rejected, build: rejected, work: [faild] }
        |                                       ^^^^^^^^ use one of: completed, failed, crashed, cancelled

    t.test.yaml:4:56  "work" cannot be "faild"
      4 |     steps: { reveiw: rejected, build: rejected, work: [faild] }
        |                                                        ^^^^^ did you mean "failed"?

    t.test.yaml:5:12  the template has no step "wrok"
      5 |     path: [wrok]
        |            ^^^^ did you mean "work"?

    t.test.yaml:6:5  the key "expected_ending" means nothing here and is ignored
      6 |     expected_ending: paused
        |     ^^^^^^^^^^^^^^^ remove it, or start it with "x-" to keep it as a note

    t.test.yaml:7:5  there is no key "ends"
      7 |   - ends: paused
        |     ^^^^ did you mean "end"?

    t.test.yaml:7:5  "name" is missing
      7 |   - ends: paused
        |     ^^^^^^^^^^^^ add it, as in: { name: all goes well, path: [work, review] }
    "
  `);
});

test("data, git's values and instances feed the real expressions", async () => {
  const box = tested(
    `
    steps:
      - { id: count, run: "true", output_schema: { type: object, required: [n], properties: { n: { type: integer } } } }
      - id: each
        depends_on: count
        when: steps.count.data.n > 1
        for_each: run.changed
        prompt_template: "{{ item }}"
        on_failure: { goto: count }
      - { id: share, depends_on: count, prompt_template: "{{ loop | divided_by: steps.count.data.n }}" }`,
    `
    cases:
      - name: an instance sends the work back
        run: { changed: [a, b] }
        steps:
          count: [{ data: { n: 2 } }, { result: '{"n": 1}' }]
          each[1]: rejected
        path: [count, "each[0]", "each[1]", share, count, share]
      - name: an expression that fails ends its step
        steps: { count: { data: { n: 0 } } }
        end: failed
      - name: data that no real step could complete with
        steps: { count: { data: { n: many } } }`,
  );

  const [{ cases, untaken }] = (await outcomeOf(box, ["test", "t.yaml"])).templates;

  expect(cases.map(({ ok }) => ok)).toEqual([true, true, false]);
  expect(cases[1].reason).toContain("the arithmetic gives no number");
  expect(cases[2].error).toContain("data/n");
  expect(untaken).toEqual([{ step: "each", branch: "abort" }]);
});

test("a template without a test file gets a starter, which passes", async () => {
  const box = sandbox();
  await box.wfe(["new", "mine"]);
  expect((await box.wfe(["test"])).status).toBe(1);

  const { status, stderr } = await box.wfe(["test", "mine"]);
  const [, file, starter] = /Start (.*) with:\n(.*)/s.exec(stderr);
  box.write(file, starter);

  expect(status).toBe(1);
  expect(await box.wfe(["test"])).toMatchObject({ status: 0, stdout: expect.stringContaining("1 of 1 case passed") });
});

test("a copy of a bundled template brings its test file, which notices a change of policy", async () => {
  const box = sandbox();
  await box.wfe(["new", "mine.yaml", "--from", "fix-chain"]);
  expect((await box.wfe(["test", "mine.yaml"])).status).toBe(0);

  box.write("mine.yaml", box.read("mine.yaml").replace("max_loops: 2", "max_loops: 1"));

  expect((await box.wfe(["test", "mine.yaml"])).status).toBe(1);
});
