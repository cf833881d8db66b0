import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scriptAgent } from "../support/agent.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";

const stepOf = (plan, id) => plan.steps.find((step) => step.id === id);

test("a plan shows the order, what runs in parallel and the number of calls", async () => {
  const { status, stdout } = await sandbox().wfe(["plan", "review-chain", "--short"]);

  expect(status).toBe(0);
  expect(stdout).toMatchInlineSnapshot(`
    "review-chain  Review in parallel → fix → recheck → commit

    Stage  Step           Kind         Calls
    1      scope          command
    2      ┌ correctness  agent shin   1–2    2 tries, then pause
           ├ security     agent haku   1–2    2 tries, then pause
           └ design       agent kaze   1–2    2 tries, then pause
    3      ┌ fix          agent tetsu  1–10   when fix · 2 tries, then pause
           └ findings     command             when not fix · does not run with these inputs
    4      recheck        agent shin   1–10   when fix · 2 tries, ↩ fix ×2, then pause
    5      commit         agent tetsu  1–6    when fix · writes nothing · 2 tries, ↩ fix ×2, then pause

    Provider: claude (sonnet)
    Output scope: ‹steps.scope.result | split: "\\n" | first | default: scope›
    Output correctness: ‹steps.correctness.result›
    Output security: ‹steps.security.result›
    Output design: ‹steps.design.result›
    Output fixes: ‹steps.fix.result›
    Output commit: ‹steps.commit.result›
    Agent calls: 6 to 32
    The least is a run in which every step passes at once; the greatest uses every try and loop.
    Questions, conflicts, resumes and interruptions are not counted.
    Steps of one stage can run in parallel.
    "
  `);
});

test("a plan names each step's provider and model, also where a run could not start", async () => {
  const box = sandbox({ ANTHROPIC_MODEL: "deepseek-chat" });
  box.settings({ providers: { glm: { use: "claude", model: "glm-4.6", env: { ANTHROPIC_AUTH_TOKEN: "$GLM_KEY" } } } });
  box.template(
    "t",
    `
    max_cost_usd: 2
    steps:
      - { id: a, prompt_template: x }
      - { id: b, prompt_template: x, provider: glm }
      - { id: c, prompt_template: x, provider: glm }`,
  );

  const { stdout, stderr } = await box.wfe(["plan", "t", "--short"]);

  expect(stdout).toContain("Provider of a: claude\nProvider of b, c: glm (glm-4.6)\n");
  expect(stdout).toContain("$2.00. Calls whose price is unknown do not count.");
  expect(stderr.match(/\$GLM_KEY, which is not set/g)).toHaveLength(1);
  const { steps } = await box.json(["plan", "t", "--json"]);
  expect(steps).toMatchObject([{ provider: "claude", model: null }, { provider: "glm", model: "glm-4.6" }, {}]);
});

test("a planned brief is the one that the agent gets, but for its placeholders", async () => {
  const box = sandbox();
  const agent = scriptAgent(box);
  box.template(
    "t",
    `
    inputs: [{ name: task, required: true }]
    steps:
      - { id: fix, agent: tetsu, type: 蚁工, prompt_template: "{{ task | upcase }} on {{ today }}", retry: { max_attempts: 2 } }
      - { id: audit, depends_on: fix, prompt_template: "Judge {{ steps.fix.result }}", on_failure: { goto: fix } }`,
  );

  const plan = await box.json(["plan", "t", "task=$(x) {{ today }}", "--json"]);
  await box.wfe(["run", "t", "task=$(x) {{ today }}"]);

  const undated = (text) => text.replace(/\d{4}-\d\d-\d\d/, "");
  for (const { id, brief } of plan.steps)
    expect(undated(brief.replaceAll("‹steps.fix.result›", "fix done"))).toBe(undated(agent.callsOf(id)[0].brief));
  expect(plan.calls).toEqual({ least: 2, greatest: 9, exact: true, per_item: [] });
});

