import { expect, test } from "vitest";
import { dedent, sandbox } from "../support/sandbox.ts";

const TEMPLATE = `
  inputs: [{ name: part, default: the parser }]
  steps:
    - { id: plan, prompt_template: Plan }
    - { id: scope, depends_on: plan, approval: How much?, choices: [all, "only {{ part }}", no, "{{ steps.plan.result }}"] }
    - { id: fix, depends_on: scope, when: steps.scope.result != "no", prompt_template: "Fix {{ run.changed }} in {{ run.dir }}" }
    - { id: audit, depends_on: fix, for_each: [a, b], prompt_template: Audit }`;

function given(cases = "") {
  const box = sandbox();
  box.write("t.yaml", dedent(TEMPLATE));
  box.write("t.test.yaml", dedent(cases));
  return box;
}

test("graph shows an approval's choices as written, and plan as far as they are known", async () => {
  const box = given();
  const written = ["all", "only {{ part }}", "no", "{{ steps.plan.result }}"];
  expect((await box.json(["graph", "t.yaml", "--json"])).steps[1].choices).toEqual(written);
  expect((await box.wfe(["graph", "t.yaml"])).stdout).toContain("one of all | only {{ part }} | no");

  const { steps, calls } = await box.json(["plan", "t.yaml", "--json"]);
  expect(steps[1].choices).toEqual(["all", "only the parser", "no", "‹steps.plan.result›"]);
  expect(steps[2]).toMatchObject({ runs: "maybe", brief: expect.stringMatching(/How much\?.*^all$/ms) });
  expect(calls).toMatchObject({ least: 3, greatest: 4 });
  expect((await box.wfe(["plan", "t.yaml"])).stdout).toContain("│   2. only the parser\n");
});

test("a case scripts choices, questions and notes, and looks at the briefs and the pause", async () => {
  const box = given(`
    cases:
      - name: the judges hear what the user said
        run: { changed: [a.c] }
        steps:
          scope: { answer: only the parser }
          fix: [{ question: Keep the old API?, answer: Only v1 }, { note: Use UTC }]
        path: [plan, scope, fix, fix, "audit[0]", "audit[1]"]
        briefs: { fix: [Only v1, '["a.c"]'], audit: [only the parser, Only v1, Use UTC] }
      - name: a choice skips the work
        steps: { scope: { answer: no }, "audit[1]": { question: Which?, answer: Both } }
        path: [plan, scope, "audit[0]", "audit[1]", "audit[1]"]
      - { name: nobody answers, steps: { fix: { question: Which? } }, end: paused, reason: Which? }
      - { name: no such choice, steps: { scope: { answer: half } } }
      - { name: a note comes after the brief, steps: { "audit[0]": { note: Use UTC } }, briefs: { "audit[1]": Use UTC } }
      - { name: no brief, steps: { fix: { question: Which? } }, end: paused, reason: Why?, briefs: { audit: x } }`);

  expect((await box.wfe(["test", "t.yaml"])).stdout).toMatchInlineSnapshot(`
    "t
      ✓ the judges hear what the user said
      ✓ a choice skips the work
      ✓ nobody answers
      ✗ no such choice  t.test.yaml:13
          Step "scope" has no choice "half".
          Use one of: all, only the parser, no
      ✗ a note comes after the brief  t.test.yaml:14
          The last brief of "audit[1]" lacks: Use UTC
      ✗ no brief  t.test.yaml:15
          Waiting for an answer to fix: Which?
          "audit" got no brief.
          The run's reason lacks: Why?
      3 of 6 cases passed. Branches taken: 2 of 2.
    "
  `);
  expect(box.exists(`${box.home}/workflows/runs`)).toBe(false);
});

test("an answer to nothing, an empty note and a brief of an approval are faults of the test file", async () => {
  const box = given(`
    cases:
      - name: slips
        steps: { plan: { answer: x }, scope: { question: x }, fix: { note: " " }, audit: { question: x, outcome: failed } }
        briefs: { scope: x }`);
  const { templates } = JSON.parse((await box.wfe(["test", "t.yaml", "--json"])).stdout);
  expect(templates[0].faults.map(({ message }) => message)).toMatchInlineSnapshot(`
    [
      "there is nothing to answer here",
      "a step of this kind cannot end as "question"",
      "this text is empty",
      "an attempt that asks has no other outcome or result",
      ""scope" is no agent step, so it has no brief",
    ]
  `);
});
