import { expect, test } from "vitest";
import { loadTemplate } from "../../src/template/load.ts";
import { dedent, sandbox } from "../support/sandbox.ts";

async function load(text, box = sandbox()) {
  box.template("t", text);
  const { workflow, warnings } = await loadTemplate("t", { home: box.home, cwd: box.project, language: "en" });
  expect(warnings).toEqual([]);
  return workflow;
}

async function promptsOf(box, args) {
  const { run_path } = await box.json(["create", ...args]);
  return (await box.json(["next", run_path])).map(({ prompt }) => prompt);
}

test("YAML's looser spellings are read as they were meant", async () => {
  const { inputs, steps } = await load(`
    shared: &shared { agent: tetsu, retry: { max_attempts: "2" } }
    x-note: anything
    inputs:
      - { name: a, required: yes, default: 007 }
      - { name: b, required: Off, default: ~ }
      - { name: c, default: 1.10 }
    steps:
      - { id: 1, prompt_template: 12, retry: , depends_on: }
      - { <<: *shared, id: no, agent: shin, depends_on: 1, prompt_template: x }
      - { id: null, depends_on: [no, 1, no], run: [echo, null, 010, ""], retry: { max_attempts: 0 } }
    ---`);
  expect(inputs).toEqual([
    { name: "a", required: true, default: ["007"] },
    { name: "b", required: false },
    { name: "c", required: false, default: ["1.10"] },
  ]);
  expect(steps).toMatchObject([
    { id: "1", prompt: ["12"], dependsOn: [], maxAttempts: 1, onFailure: "abort" },
    { id: "no", agent: "shin", dependsOn: ["1"], maxAttempts: 2 },
    { id: "null", dependsOn: ["no", "1"], run: { argv: [["echo"], ["null"], ["010"], []] }, maxAttempts: 1 },
  ]);
});

test("an approval's choices stay as typed, and a key of that name that only holds an anchor is ignored", async () => {
  const { steps } = await load(`
    inputs: [{ name: part }]
    steps:
      - { id: a, run: [echo], choices: &sizes [yes, No, 1.10, 007, "only {{ part }}"] }
      - { id: b, approval: How much?, choices: *sizes }
      - { id: c, approval: Ship?, choices: &other { any: thing } }`);
  expect(steps.map(({ choices }) => choices)).toEqual([
    undefined,
    [["yes"], ["No"], ["1.10"], ["007"], ["only ", { source: "part", path: ["part"] }]],
    undefined,
  ]);
});

test("quoted text and brackets may go on at any indent, as PyYAML reads it", async () => {
  const { steps } = await load(`
    steps:
      - id: a
        prompt_template: "one
    two

        three"# a comment
      - id: b
        depends_on: [
        a
      ]
        prompt_template: |
          kept
            as it is`);
  expect(steps).toMatchObject([{ prompt: ["one two\nthree"] }, { dependsOn: ["a"], prompt: ["kept\n  as it is\n"] }]);
});

test("defaults reach the steps that can use them, and a step's own value wins", async () => {
  const { steps } = await load(`
    defaults: { provider: codex, model: big, access: edit, dirs: [docs], timeout: 1h30m }
    steps:
      - { id: a, prompt_template: x }
      - { id: b, prompt_template: x, access: read, dirs: [], timeout: 1.5s, on_failure: skip, retry: { on_failure: pause, delay: 2m } }
      - { id: c, run: ls, on_failure: { goto: c } }
      - { id: d, approval: Go? }`);
  const plain = { dependsOn: [], maxAttempts: 1, onFailure: "abort" };
  const agent = { ...plain, kind: "agent", prompt: ["x"], provider: "codex", model: "big" };
  const goto = { goto: "c", maxLoops: 2, afterLoops: "abort" };
  expect(steps).toStrictEqual([
    { ...agent, id: "a", access: "edit", dirs: [["docs"]], timeoutMs: 5_400_000 },
    { ...agent, id: "b", access: "read", dirs: [], timeoutMs: 1500, onFailure: "skip", retryDelayMs: 120_000 },
    { ...plain, id: "c", kind: "command", run: { shell: "ls" }, timeoutMs: 5_400_000, onFailure: goto },
    { ...plain, id: "d", kind: "approval", question: ["Go?"] },
  ]);
});

