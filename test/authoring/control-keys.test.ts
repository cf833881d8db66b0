// What `plan`, `graph` and `new` make of rounds, early ends, clean-ups, outputs, prompt files and fallbacks.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { dedent, sandbox } from "../support/sandbox.ts";

function project(env) {
  const box = sandbox(env);
  box.write("flows/prompts/plan.md", "Plan {{ task }}.\n");
  box.write("flows/inner/plan.md", "Look at {{ what }}.\n");
  box.write(
    "flows/inner/look.yaml",
    dedent(`
    inputs: [{ name: what }]
    outputs: { seen: "{{ what }}: {{ steps.see.result }}" }
    steps: [{ id: see, prompt_file: plan.md }]`),
  );
  box.write(
    "flows/t.yaml",
    dedent(`
    inputs: [{ name: task, default: the port }]
    outputs: { task: "{{ task | upcase }}", plan: "{{ steps.plan.result }}" }
    steps:
      - id: plan
        prompt_file: prompts/plan.md
        effort: high
        fallback: [codex, { provider: claude, model: haiku }]
        output_schema: { type: object }
        finish_when: not data.needed
      - id: build
        depends_on: plan
        continues: plan
        prompt_template: Build
        output_schema: { type: object }
        until: data.done
        max_rounds: 3
      - { id: look, depends_on: build, workflow: ./inner/look.yaml, with: { what: "{{ task }}" }, on_failure: continue }
      - { id: stop, depends_on: [build, look], always: true, run: stop }`),
  );
  return box;
}

test("a plan shows every key, and counts rounds and the early end", async () => {
  const box = project();

  const { stdout, stderr } = await box.wfe(["plan", "flows/t.yaml", "--short"]);
  const plan = await box.json(["plan", "flows/t.yaml", "--json"]);

  expect(stderr).toBe("");
  expect(stdout).toMatchInlineSnapshot(`
    "t

    Stage  Step        Kind           Calls
    1      plan        agent          1      ends early if not data.needed · effort high
    2      build       agent          0–3    until data.done, at most 3 rounds · continues plan
    3      look        workflow look         outputs seen · continue on failure
    3.1      look/see  agent          0–1
    4      stop        command               always

    Provider of plan: claude (sonnet), then codex, then claude (haiku)
    Provider of build, look/see: claude (sonnet)
    Output task: THE PORT
    Output plan: ‹steps.plan.result›
    Agent calls: 1 to 5
    The least is a run that ends early, and in which every step passes at once; the greatest uses every try, round and loop.
    Questions, conflicts, resumes and interruptions are not counted.
    "
  `);
  expect(plan).toMatchObject({
    calls: { least: 1, greatest: 5, exact: true },
    outputs: { task: "THE PORT", plan: "‹steps.plan.result›" },
    steps: [
      {
        runs: "yes",
        brief: expect.stringContaining("Plan the port."),
        finish_when: "not data.needed",
        effort: "high",
        fallback: [
          { provider: "codex", model: null },
          { provider: "claude", model: "haiku" },
        ],
      },
      { runs: "maybe", until: "data.done", max_rounds: 3, continues: "plan", calls: { least: 0, greatest: 3 } },
      { on_failure: "continue", outputs: { seen: "the port: ‹steps.see.result›" } },
      { id: "look/see", runs: "maybe" },
      { always: true, runs: "maybe" },
    ],
  });
});

test("a plan takes the providers from its flags before the template's and the settings'", async () => {
  const box = project();
  box.settings({ fallback: ["gemini"] });
  const plan = (...flags) => box.wfe(["plan", "flows/t.yaml", "--short", ...flags]);

  expect((await plan()).stdout).toContain("Provider of build, look/see: claude (sonnet), then gemini\n");
  expect((await plan("--model", "opus", "--fallback", "qwen,codex")).stdout).toContain(
    "Provider: claude (opus), then qwen, then codex\n",
  );
  expect((await plan("--fallback", "")).stdout).toContain("Provider: claude (sonnet)\n");
  expect((await plan("--fallback", "codx")).stderr).toContain('"codx"');
});

