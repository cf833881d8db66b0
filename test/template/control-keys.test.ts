import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { examine } from "./examine.ts";

const published = JSON.parse(readFileSync(join(ROOT, "dist/template.schema.json"), "utf8"));
const fits = new Ajv({ allowUnionTypes: true, strictTypes: false }).compile(published);
const fitsSchema = (text) => fits(parse(text.replace("‹", "")));

const DONE = "output_schema: { type: object, properties: { done: { type: boolean } } }";
const after = (...lines) => `steps:
  - { id: plan, prompt_template: Plan }
  - { id: test, run: [npm, test] }
  - id: last
    depends_on: [plan, test]
${lines.map((line) => `    ${line}\n`).join("")}`;
const agent = (...lines) => after("prompt_template: Build", ...lines);

test("every new key is read, and the published schema accepts it", async () => {
  const text = `outputs: { plan: "{{ steps.plan.result }}" }
defaults: { effort: low, fallback: codex }
${after(
  "prompt_template: Round {{ round }} after {{ steps.test.exit_code }}",
  DONE,
  "until: data.done",
  "max_rounds: 3",
  'finish_when: result contains "nothing"',
  "continues: plan",
  "effort: high",
  "fallback: [codex, { provider: claude, model: haiku }]",
  "on_failure: continue",
)}  - { id: stop, depends_on: last, always: true, run: [ls], until: result }\n`;
  const { workflow, faults } = await examine(text);
  expect([faults, fitsSchema(text)]).toEqual([[], true]);
  expect(Object.keys(workflow.outputs)).toEqual(["plan"]);
  expect(workflow.steps).toMatchObject([
    { effort: "low", fallback: [{ provider: "codex" }] },
    {},
    {
      until: { condition: { source: "data.done" }, maxRounds: 3 },
      finishWhen: { source: 'result contains "nothing"' },
      continues: "plan",
      effort: "high",
      fallback: [{ provider: "codex" }, { provider: "claude", model: "haiku" }],
      onFailure: "continue",
    },
    { always: true, until: { maxRounds: 10 } },
  ]);
});

test.each([
  [agent(DONE, "until: ‹data.dnoe"), 'did you mean "done"?'],
  [agent(DONE, "until: data.done ‹&& round > 1"), 'write "and"'],
  [after("run: [ls]", "finish_when: ‹data.done"), "add one, or read result"],
  [agent(DONE, "‹until: data.done", "isolate: hold"), "nested workflow"],
  [agent("continues: ‹test"), "name an agent step"],
  [agent("when: ‹round > 1"), 'only in a step that has "until"'],
  [agent("when: ‹steps.plan.exit_code == 0"), "read steps.plan.status"],
  [agent(DONE, "when: ‹data.done"), 'there is no variable "data"'],
])("mistake %#: one located error with its cure", async (text, expected) => {
  const { faults, place } = await examine(text);
  expect(faults).toEqual([expect.stringMatching(`^${place} error: `)]);
  expect(faults[0]).toContain(expected);
});

/** The first release ignored these keys. The last column says whether an editor sees the fault through the schema. */
test.each([
  [`outputs: ‹[report.md]\n${agent()}`, true],
  [`outputs: { a: "{{ ‹steps.nope.result }}" }\n${agent()}`, false],
  [`outputs: { a: ‹[1] }\n${agent()}`, true],
  [agent("until: next ‹May"), false],
  [agent("until: ‹tomorrow"), false],
  [agent("until: ‹2025-05-01"), false],
  [agent("until: the ‹result is good"), false],
  [agent("finish_when: all ‹steps pass"), false],
  [agent("until: ‹[a, b]"), true],
  [agent("finish_when: ‹{ tests: pass }"), true],
  [agent("‹max_rounds: 3"), true],
  [agent("‹untill: data.done"), false],
  [agent("always: ‹be polite"), true],
  [after("approval: Ship?", "‹always: true"), false],
  ["steps:\n  - { id: a, run: [ls], ‹always: true }\n", false],
  [agent("effort: ‹2 days"), true],
  [after("run: [ls]", "‹effort: high"), true],
  [agent("fallback: ‹{ ask: the user }"), true],
  [agent("continues: ‹tomorrow"), false],
  [agent("‹prompt_file: notes.md"), true],
  [after("run: [ls]", "‹prompt_file: notes.md"), true],
])("released use %#: only a warning, and the key is ignored", async (text, isSeenByEditor) => {
  const { workflow, faults, place } = await examine(text);
  expect(faults, text).toEqual([expect.stringMatching(`^${place} warning: `)]);
  expect(JSON.stringify(workflow)).not.toMatch(/"(?:outputs|until|finishWhen|always|effort|fallback|continues)"/);
  if (isSeenByEditor) expect(fitsSchema(text)).toBe(false);
});