test("a workflow step's timeout goes to the inner steps that have none, for that use alone", async () => {
  const box = sandbox();
  box.template("parts/leaf", "steps: [{ id: x, run: ls }, { id: y, run: ls, timeout: 1s }, { id: z, approval: Go? }]");
  box.template("parts/middle", "steps: [{ id: m, workflow: ./leaf.yaml }]");
  const { steps } = await load(
    "steps: [{ id: a, workflow: parts/middle, timeout: 9s }, { id: b, workflow: parts/middle }]",
    box,
  );
  expect(steps.map((step) => step.workflow.steps[0].workflow.steps.map(({ timeoutMs }) => timeoutMs))).toEqual([
    [9000, 1000, undefined],
    [undefined, 1000, undefined],
  ]);
});

test("a list that is written out runs once for each item", async () => {
  const box = sandbox();
  box.template("t", 'steps: [{ id: a, for_each: [no, 2, { os: mac }], prompt_template: "{{ index }} {{ item }}" }]');
  expect(await promptsOf(box, ["t"])).toEqual(["0 no", "1 2", '2 {"os":"mac"}']);
});

const WITH_INPUTS = dedent(`
  inputs:
    - { name: note, default: "{{ topic }}.md" }
    - { name: topic, required: true, description: What to study }
    - { name: depth, default: quick, choices: [quick, full] }
    - { name: today, default: "day {{ today | size }}" }
    - { name: constructor }
  steps:
    - { id: a, prompt_template: "{{ note }}|{{ depth }}|{{ today }}|{{ constructor }}" }`);

test("defaults are filled, and given values never are", async () => {
  const box = sandbox();
  box.template("t", WITH_INPUTS);
  expect(await promptsOf(box, ["t", "topic={{ today }} \\d+"])).toEqual(["{{ today }} \\d+.md|quick|day 10|"]);
  expect(await promptsOf(box, ["t", "topic=x", "note=", "depth=full", "constructor=007"])).toEqual([
    "|full|day 10|007",
  ]);
});

test.each([
  [
    ["depth=deep"],
    1,
    /"topic" \(What to study\) is required.*\n.*"depth" cannot be "deep". Choose one of: quick, full/,
  ],
  [["topc=x"], 1, /^"t" has no input "topc". Did you mean "topic"\?\n$/],
  [["topic=x", "colour=red"], 0, /no input "colour", so it is ignored/],
])("the inputs %j exit with %i", async (pairs, exit, message) => {
  const box = sandbox();
  box.template("t", WITH_INPUTS);
  const { status, stderr } = await box.wfe(["create", "t", ...pairs]);
  expect(stderr).toMatch(message);
  expect(status).toBe(exit);
});

test.each([
  ["fix-chain", [], "en"],
  ["fix-chain", ["修复登录"], "zh"],
  ["english", [], "en"],
  ["chinese", [], "zh"],
])("with no language set, %s with the inputs %j is in %s", async (name, hints, expected) => {
  const box = sandbox();
  box.template("english", "steps: [{ id: a, agent: tetsu, type: 蚁工, prompt_template: Fix it }]");
  box.template("chinese", "steps: [{ id: a, prompt_template: 修复 }]");
  const { run_path } = await box.json(["create", name, `task=${hints}`]);
  const [{ brief_path }] = await box.json(["next", run_path]);
  expect(box.read(brief_path)).toContain(expected === "zh" ? "## 任务" : "## Task");
});

test("an input that hides a list's item, and a nested budget that would not count, each draw a warning", async () => {
  const box = sandbox();
  box.template("inner", "max_cost_usd: 1\nsteps: [{ id: a, prompt_template: x }]");
  box.template("t", "inputs: [{ name: item }]\nsteps: [{ id: each, for_each: [1], workflow: inner, isolate: true }]");

  expect((await box.json(["validate", "t", "--json"])).faults).toMatchObject([
    { severity: "warning", line: 1, column: 18, message: expect.stringContaining('hides the "item"') },
    { severity: "warning", line: 2, cure: "set max_cost_usd in this template" },
  ]);
});
