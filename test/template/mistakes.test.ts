import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { examineTemplate } from "../../src/template/load.ts";
import { ROOT, sandbox } from "../support/sandbox.ts";
import { DOUBTS, INNER, MISTAKES } from "./mistakes.ts";

function writeAll(box, cases) {
  box.write("inner.yaml", INNER);
  return Object.entries(cases).map(([name, text]) => {
    box.write(`${name}.yaml`, text.replace("‹", ""));
    return `${name}.yaml`;
  });
}

function placeOf(text) {
  const lines = text.slice(0, text.indexOf("‹")).split("\n");
  return `${lines.length}:${lines.at(-1).length + 1}`;
}

test.each([
  ["error", MISTAKES, 1],
  ["warning", DOUBTS, 0],
])("each mistake gets one %s, at its line and column", async (severity, cases, exit) => {
  const box = sandbox();
  const { status, stdout } = await box.wfe(["validate", "--json", ...writeAll(box, cases)]);
  const found = JSON.parse(stdout).faults.map(
    (fault) => `${fault.file} ${fault.line}:${fault.column} ${fault.severity}`,
  );
  expect(found).toEqual(
    Object.entries(cases).map(([name, text]) => `${box.project}/${name}.yaml ${placeOf(text)} ${severity}`),
  );
  expect(status).toBe(exit);
});

// To renew the golden files: npx vitest run test/template/mistakes -u
test.each(["en", "zh"])("each mistake is shown with its cure (%s)", async (language) => {
  const box = sandbox({ WFE_LANG: language });
  const { stderr } = await box.wfe(["validate", ...writeAll(box, { ...MISTAKES, ...DOUBTS })]);
  const shown = stderr.replaceAll(box.root, "").replaceAll(ROOT, "/wfe");
  await expect(shown).toMatchFileSnapshot(`mistakes.golden.${language}.txt`);
});

test("a template with several mistakes is told all of them at once, those of an included file too", async () => {
  const box = sandbox();
  box.write("inner.yaml", "steps:\n  - { id: a, run: [ls], access: read }\n");
  box.write(
    "outer.yaml",
    `steps:
  - { id: a, prompt_template: x, on_failure: puase }
  - { id: b, workflow: inner.yaml, depends_on: c }
  - { id: d, approval: "{{ steps.a.result }}" }
`,
  );
  const { status, stdout, stderr } = await box.wfe(["parse", "outer.yaml"]);
  expect(stderr.match(/^\S+:\d+:\d+/gm)).toEqual([
    "outer.yaml:2:46",
    "outer.yaml:3:48",
    "outer.yaml:4:28",
    "inner.yaml:2:25",
  ]);
  expect([status, stdout]).toEqual([1, ""]);
});

test("the caret stands under the fault, behind Chinese text and in a long line", async () => {
  const box = sandbox();
  box.write("t.yaml", `steps:\n  - id: a\n    prompt_template: ${"很长".repeat(200)}{{ run.dif }}\n`);
  const [place, excerpt, marker] = (await box.wfe(["parse", "t.yaml"])).stderr.split("\n");
  expect(place).toMatch(/^t.yaml:3:425 /);
  expect(excerpt).toBe(`  3 | …长${"很长".repeat(23)}{{ run.dif }}`);
  expect(marker).toMatch(new RegExp(`^    \\| {${1 + 1 + 47 * 2 + 3}}\\^{7} `));
});

test("whatever is typed into a template, it loads or is refused at a line that it has", async () => {
  const sound = readFileSync(`${ROOT}/test/data/templates/fix-chain.yaml`, "utf8");
  const typed = fc.constantFrom(...": \n\t[]{}\"'#|>!?,：\\%@~", "", "- ", "&a ", "*a", "{{", "<<: ", "---\n");
  const slips = fc.array(fc.tuple(fc.nat(sound.length), fc.nat(3), typed), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(slips, async (edits) => {
      const text = edits.reduce((was, [at, cut, added]) => was.slice(0, at) + added + was.slice(at + cut), sound);
      const { workflow, faults } = await examineTemplate(text, "/t.yaml", { home: "/", cwd: "/", language: "en" });
      expect(faults.some(({ severity }) => severity === "error")).toBe(workflow === undefined);
      for (const { line, column } of faults) expect(column - 1).toBeLessThanOrEqual(text.split("\n")[line - 1].length);
    }),
    { seed: 11, numRuns: 400 },
  );
});
