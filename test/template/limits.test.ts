import fc from "fast-check";
import { expect, test } from "vitest";
import { examineTemplate } from "../../src/template/load.ts";
import { sandbox } from "../support/sandbox.ts";

const SMALL_HEAP = { NODE_OPTIONS: "--max-old-space-size=256" };
const lines = (count, line) => Array.from({ length: count }, (_, at) => `${line(at)}\n`).join("");
const steps = (count, keys = "run: ls") => `steps:\n${lines(count, (at) => `  - { id: s${at}, ${keys} }`)}`;

test.each([
  ["over 4 MiB", () => `# ${"x".repeat(4 * 2 ** 20)}`, "limit of 4 MiB"],
  ["with 20,001 steps", () => steps(20_001), "limited to 20000 steps"],
  ["with 20,001 steps on one line", () => `steps: [${"{ id: a },".repeat(20_001)}]`, "limit of 20000 steps"],
  [
    "with an alias bomb",
    () => `a0: &a0 [x]\n${lines(40, (at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`)}`,
    "aliases expand",
  ],
  [
    "with a tower of aliases",
    () => `a0: &a0 [x]\n${lines(300, (at) => `a${at + 1}: &a${at + 1} [*a${at}]`)}`,
    "aliases expand",
  ],
  ["with an alias within its own anchor", () => "steps: &a [*a]", "no anchor &a"],
  ["of endless brackets", () => "[".repeat(2_000_000), "levels of nesting"],
  ["of endless dashes", () => "- ".repeat(1_000_000), "levels of nesting"],
  ["of endless lines", () => "\n".repeat(4_000_000), "limit of 500000 lines"],
  ["of endless mappings", () => `[${`[${"{},".repeat(1000)}],`.repeat(1000)}]`, "lists and mappings"],
  ["of endless syntax errors", () => `name: "${"\\d".repeat(2_000_000)}"`, "backslash"],
])("a template %s is refused by name, under a small heap", async (_, make, limit) => {
  const box = sandbox(SMALL_HEAP);
  box.write("t.yaml", make());
  expect(await box.wfe(["parse", "t.yaml"])).toMatchObject({ status: 1, stderr: expect.stringContaining(limit) });
});

test("a file without end is refused", async () => {
  expect((await sandbox(SMALL_HEAP).wfe(["parse", "/dev/zero"])).stderr).toContain("limit of 4 MiB");
});

test("workflows nest 8 deep and no deeper, and their steps count towards the run's", async () => {
  const box = sandbox(SMALL_HEAP);
  for (const name of ["deep0", "wide0"]) box.template(name, steps(1));
  for (let level = 1; level <= 9; level++) {
    box.template(`deep${level}`, steps(1, `workflow: deep${level - 1}`));
    box.template(`wide${level}`, steps(30, `workflow: wide${level - 1}`));
  }
  expect((await box.wfe(["parse", "deep8"])).status).toBe(0);
  expect((await box.wfe(["parse", "deep9"])).stderr).toContain("nested past the limit of 8");
  expect((await box.wfe(["parse", "wide8"])).stderr).toContain("limited to 20000 steps");
});

test("a chain of 10,000 steps that read far back loads under a small heap", async () => {
  const box = sandbox(SMALL_HEAP);
  const link = (at) => `  - { id: s${at + 1}, depends_on: s${at}, approval: "{{ steps.s${at >> 1}.result }}" }`;
  box.template("t", steps(1) + lines(9999, link));
  expect((await box.json(["parse", "t"])).execution_groups).toHaveLength(10_000);
});

test("in any graph, a step may read exactly its ancestors", async () => {
  const links = fc.array(fc.record({ parents: fc.array(fc.nat(), { maxLength: 3 }), read: fc.nat() }), {
    minLength: 70,
    maxLength: 90,
  });
  await fc.assert(
    fc.asyncProperty(links, async (all) => {
      const ancestors = [];
      const text = lines(all.length, (at) => {
        const parents = at === 0 ? [] : all[at].parents.map((parent) => parent % at);
        ancestors.push(new Set(parents.flatMap((parent) => [parent, ...ancestors[parent]])));
        return `- { id: ${at}, depends_on: [${parents}], approval: "{{ steps.${all[at].read % all.length}.result }}" }`;
      });
      const { faults } = await examineTemplate(`steps:\n${text}`, "/t.yaml", { home: "/", cwd: "/", language: "en" });
      const wrong = all.flatMap(({ read }, at) => (ancestors[at].has(read % all.length) ? [] : at));
      expect(faults.map(({ line }) => line - 2)).toEqual(wrong);
    }),
    { seed: 7, numRuns: 30 },
  );
});
