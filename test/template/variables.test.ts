import fc from "fast-check";
import { expect, test } from "vitest";
import { findBraces } from "../../src/expressions/find-variable-braces.ts";
import { parseExpression } from "../../src/expressions/parse.ts";
import { evaluate, isConditionTrue, render } from "../../src/expressions/render.ts";
import { examineTemplate } from "../../src/template/load.ts";

const SEEDED = { seed: 20_261_225, numRuns: 500 };
const INPUTS = {
  task: "T",
  n: "10",
  code: "007",
  flag: "false",
  none: "",
  date: "D",
  任务: "修复",
  "dry-run": "true",
  "my input": "spaced",
  raw: "C:\\Users\\me \\d+ $& {{ today }}",
};
const DATA = { risk: "high", files: ["a.ts", "b.ts"], none: [], counts: [1, 2], size: "XL" };
const IDS = ["fix", "re-review", "1", "审计", "a.b"];

const scopeWith = (run = (field) => `<${field}>`) => ({
  inputs: INPUTS,
  today: "2026-01-02",
  loop: 0,
  item: { name: "x" },
  index: 1,
  run,
  step: (id) => (IDS.includes(id) ? { result: `of ${id}`, data: DATA, status: "completed" } : undefined),
});

/** Loads a template whose last step has these keys. */
async function load(keys) {
  const template = {
    inputs: [...Object.keys(INPUTS).map((name) => ({ name }))],
    steps: [
      ...IDS.map((id) => ({ id, prompt_template: "{{ date }} {{ task }}", output_schema: {} })),
      { id: "last", depends_on: IDS, for_each: [1], prompt_template: "", ...keys },
    ],
  };
  const where = { home: "/nowhere", cwd: "/nowhere", language: "en" };
  const { workflow, faults } = await examineTemplate(JSON.stringify(template), "/nowhere/t.yaml", where);
  return { step: workflow?.steps.at(-1), faults: faults.map(({ severity, what }) => `${severity}: ${what.en}`) };
}

async function filled(text, scope = scopeWith()) {
  const { step, faults } = await load({ prompt_template: text });
  expect(faults).toEqual([]);
  return render(step.prompt, scope);
}

test.each([
  ["{{task}} {{ code }} {{\n任务 }} {{ dry-run }} {{ my input }}", "T 007 修复 true spaced"],
  ["{{ raw }}", INPUTS.raw],
  ["{{ raw | strip }}", INPUTS.raw],
  ["\\chapter{{{ task }}}", "\\chapter{T}"],
  ['{{ "{{date}}" }} {{ "{{" }}x}}', "{{date}} {{x}}"],
  ["{% if task %}{{ task }}{% endif %}", "{% if task %}T{% endif %}"],
  ["$" + "{{ n }}", "$10"],
  ['{{ none | default: "}}" }}', "}}"],
  ['{{ task | default: "x" }} {{ item.absent | default: "y" }} {{ loop | default: "z" }}', "T y 0"],
  ["{{ 任务 | base64_encode }} {{ 任务 | base64_encode | base64_decode }}", "5L+u5aSN 修复"],
  ['{{ steps.re-review.result }}, {{ steps.1.result }}, {{ steps["a.b"].result }}', "of re-review, of 1, of a.b"],
  [
    "{{ steps.审计.result | upcase }} {{ steps.1.result | upcase }} {{ 任务 | append: dry-run }}",
    "OF 审计 OF 1 修复true",
  ],
  [
    "{{ steps.fix.data.files }} {{ item }} {{ item.name }}{{ item.absent }} {{ loop }}",
    '["a.ts","b.ts"] {"name":"x"} x 0',
  ],
  ["{{ steps.fix.data.files[index] }} {{ steps.fix.data.files.size }} {{ steps.fix.data.size }}", "b.ts 2 XL"],
  ['{{ n | plus: 1 }} {{ none | default: (1..3) | join: "" }} {{ today | date: "%Y/%m" }}', "11 123 2026/01"],
  ["{{ item.constructor }}{{ item.__proto__ }}{{ item.constructor.name | upcase }}{{ item[none] }}", ""],
  ['{{ steps.fix.data.files | map: "constructor" | compact }}', "[]"],
])("%s is filled", async (text, expected) => {
  expect(await filled(text)).toBe(expected);
});

