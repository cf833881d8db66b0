// Test files for templates with rounds, early ends, clean-ups, `continue`, outputs and fallbacks.
import { expect, test } from "vitest";
import { dedent, sandbox } from "../support/sandbox.ts";

const TEMPLATE = `
  outputs:
    lint: "{{ steps.lint.exit_code }}"
    said: "{{ steps.build.result }}"
    both: "{{ steps.look.status }} and {{ steps.build.status }}"
  steps:
    - { id: look, run: look, finish_when: result == "nothing" }
    - { id: start, depends_on: look, run: start }
    - id: build
      depends_on: start
      prompt_template: "Round {{ round }}"
      fallback: [codex]
      until: result != "more"
      max_rounds: 2
    - { id: lint, depends_on: build, run: lint, on_failure: continue }
    - { id: tidy, depends_on: lint, when: steps.lint.exit_code == 1, prompt_template: "Mend {{ steps.lint.result }}" }
    - { id: stop, depends_on: [start, tidy], always: true, run: stop }`;

function tested(cases, template = TEMPLATE) {
  const box = sandbox();
  box.write("t.yaml", dedent(template));
  box.write("t.test.yaml", dedent(cases));
  return box.wfe(["test", "t.yaml"]);
}

test("cases script rounds, exit codes, an early end, a cancel and an outage, and so take every branch", async () => {
  const { status, stdout } = await tested(`
    cases:
      - name: two rounds
        steps: { build: [{ result: more }, { result: "7" }], lint: { exit_code: 3 } }
        path: [look, start, build, build, lint, stop]
        briefs: { build: Round 2 }
        outputs: { lint: 3, said: 7 }
      - name: a failed command exits with 1
        steps: { lint: { outcome: failed, result: a tab } }
        briefs: { tidy: Mend a tab }
      - name: a pause leaves the service running
        steps: { build: { result: more } }
        path: [look, start, build, build]
        end: paused
        reason: after 2 rounds
      - name: early end
        steps: { look: { result: nothing } }
        path: [look]
        outputs: { lint: null, both: completed and skipped }
      - name: failure
        steps: { build: failed }
        path: [look, start, build, stop]
        end: failed
      - name: cancel
        steps: { build: { outcome: cancelled, result: enough } }
        path: [look, start, build, stop]
        end: failed
        reason: "cancelled: enough"
      - name: a cancel does not stop the clean-up
        steps: { stop: cancelled }
        path: [look, start, build, lint, stop]
        end: failed
      - name: fallback
        steps: { build: [unavailable, completed], lint: failed }
        path: [look, start, build, build, lint]
        providers: { build: codex }
        end: paused
        reason: tidy
      - name: no provider is left
        steps: { build: { outcome: unavailable, result: over the limit } }
        path: [look, start, build, build]
        end: paused
        reason: over the limit`);

  expect([status, stdout]).toEqual([0, expect.stringContaining("9 of 9 cases passed. Branches taken: 8 of 8.")]);
});

test("wrong outputs and providers fail a case, and the new branches are named", async () => {
  const { status, stdout } = await tested(`
    cases:
      - { name: early, steps: { look: { result: nothing } }, outputs: { said: [a] }, providers: { build: claude } }
      - { name: failed, steps: { look: { exit_code: 127 } }, end: failed, outputs: { said: "" } }`);

  expect(status).toBe(1);
  expect(stdout).toMatchInlineSnapshot(`
    "t
      ✗ early  t.test.yaml:2
          "build" called no provider.
          The output "said" is "", not ["a"].
      ✗ failed  t.test.yaml:3
          The run has no outputs, as it has not completed.
      0 of 2 cases passed. Branches taken: 1 of 8. No case took these:
        look  does not end the run early: result == "nothing"
        build  takes another round: until result != "more"
        build  uses up its rounds: pause
        lint  fails for good: continue
        tidy  its condition is true: steps.lint.exit_code == 1
        tidy  its condition is false: steps.lint.exit_code == 1
        stop  cleans up after a failure or a cancel
    "
  `);
});

test("an exit code, an output or a provider that cannot be is a fault of the file", async () => {
  const { stderr } = await tested(`
    cases:
      - name: slips
        steps: { build: { exit_code: 1 }, lint: { outcome: completed, exit_code: 2 }, stop: unavailable }
        outputs: { lnit: 1 }
        providers: { lint: codex }`);

  expect(stderr.match(/^t\.test\.yaml.*/gm)).toMatchInlineSnapshot(`
    [
      "t.test.yaml:3:21  this attempt cannot have the exit code 1",
      "t.test.yaml:3:45  this attempt cannot have the exit code 2",
      "t.test.yaml:3:89  a step of this kind cannot end as "unavailable"",
      "t.test.yaml:4:16  the template has no output "lnit"",
      "t.test.yaml:5:18  "lint" is no agent step, so it has no provider",
    ]
  `);
});

test("an early end withdraws the approval beside it, and an item's rounds are not the whole step's end", async () => {
  const { stdout } = await tested(
    `
    cases:
      - name: early
        steps: { "each[1]": [{ result: more }, { result: b }] }
        path: ["each[0]", "each[1]", wait, "each[1]"]`,
    `
    steps:
      - { id: each, for_each: [a, b], run: work, until: result != "more", finish_when: result == "b" }
      - { id: wait, run: wait }
      - { id: ask, depends_on: wait, approval: Go on? }`,
  );

  expect(stdout).toMatchInlineSnapshot(`
    "t
      ✓ early
      1 of 1 case passed. Branches taken: 2 of 4. No case took these:
        each  uses up its rounds: pause
        each  does not end the run early: result == "b"
    "
  `);
});