test("without its inputs a plan has placeholders, and it writes no file", async () => {
  const box = sandbox();
  box.repository();
  box.template(
    "t",
    `
    inputs:
      - { name: topic, required: true, choices: [a, b] }
      - { name: note, default: "{{ run.dir }}/{{ topic | upcase }}.md" }
    steps:
      - { id: many, for_each: (1..1500), prompt_template: "Part {{ item }}" }
      - id: write
        depends_on: many
        when: topic == "a"
        prompt_template: "{{ topic }} {{ note }} {{ run.diff }} {{ run.changed | size }} {{ steps.many.results[3] }}"`,
  );
  const files = () => readdirSync(box.root, { recursive: true }).sort();
  const before = files();

  const plan = await box.json(["plan", "t", "--json"]);

  expect(files()).toEqual(before);
  expect(plan).toMatchObject({ missing_inputs: ["topic"], calls: { least: 1500, greatest: 1501, exact: false } });
  expect(stepOf(plan, "many")).toMatchObject({ items: 1500, brief: expect.stringContaining("Part 1\n") });
  expect(stepOf(plan, "write").brief).toContain(
    "‹topic› ‹run.dir›/‹topic | upcase›.md ‹run.diff› ‹run.changed | size› ‹steps.many.results[3]›",
  );
});

test("conditions and lists that the inputs decide are counted exactly, through a nested workflow", async () => {
  const box = sandbox();
  box.template(
    "inner",
    `
    inputs: [{ name: file, required: true }]
    steps:
      - { id: edit, prompt_template: "Edit {{ file }}" }
      - { id: types, depends_on: edit, when: file contains ".ts", prompt_template: Check, on_failure: { goto: edit } }`,
  );
  box.template(
    "t",
    `
    inputs: [{ name: files }, { name: deep, default: "false" }]
    steps:
      - { id: each, for_each: files, when: item != "skip", workflow: inner, with: { file: "{{ item }}" } }
      - { id: more, when: deep, prompt_template: More }`,
  );

  const plan = await box.json(["plan", "t", 'files=["skip", "a.ts", "b.md"]', "--json"]);

  expect(plan.calls).toEqual({ least: 3, greatest: 7, exact: true, per_item: [] });
  expect(plan.steps.map(({ id, runs, stage }) => `${id} ${runs} ${stage}`)).toEqual([
    "each yes 1",
    "each/edit yes 1,1",
    "each/types yes 1,2",
    "more no 1",
  ]);
  expect(stepOf(plan, "each/edit").brief).toContain("Edit a.ts");
});

test("a list that only a run can know is counted per item, in Chinese too", async () => {
  const plan = (WFE_LANG) => sandbox({ WFE_LANG }).wfe(["plan", join(ROOT, "examples/migrate.yaml"), "old=a"]);

  const [en, zh] = [(await plan("en")).stdout, (await plan("zh")).stdout];

  expect(en).toContain('Agent calls: 1 to 2, plus 1 to 2 per item of "migrate"');
  expect(en).toContain("│ In `‹item›`, replace every use of `a` with `‹new›`");
  expect(en).toContain("A run also needs: new=…");
  expect(zh).toContain("智能体调用：1 到 2 次，「migrate」的每一项另加 1 到 2 次");
});

test("a plan refuses the inputs that a run would, and warns of a step that is bound to fail", async () => {
  const box = sandbox();
  box.template("t", "inputs: [{ name: files }]\nsteps: [{ id: each, for_each: files, prompt_template: Go }]");

  expect(await box.wfe(["plan", "fix-chain", "tsak=x"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('Did you mean "task"?'),
  });
  expect((await box.wfe(["plan", "t", "files=a,b"])).stderr).toContain('"each" would fail: for_each needs a list');
});

test("an input that spells an empty list is false, and a nested template works in its own folder", async () => {
  const box = sandbox();
  box.template("inner", "cwd: site\nsteps: [{ id: build, prompt_template: Build }]");
  box.template(
    "t",
    `
    inputs: [{ name: files }]
    steps: [{ id: any, when: files, prompt_template: Go }, { id: docs, workflow: inner }]`,
  );

  const plan = await box.json(["plan", "t", "files=[]", "--json"]);

  expect(stepOf(plan, "any").runs).toBe("no");
  expect(stepOf(plan, "docs/build").brief).toContain(`you work in ${box.project}/site.`);
});

test("a list past the limit of steps is reported, and not counted as if it could run", async () => {
  const box = sandbox();
  box.template("t", "steps: [{ id: each, for_each: (1..30000), prompt_template: Go }]");

  const { stderr, stdout } = await box.wfe(["plan", "t", "--short"]);

  expect(stderr).toContain("limit of 20000 steps");
  expect(stdout).not.toContain("30000 items");
});