test.each([
  "{{date:YYYY-MM-DD}}",
  "$" + "{{ github.sha }}",
  "$" + "{{ steps.build.outputs.path }}",
  "<a style={{ color: 'red' }}>",
  '{{"key": "value"}}',
  "{{ loop.index }}",
  "{{.State.Running}}",
  "\\frac{{a}}{b}",
])("%s belongs to another tool, and stays as typed with a warning", async (text) => {
  const { step, faults } = await load({ prompt_template: text });
  expect(step.prompt).toEqual([text]);
  expect(faults).toEqual([expect.stringMatching(/^warning: .* stay as typed/)]);
});

test.each([
  ["n == 10", true],
  ['n == "10.0"', false],
  ["code == 7 and 9 < n", true],
  ["n > code", true],
  ["none == 0 or none > -1", false],
  ["dry-run == true and flag == false", true],
  ["flag", false],
  ["none", false],
  ["loop", true],
  ["steps.fix.data.none", false],
  ["steps.fix.data.absent", false],
  ["not steps.fix.data.none and not flag", true],
  ["steps.fix.data.none or none or flag", false],
  ["steps.fix.data.none == empty and none == blank and steps.fix.data.absent == nil", true],
  ['steps.fix.data.risk == "high"', true],
  ['{{ steps.fix.data.risk != "high" }}', false],
  ['steps.fix.data.counts contains "2" and raw contains "Users"', true],
  ["(flag and task) or n", true],
  ["flag and (task or n)", false],
  ["not (flag or none)", true],
  ["(raw | size) > 3", true],
  ['today >= "2026-01-01"', true],
  ['"(not x" contains "(not"', true],
  ["(1..n) contains 10", true],
  ["(index .. (n | minus: 1)) contains 10", false],
  ["false", false],
])("when: %s is %s", async (when, expected) => {
  const { step, faults } = await load({ when });
  expect(faults.filter((fault) => !/is only text|even when it is 0/.test(fault))).toEqual([]);
  expect(await isConditionTrue(step.when.condition, scopeWith())).toBe(expected);
});

/** Pairs of values, and the operators that hold between them. All the others must not. */
test.each([
  ["n", "10", "== <= >= contains"],
  ["n", "9", "!= > >="],
  ["n", "11", "!= < <="],
  ["10", "n", "== <= >="],
  ["code", "n", "!= < <="],
  ["task", '"T"', "== <= >= contains"],
  ["task", '"U"', "!= < <="],
  ["raw", '"A"', "!= > >="],
  ["none", "0", "!="],
  ["steps.fix.data.absent", "0", "!="],
  ["steps.fix.data.absent", "nil", "=="],
  ["none", "empty", "== contains"],
])("between %s and %s, only %s hold", async (left, right, expected) => {
  const held = [];
  for (const operator of ["==", "!=", "<", "<=", ">", ">=", "contains"]) {
    if (await evaluate({ source: `${left} ${operator} ${right}` }, scopeWith())) held.push(operator);
  }
  expect(held.join(" ")).toBe(expected);
});

test("any condition that validation accepts is decided as it reads", async () => {
  const atom = fc.constantFrom(
    ...["task", "n != 9", "flag != true", 'steps.fix.data.files contains "a.ts"', "task != empty"].map((text) => [
      text,
      true,
    ]),
    ...["flag", "n != 10", "flag == true", 'steps.fix.data.files contains "c.ts"', "steps.fix.data.none"].map(
      (text) => [text, false],
    ),
  );
  const negated = (part) =>
    fc.tuple(part, fc.boolean()).map(([[text, is], not]) => (not ? [`not ${text}`, !is] : [text, is]));
  const joined = (part) =>
    fc
      .tuple(fc.array(negated(part), { minLength: 1, maxLength: 3 }), fc.boolean())
      .map(([parts, all]) => [
        parts.map(([text]) => text).join(all ? " and " : " or "),
        all ? parts.every(([, is]) => is) : parts.some(([, is]) => is),
      ]);
  const conditions = joined(
    fc.oneof(
      atom,
      joined(atom).map(([text, is]) => [`(${text})`, is]),
    ),
  );
  await fc.assert(
    fc.asyncProperty(conditions, async ([source, expected]) => {
      expect(parseExpression(source)).toBeInstanceOf(Array);
      expect(await isConditionTrue({ source }, scopeWith()), source).toBe(expected);
    }),
    SEEDED,
  );
});

