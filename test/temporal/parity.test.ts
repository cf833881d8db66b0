import { beforeAll, expect } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { endsOf, team, temporal, test } from "../support/temporal.ts";

const crew = team();
beforeAll(() => temporal && crew.hire());

const [failed, rejected] = [
  { outcome: "failed", summary: "no luck" },
  { outcome: "rejected", summary: "line 3 is wrong" },
];

/** `after` are the commands that follow the start, each with the run as its first argument. */
const SCENARIOS = [
  {
    name: "a retry after a delay, then a skip",
    template: `
      steps:
        - { id: flaky, prompt_template: Try, retry: { max_attempts: 3, delay: 1s } }
        - { id: hopeless, depends_on: flaky, run: exit 1, retry: { max_attempts: 2, on_failure: skip } }
        - { id: never, depends_on: hopeless, when: 'steps.hopeless.status == "completed"', run: "true" }`,
    script: { flaky: [{ exit: 9 }, {}] },
    ends: { flaky: ["crashed", "completed"], hopeless: ["failed", "failed"] },
    status: "completed",
  },
  {
    name: "a goto whose loops run out, and a resume of the failed run",
    template: `
      steps:
        - { id: fix, prompt_template: "Fix, round {{ loop }}", verify: "true" }
        - { id: audit, depends_on: fix, prompt_template: Audit, on_failure: { goto: fix, max_loops: 1 } }`,
    script: { audit: [rejected, rejected, {}] },
    after: [["resume"]],
    ends: { fix: ["completed", "completed"], audit: ["rejected", "rejected", "completed"] },
    status: "completed",
  },
  {
    name: "two parallel rejections cause one rework",
    template: `
      steps:
        - { id: fix, prompt_template: Fix }
        - { id: a, depends_on: fix, prompt_template: A, on_failure: { goto: fix } }
        - { id: b, depends_on: fix, prompt_template: B, on_failure: { goto: fix } }`,
    // Each waits until the other has begun: one that had not would simply be held back.
    script: (meet) => ({ a: [{ ...rejected, ...meet("a", "b") }, {}], b: [{ ...rejected, ...meet("b", "a") }, {}] }),
    ends: { fix: ["completed", "completed"], a: ["rejected", "completed"], b: ["rejected", "completed"] },
    status: "completed",
  },
  {
    name: "a pause, an unavailable provider and their resumes",
    template: `
      steps:
        - { id: work, prompt_template: Work, on_failure: pause }
        - { id: tell, depends_on: work, run: [echo, "{{ steps.work.result }}"] }`,
    script: { work: [failed, { exit: 75 }, {}] },
    after: [["resume"], ["resume"]],
    ends: { work: ["failed", "unavailable", "completed"], tell: ["completed"] },
    status: "completed",
  },
  {
    name: "an approval that is refused, and then given",
    template: `
      steps:
        - { id: draft, prompt_template: Draft }
        - { id: ok, depends_on: draft, approval: "Ship {{ steps.draft.result }}?", on_failure: { goto: draft } }
        - { id: ship, depends_on: ok, run: [echo, "{{ steps.ok.result }}"] }`,
    after: [["reject", "ok", "too long"], ["resume"], ["approve", "ok", "好的"], ["resume"]],
    ends: { draft: ["completed", "completed"], ok: ["rejected", "completed"], ship: ["completed"] },
    status: "completed",
  },
  {
    name: "a for_each with a condition and a retry for each item",
    template: `
      steps:
        - { id: list, run: "echo '[1, 2, 3]'", output_schema: { type: array } }
        - id: each
          depends_on: list
          for_each: steps.list.data
          when: item != 2
          prompt_template: "Item {{ item }}"
          retry: { max_attempts: 2 }
        - { id: sum, depends_on: each, run: [echo, "{{ steps.each.results }}"] }`,
    script: { "each[2]": [failed, {}] },
    ends: {
      list: ["completed"],
      "each[0]": ["completed"],
      "each[2]": ["failed", "completed"],
      each: ["completed"],
      sum: ["completed"],
    },
    status: "completed",
  },
  {
    name: "a nested workflow whose step aborts",
    template: `
      steps:
        - { id: part, workflow: inner, with: { name: Ada }, retry: { max_attempts: 2 } }
        - { id: later, depends_on: part, run: "true" }`,
    script: { "part/judge": [failed] },
    ends: { "part/greet": ["completed"], "part/judge": ["failed", "failed"], part: ["failed", "failed"] },
    status: "failed",
  },
  {
    name: "a question, and while it is open a pause, a note and a changed input",
    template: `
      inputs: [{ name: test, default: typo }]
      steps:
        - { id: fix, prompt_template: "Fix {{ test }}" }
        - { id: part, depends_on: fix, workflow: inner, with: { name: "{{ test }}" } }
        - { id: ok, depends_on: part, approval: Where to?, choices: [staging, "{{ test }}"] }`,
    script: { fix: [{ outcome: "question", summary: "Which API?", choices: ["old", "new"] }, {}] },
    after: [
      ["pause"],
      ["answer", "fix", "2"],
      ["tell", "Keep the old one too"],
      ["resume", "test=login"],
      ["answer", "ok", "login"],
    ],
    ends: {
      fix: ["question", "completed"],
      "part/greet": ["completed"],
      "part/judge": ["completed"],
      part: ["completed"],
      ok: ["completed"],
    },
    status: "completed",
  },
];

const INNER = `
  inputs: [{ name: name }]
  steps:
    - { id: greet, run: [echo, "Hello {{ name }}"] }
    - { id: judge, depends_on: greet, prompt_template: Judge }`;

async function play({ template, script, after = [] }, flags) {
  const box = crew.client();
  box.settings(crew.settings);
  box.template("inner", INNER);
  box.template("scenario", template);
  const meet = (own, other) => ({ sh: `touch ${box.root}/${own}`, waitFor: `${box.root}/${other}` });
  crew.script(typeof script === "function" ? script(meet) : script);
  let outcome = await outcomeOf(box, ["run", "scenario", ...flags]);
  for (const [command, ...args] of after) outcome = await outcomeOf(box, [command, outcome.run_path, ...args]);
  const { exit, status, reason, steps, run_path } = outcome;
  expect(run_path, outcome.stderr).toBeDefined();
  // Parallel steps end in any order, and so do their findings arrive.
  const briefs = crew
    .calls()
    .map(({ step, brief }) => [step, ...brief.replaceAll(box.root, "").split("\n").sort()].join("\n"));
  return { exit, status, reason, steps, ends: endsOf(run_path), briefs: briefs.sort() };
}

test.for(SCENARIOS)("locally and on Temporal alike: $name", async (scenario) => {
  const locally = await play(scenario, []);
  expect({ ends: locally.ends, status: locally.status }).toEqual({ ends: scenario.ends, status: scenario.status });
  expect(await play(scenario, ["--temporal"])).toEqual(locally);
});