test.each(["until", "max_rounds", "finish_when", "always", "prompt_file", "fallback", "effort", "continues"])(
  "a %s that only holds an anchor stays ignored",
  async (key) => {
    for (const value of ["plan", "true", "3", "high"]) {
      const text = agent(`${key}: &shared ${value}`, "env: { A: *shared }");
      const [{ workflow }, plain] = [await examine(text), await examine(agent(`env: { A: ${value} }`))];
      expect(workflow, text).toEqual(plain.workflow);
    }
  },
);

test("outputs that only hold an anchor stay ignored", async () => {
  const { workflow } = await examine(`outputs: &folders { OUT: dist }\n${agent("env: *folders")}`);
  expect([workflow.outputs, workflow.steps[2].env]).toEqual([undefined, { OUT: ["dist"] }]);
});

test("a field that a nested workflow's outputs lack gets a warning", async () => {
  const box = sandbox();
  box.write("inner.yaml", "outputs: { url: x }\nsteps: [{ id: a, run: [ls] }]");
  const text = "steps:\n  - { id: pr, workflow: ./inner.yaml, finish_when: data.url and ‹data.ulr }\n";
  const { faults, place } = await examine(text, join(box.project, "t.yaml"));
  expect(faults).toEqual([expect.stringMatching(`^${place} warning: .* no output "ulr" .*url`)]);
});

const withPromptFile = (file) => `inputs: [{ name: task }]\nsteps:\n  - { id: fix, prompt_file: ${file} }\n`;

test("a prompt file's faults are located in it, and a missing or empty one in the template", async () => {
  const box = sandbox();
  box.write("flows/prompts/fix.md", "\ufeff# Fix\r\n\r\n{{ task }} after {{ steps.plan.result }}\r\n{{ other }}\r\n");
  box.write("flows/prompts/empty.md", "\n");
  box.write("flows/prompts/folder.md/a", "");
  const files = ["fix", "empty", "missing", "folder"].map((name) =>
    box.write(`flows/${name}.yaml`, withPromptFile(`prompts/${name}.md`)),
  );
  const { faults } = JSON.parse((await box.wfe(["validate", "--json", ...files])).stdout);
  expect(
    faults.map(({ file, line, column, severity }) => `${file.split("flows/")[1]}:${line}:${column} ${severity}`),
  ).toEqual([
    "prompts/fix.md:3:21 error",
    "prompts/fix.md:4:1 warning",
    "empty.yaml:3:29 error",
    "missing.yaml:3:29 error",
    "folder.yaml:3:29 error",
  ]);
  expect(faults.slice(3).map(({ message }) => message)).toEqual([
    expect.stringMatching(/^\S+missing.md does not exist/),
    expect.stringMatching(/^\S+folder.md is a folder/),
  ]);
  expect(fitsSchema(withPromptFile("a.md"))).toBe(true);
});

const PROMPT = "请修复这个问题：{{ task }}\n然后运行测试。\n";

test.each([
  ["a BOM and CRLF", `\ufeff${PROMPT.replaceAll("\n", "\r\n")}`],
  ["UTF-16", Buffer.from(`\ufeff${PROMPT}`, "utf16le")],
  ["UTF-16 BE", Buffer.from(`\ufeff${PROMPT}`, "utf16le").swap16()],
  ["GBK", iconv.encode(PROMPT.replaceAll("\n", "\r\n"), "gbk")],
])("a prompt file with %s reads as the clean one", async (_, bytes) => {
  const box = sandbox();
  box.write("提示 词.md", bytes);
  const { workflow, faults } = await examine(withPromptFile("提示 词.md"), join(box.project, "t.yaml"));
  expect([faults, workflow.steps[0].prompt]).toEqual([
    [],
    ["请修复这个问题：", { source: "task", path: ["task"] }, "\n然后运行测试。\n"],
  ]);
});

test("a run keeps its prompt file's text, and takes an edit only with --reload", async () => {
  const box = sandbox();
  const calls = scriptAgent(box, { fix: [{ outcome: "failed" }, { outcome: "failed" }, {}] });
  box.write("t.yaml", withPromptFile("fix.md, on_failure: pause"));
  box.write("fix.md", "第一版：{{ task }}");
  await box.wfe(["run", "t.yaml", "task=login"]);
  box.write("fix.md", "第二版：{{ task }}");
  await box.wfe(["resume"]);
  expect((await outcomeOf(box, ["resume", "--reload"])).status).toBe("completed");
  const briefs = calls.callsOf("fix").map(({ brief }) => brief);
  expect(briefs.map((brief) => /第.版：\w+/.exec(brief)[0])).toEqual([
    "第一版：login",
    "第一版：login",
    "第二版：login",
  ]);
  // Chinese in the prompt file counts as Chinese in the template.
  expect(briefs[0]).toContain("## 任务");
});