test("a plan evaluates the conditions that read only inputs and the round", async () => {
  const box = sandbox();
  box.template(
    "t",
    `
    inputs: [{ name: passes, default: "3" }, { name: dry, default: "false" }]
    outputs: { share: "{{ passes | divided_by: 0 }}" }
    steps:
      - { id: polish, prompt_template: Polish, until: "round >= (passes | plus: 0)", finish_when: dry }
      - { id: ship, depends_on: polish, prompt_template: Ship }`,
  );
  const calls = async (...inputs) => (await box.json(["plan", "t", "--json", ...inputs])).calls;

  expect(await calls()).toMatchObject({ least: 4, greatest: 4, exact: true });
  expect(await calls("dry=true")).toMatchObject({ least: 3, greatest: 4, exact: false });
  const { stderr } = await box.wfe(["plan", "t", "passes=11"]);
  expect(stderr).toContain('"polish" would fail: its "until" is false in each of its rounds');
  expect(stderr).toContain('The output "share" would fail');
});

test("a graph shows every key, in the terminal, in Mermaid and in JSON", async () => {
  const box = project();
  const drawn = async (args, env) => (await box.wfe(["graph", "flows/t.yaml", ...args], { env })).stdout;

  expect(await drawn([])).toMatchInlineSnapshot(`
    "t

    ●       plan      agent          ends early if not data.needed · effort high · falls back to codex, claude (haiku)
    │
    ●       build     agent          until data.done, at most 3 rounds · continues plan
    ├─╮
    ◎ │     look      workflow look  outputs seen · continue on failure
    │ │ ┊ ● look/see  agent
    ├─╯
    ■       stop      command        always

    → outputs task, plan
    "
  `);
  expect(await drawn([], { WFE_LANG: "zh" })).toContain("直到 data.done，最多 3 轮 · 延续 plan 的对话");
  expect(await drawn(["--mermaid"])).toMatchInlineSnapshot(`
    "flowchart TD
      s1("plan<br/>agent<br/>ends early if not data.needed<br/>effort high<br/>falls back to codex, claude #40;haiku#41;")
      s2("build<br/>agent<br/>until data.done, at most 3 rounds<br/>continues plan")
      subgraph s3 ["look · workflow look · outputs seen · continue on failure"]
        s3_1("see<br/>agent")
      end
      s4["stop<br/>command<br/>always"]
      s1 --> s2
      s2 --> s3
      s2 --> s4
      s3 --> s4
      outputs[/"outputs task, plan"/]
      s4 --> outputs
    "
  `);
  expect(JSON.parse(await drawn(["--json"]))).toMatchObject({
    outputs: { task: "{{ task | upcase }}" },
    steps: [
      { finish_when: "not data.needed", effort: "high", fallback: [{ provider: "codex" }, { model: "haiku" }] },
      { until: "data.done", max_rounds: 3, continues: "plan" },
      { on_failure: "continue", outputs: { seen: "{{ what }}: {{ steps.see.result }}" } },
      { id: "look/see" },
      { always: true },
    ],
  });
});

test("a copy has prompt files of its own, and shares only its nested templates", async () => {
  const box = project();
  box.write("flows/other/Plan.md", "Another plan.\n");
  const more = [
    "{ id: a, prompt_file: &file other/Plan.md }",
    "{ id: b, prompt_file: *file }",
    "{ id: c, prompt_file: ./prompts/plan.md }",
  ];
  box.write("flows/t.yaml", box.read("flows/t.yaml") + more.map((step) => `  - ${step}\n`).join(""));
  const briefs = async (ref) =>
    (await box.json(["plan", ref, "--json"])).steps.map(({ brief }) => brief?.split("## How")[0]);
  const original = await briefs("flows/t.yaml");

  const { path, prompts } = await box.json(["new", "my flow", "--from", "flows/t.yaml", "--json"]);
  for (const folder of ["prompts", "other"]) rmSync(join(box.project, "flows", folder), { recursive: true });

  expect(readdirSync(prompts).sort()).toEqual(["2-Plan.md", "plan.md"]);
  expect(await briefs("my flow")).toEqual(original);

  await box.wfe(["new", "again.yaml", "--from", "my flow"]);
  box.write(join(prompts, "plan.md"), "Edited");
  rmSync(path);
  const refused = await box.wfe(["new", "my flow", "--from", "again.yaml"]);

  expect([refused.status, box.exists(path), box.read(join(prompts, "plan.md"))]).toEqual([1, false, "Edited"]);
  expect(refused.stderr).toContain("my flow.prompts already exists");
});