test("a condition judges each instance only if it reads the item or its index", async () => {
  const perItem = async (when) => (await load({ when })).step.when.perItem;
  expect([await perItem("index > 0"), await perItem("item.name"), await perItem('task == "item"')]).toEqual([
    true,
    true,
    false,
  ]);
});

test("git is asked only for the fields of the run that are read", async () => {
  const asked = [];
  const scope = scopeWith(async (field) => asked.push(field) && `<${field}>`);
  expect(await filled('{{ run.id }} {{ run.base | append: " run.diff" }}', scope)).toBe("<id> <base> run.diff");
  expect(asked).toEqual(["id", "base"]);
});

test.each([
  ["task > 3", /"T" is not a number/],
  ["n | divided_by: 0", /no number/],
  ["(1..2000000000) | size", /memory/],
  [`raw${' | replace: "", raw'.repeat(12)}`, /memory/],
  ['today | date: "%900000000d"', /memory|limit|width/],
])("%s fails with its cause", async (source, cause) => {
  const failure = evaluate({ source }, scopeWith());
  await expect(failure).rejects.toMatchObject({ code: "expression-failed", message: expect.stringMatching(cause) });
});

const soup = (...pieces) => fc.array(fc.constantFrom(...pieces), { maxLength: 25 }).map((parts) => parts.join(""));
const NOISE = ["{{", "}}", "{", "}", " ", "\n", "\\", "$", ":", "|", ".", "x", "中", "😀", "{%"];

test("any text splits into spans that are in order, and loads or is refused with a fault", async () => {
  const texts = soup(...NOISE, '"', "'", "task", "run", "steps", "fix", "result", "[", "]", "(", ")", "upcase");
  await fc.assert(
    fc.asyncProperty(texts, async (text) => {
      let done = 0;
      for (const { at, end, source, sourceAt, kind } of findBraces(text, (name) => name === "task")) {
        expect(at >= done && end > at && text.startsWith("{{", at) && text.startsWith(source, sourceAt)).toBe(true);
        if (kind !== "unclosed") expect(text.slice(end - 2, end)).toBe("}}");
        done = end;
      }
      const { step, faults } = await load({ prompt_template: text });
      if (step) expect(await render(step.prompt, scopeWith())).toBeTypeOf("string");
      else expect(faults.join()).toContain("error: ");
    }),
    SEEDED,
  );
});

test("among any braces that are not ours, each variable is filled and nothing else changes", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(soup(...NOISE), { minLength: 1, maxLength: 4 }), async (between) => {
      const { step } = await load({ prompt_template: between.join("{{ raw }}") });
      expect(await render(step.prompt, scopeWith())).toBe(between.join(INPUTS.raw));
    }),
    SEEDED,
  );
});

test("a plain path gives what Liquid gives for it", async () => {
  const members = soup(".files", ".none", ".risk", ".size", ".first", ".last", "[0]", "[-1]", "[5]", '["counts"]');
  await fc.assert(
    fc.asyncProperty(members, async (typed) => {
      const source = `steps.fix.data${typed.split(/(?=[.[])/, 3).join("")}`;
      const [{ path }] = parseExpression(source);
      expect(await evaluate({ source, path }, scopeWith()), source).toEqual(await evaluate({ source }, scopeWith()));
    }),
    SEEDED,
  );
});

test("a step's changes are fetched only when they are read, and are no part of the whole step", async () => {
  const asked = [];
  async function stepChanges(id, field) {
    asked.push(`${id}.${field}`);
    return ["a.ts"];
  }
  const scope = { ...scopeWith(), stepChanges };
  expect(JSON.parse(await evaluate({ source: "steps.fix | json" }, scope))).toEqual(scope.step("fix"));
  expect(await filled("{{ steps.fix.result }} {{ steps.fix.result | upcase }}", scope)).toBe("of fix OF FIX");
  expect(asked).toEqual([]);
  expect(await filled("{{ steps.fix.changed[0] }} {{ steps.fix.changed.first | upcase }}", scope)).toBe("a.ts A.TS");
  expect(new Set(asked)).toEqual(new Set(["fix.changed"]));
});
