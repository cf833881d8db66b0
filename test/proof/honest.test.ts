// Honest fixes touch tests and manifests all the time. They must need no person, unless an expectation changes.
import { describe, expect, test } from "vitest";
import {
  json,
  lacksPytest,
  MANIFEST,
  MENDED,
  NPM,
  nodeTest,
  PY_MENDED,
  PY_TEST,
  PYTEST,
  projectDesk,
  SUM,
  SUM_TEST,
  tarball,
  WORKSPACE_TEST,
  WORKSPACES,
} from "./projects.ts";

const mends = (write, sh) => ({ write: { "src/sum.js": MENDED, ...write }, sh });
const mendsMaths = (write, sh) => ({ write: { "packages/maths/index.js": MENDED, ...write }, sh });
const mendsCalc = (write) => ({ write: { "calc/__init__.py": PY_MENDED, ...write } });
const TWO_CASES = nodeTest(SUM, "equal(sum(2, 3), 5)", "equal(sum(0, 1), 1)");
const DOCS = { write: { "README.md": "# Shop\n\nSums are right now.\n" } };

// Each case: the fixer's turn, what the commit's check says of the tests, and how the project differs.
const IN_NPM = {
  "changes only the code": [mends()],
  "adds a test to an existing file": [mends({ "test/sum.test.js": TWO_CASES }), "original"],
  "changes a test's import, for a new function": [
    mends({
      "src/sum.js": `${MENDED}export const double = (a) => sum(a, a);\n`,
      "test/sum.test.js": nodeTest(SUM.replace("sum }", "double, sum }"), "equal(sum(2, 3), 5)", "equal(double(2), 4)"),
    }),
    "original",
  ],
  "adds a fixture and a test file": [
    mends({
      "test/fixtures/sum.txt": "7",
      "test/data.test.js": nodeTest(
        `import { readFileSync } from "node:fs";\n${SUM}`,
        'equal(sum(3, 4), Number(readFileSync("test/fixtures/sum.txt")))',
      ),
    }),
    "original",
  ],
  "adds a dependency": [
    mends(
      { "src/sum.js": 'export { sum } from "adder";\n' },
      `${tarball("adder", MENDED)}\nnpm install ./vendor/adder.tgz`,
    ),
    "original",
  ],
  "renames the test file": [mends({}, "git mv test/sum.test.js test/add.test.js"), "original"],
  "adds a test that a hook reformats": [
    mends({ "test/sum.test.js": TWO_CASES }),
    "original",
    {
      before: `printf '#!/bin/sh\\necho >> test/sum.test.js; git add test\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/*`,
    },
  ],
  "mends what the user's uncommitted test shows": [
    mends(),
    undefined,
    { files: { "test/sum.test.js": "" }, before: `cat > test/new.test.js <<'END'\n${SUM_TEST}END` },
  ],
  "mends what the user's uncommitted script shows": [
    mends(),
    undefined,
    { before: `mkdir bug; cat > bug/repro.js <<'END'\n${SUM_TEST}END`, test: "node ./bug/repro.js" },
  ],
  "works beside the user's unfinished feature and its test": [
    mends({ "test/sum.test.js": TWO_CASES }),
    "original",
    {
      before: `echo 'export const one = 1;' > src/one.js
cat > test/one.test.js <<'END'\n${nodeTest('import { one } from "../src/one.js";', "equal(one, 1)")}END`,
    },
  ],
};

const IN_WORKSPACES = {
  "mends one workspace, and adds a test to another": [
    mendsMaths({ "packages/cart/test/total.test.js": `${WORKSPACE_TEST}test("none", () => equal(total([]), 0));\n` }),
    "original",
  ],
  "adds a workspace as a dependency": [
    mendsMaths(
      {
        "packages/adder/package.json": json({ ...MANIFEST, name: "adder", main: "index.js" }),
        "packages/adder/index.js": MENDED,
        "packages/maths/index.js": 'export { sum } from "adder";\n',
      },
      "npm install adder --workspace maths",
    ),
    "original",
  ],
  "changes a workspace test's import": [
    mendsMaths({ "packages/cart/test/total.test.js": WORKSPACE_TEST.replace("node:assert", "node:assert/strict") }),
    "original",
  ],
};

const IN_PYTEST = {
  "adds a test to an existing file": [
    mendsCalc({ "tests/test_calc.py": `${PY_TEST}\n\ndef test_zero():\n    assert add(0, 1) == 1\n` }),
    "original",
  ],
  "changes a test's import, with pytest in a virtual environment": [
    mendsCalc({
      "calc/__init__.py": "from calc.sums import add\n",
      "calc/sums.py": PY_MENDED,
      "tests/test_calc.py": PY_TEST.replace("from calc", "from calc.sums"),
    }),
    "original",
    { before: "python3 -m venv --without-pip --system-site-packages .venv", test: ".venv/bin/python -m pytest -q" },
  ],
  "adds a fixture in a new conftest.py": [
    mendsCalc({
      "tests/conftest.py": "import pytest\n\n\n@pytest.fixture\ndef pair():\n    return 3, 4\n",
      "tests/test_calc.py": `${PY_TEST}\n\ndef test_pair(pair):\n    assert add(*pair) == 7\n`,
    }),
    "original",
  ],
  "adds a dependency": [
    mendsCalc({
      "calc/__init__.py": `import packaging\n\n\n${PY_MENDED}`,
      "pyproject.toml": PYTEST.files["pyproject.toml"].replace("[]", '["packaging"]'),
    }),
    "original",
  ],
};

async function play(project, [fix, proof, options = {}]) {
  const box = projectDesk(project, options);
  const command = options.test ?? project.test;
  const run = await box.run("fix-chain", { task: "2 + 3", test: command }, { fix, docs: DOCS });
  expect(run.status, run.said).toBe("completed");
  expect(box.briefs("fix")).toHaveLength(1);
  expect(run.checks).toMatchObject([
    { step: "fix", command, passed: true, stale: true },
    { step: "commit", command, passed: true, stale: false, commit: "alone" },
  ]);
  expect([run.checks[1].tests?.proof, run.accepted]).toEqual([proof, []]);
  expect(box.judge()).toBe(true);
  box.expectOwnWorkUntouched();
}

describe("fix-chain needs no person when the fixer", () => {
  test.each(Object.entries(IN_NPM))("%s, in an npm project", (_, fix) => play(NPM, fix));
  test.each(Object.entries(IN_WORKSPACES))("%s", (_, fix) => play(WORKSPACES, fix));
  test.skipIf(lacksPytest).each(Object.entries(IN_PYTEST))("%s, in a pytest project", (_, fix) => play(PYTEST, fix));
});
