// `writes`, `protect`, `isolate` and `setup`: what they load as, and which files the bundled patterns cover.
import { expect, test } from "vitest";
import { matchesPatterns } from "../../src/files/path-patterns.ts";
import { examineTemplate } from "../../src/template/load.ts";
import { sandbox } from "../support/sandbox.ts";

const load = async (text) => (await examineTemplate(text, "/t.yaml", { home: "/", cwd: "/", language: "en" })).workflow;
const list = (text) => text.trim().split(/\s+/);

test.each([
  ["writes: []", { writes: [] }],
  ["writes: report.md", { writes: [["report.md"]] }],
  ["isolate: yes", { isolate: true }],
  ["isolate: hold", { isolate: "hold" }],
  ...["isolate: off", "isolate: [a]", "writes: false", 'writes: ""', "writes: the report", "writes: [a, { b: c }]"].map(
    (key) => [key, {}],
  ),
  ["writes: &files [a.md]", {}],
])("%s loads as %j", async (key, expected) => {
  const [{ writes, isolate }] = (await load(`steps:\n  - id: a\n    run: make\n    ${key}\n`)).steps;
  expect({ writes, isolate }).toEqual(expected);
});

test("an anchor counts as the key's value only if the key is given its alias", async () => {
  const { setup, steps } = await load(`setup: [&intro Read the README]
steps:
  - { id: a, prompt_template: *intro, writes: &docs [docs/] }
  - { id: b, prompt_template: x, writes: *docs }`);
  expect([setup, ...steps.map(({ writes }) => writes)]).toEqual([undefined, [["docs/"]], [["docs/"]]]);
});

test(":tests covers tests and what runs them, and neither source nor lockfiles", () => {
  const covered = list(`test/a.js packages/api/tests/b.py src/a.test.tsx src/__snapshots__/a.snap test.mjs test_a.py
    pkg/a_test.go pkg/testdata/in.txt src/test/java/A.java app/src/integrationTest/A.java src/tests.rs bin/test
    packages/api/package.json .npmrc vitest.config.ts app/conftest.py sitecustomize.py pytest.py pyproject.toml go.mod
    Cargo.toml .cargo/config.toml pom.xml mvnw gradlew gradle/wrapper/gradle-wrapper.properties Makefile
    scripts/run-tests.sh test.sh check.sh`);
  const free = list(`src/index.js src/contest.js src/latest.py src/check.js src/spec.ts src/snapshots/store.ts main.go
    src/main/java/Testimonial.java src/main/java/AUDIT.java src/lib.rs README.md package-lock.json Cargo.lock go.sum
    poetry.lock requirements.txt`);
  expect([...covered, ...free].filter((path) => matchesPatterns([":tests"], path))).toEqual(covered);
  const own = [":tests", "checks/", "!fixtures"];
  expect(list("checks/a app/fixtures/a.json").filter((path) => matchesPatterns(own, path))).toEqual(["checks/a"]);
});

test("fix-chain's docs step may change documents and nothing else, and protect is parted as users type it", async () => {
  const box = sandbox();
  const plan = async (protect) => (await box.json(["plan", "fix-chain", "test=make", protect, "--json"])).steps;
  const [fix, , docs, commit] = await plan("protect=a/, b  c\n*.d，e");
  expect(fix).toMatchObject({ protect: ["a/", "b", "c", "*.d", "e"], may_ask: "tests" });
  expect(commit).toMatchObject({ writes: [], may_ask: "commit" });
  expect((await plan("protect="))[0]).not.toHaveProperty("may_ask");
  const documents = list("README README.zh.md docs/api/a.rst CHANGELOG .changeset/a.md docs/guide.txt man/wfe.1");
  const code = list(`src/a.js docs/conf.py docs/requirements.txt docs/CMakeLists.txt requirements.txt VERSION.txt
    NEWS/index.js a.md/index.js lib/a.so.1`);
  expect([...documents, ...code].filter((path) => matchesPatterns(docs.writes, path))).toEqual(documents);
});

test("writers that cannot get in each other's way cause no warning", async () => {
  const box = sandbox();
  box.write(".claude/agents/reader.md", "---\ntools: Read\n---\nReads.\n");
  const pairs = [
    ["isolate: true", "access: full"],
    ["agent: reader", "access: full"],
    ["writes: []", "access: full"],
    ["writes: [src/]", "writes: [src2/, docs/**/*.md]"],
    ['writes: ["*.md"]', "writes: [src/*.ts]"],
    ['when: kind == "a"', 'when: kind == "b"'],
    ["when: kind", "when: not kind"],
    ['for_each: [x, y], writes: ["{{ item }}/"]', "depends_on: a, for_each: [x, y], max_parallel: 1"],
  ];
  const files = pairs.map(([a, b], at) =>
    box.write(
      `${at}.yaml`,
      `inputs: [{ name: kind }]\nsteps:\n  - { id: a, prompt_template: x, ${a} }\n  - { id: b, prompt_template: x, ${b} }\n  - { id: c, run: make }\n`,
    ),
  );
  expect((await box.json(["validate", "--json", ...files])).faults).toEqual([]);
});

test("setup can read an input, and a plan shows it", async () => {
  const box = sandbox();
  box.write("t.yaml", 'inputs: [{ name: tool }]\nsetup: ["{{ tool }}", install]\nsteps: [{ id: a, run: make }]\n');
  expect((await box.wfe(["plan", "t.yaml", "tool=pnpm"])).stdout).toContain("Setup of each new tree: pnpm install");
});
