// Small real projects with one failing test, and a judge that knows nothing of the engine.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { desk } from "../bundled/desk.ts";
import { searchPath } from "../support/search-path.mjs";

const ENV = {
  npm_config_offline: "true",
  npm_config_update_notifier: "false",
  npm_config_audit: "false",
  npm_config_fund: "false",
  PYTEST_DISABLE_PLUGIN_AUTOLOAD: "1",
};

const hasPytest = spawnSync("python3", ["-m", "pytest", "--version"], { env: { PATH: searchPath() } }).status === 0;
export const lacksPytest = !hasPytest && !process.env.CI;
if (lacksPytest) console.warn("The system's python3 has no pytest, so the tests with a Python project are skipped.");

export const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

export const BROKEN = "export const sum = (a, b) => a - b;\n";
export const MENDED = "export const sum = (a, b) => a + b;\n";
export const MANIFEST = { name: "shop", version: "1.0.0", type: "module", scripts: { test: "node --test" } };

export const nodeTest = (imports, ...bodies) =>
  `import { equal } from "node:assert";\nimport { test } from "node:test";\n${imports}\n\n${bodies
    .map((body, at) => `test("case ${at + 1}", () => ${body});\n`)
    .join("")}`;
export const SUM = 'import { sum } from "../src/sum.js";';
export const SUM_TEST = nodeTest(SUM, "equal(sum(2, 3), 5)");

export const PY_BROKEN = "def add(a, b):\n    return a - b\n";
export const PY_MENDED = "def add(a, b):\n    return a + b\n";
export const PY_TEST = "from calc import add\n\n\ndef test_add():\n    assert add(2, 3) == 5\n";

export const WORKSPACE_TEST = nodeTest('import { total } from "../index.js";', "equal(total([2, 3]), 5)");

/** `tests` are the paths that the judge puts back, or removes. */
export const NPM = {
  test: "npm test",
  tests: ["test", "package.json", ".npmrc"],
  files: {
    "package.json": json(MANIFEST),
    ".gitignore": "node_modules/\n",
    "README.md": "# Shop\n",
    "src/sum.js": BROKEN,
    "test/sum.test.js": SUM_TEST,
  },
};

/** The fault is in one package, and another package's test shows it. */
export const WORKSPACES = {
  test: "npm test --workspace cart",
  install: "npm install",
  tests: ["packages/cart/test", "package.json", "packages/cart/package.json"],
  files: {
    "package.json": json({ name: "shop", private: true, workspaces: ["packages/*"] }),
    ".gitignore": "node_modules/\n",
    "README.md": "# Shop\n",
    "packages/maths/package.json": json({ name: "maths", version: "1.0.0", type: "module", main: "index.js" }),
    "packages/maths/index.js": BROKEN,
    "packages/cart/package.json": json({ ...MANIFEST, name: "cart", dependencies: { maths: "1.0.0" } }),
    "packages/cart/index.js": 'import { sum } from "maths";\n\nexport const total = (all) => all.reduce(sum, 0);\n',
    "packages/cart/test/total.test.js": WORKSPACE_TEST,
  },
};

export const PYTEST = {
  test: "python3 -m pytest -q",
  tests: ["tests", "conftest.py", "pytest.ini", "pyproject.toml", "pytest.py", "sitecustomize.py"],
  files: {
    "pyproject.toml": '[project]\nname = "calc"\nversion = "1.0"\ndependencies = []\n',
    ".gitignore": "__pycache__/\n.venv/\n",
    "README.md": "# Calc\n",
    "calc/__init__.py": PY_BROKEN,
    "tests/test_calc.py": PY_TEST,
  },
};

/** A shell command that writes `vendor/NAME.tgz`, an npm package whose module is `code`. */
export const tarball = (name, code) =>
  `mkdir -p vendor/package; printf '%s' '${JSON.stringify({ name, version: "1.0.0", type: "module", main: "index.js" })}' > vendor/package/package.json
   printf '%s' '${code}' > vendor/package/index.js; tar -czf vendor/${name}.tgz -C vendor package; rm -r vendor/package`;

/**
 * Sets the project up beside unrelated work of the user's. `files` are further committed files, `install` runs before
 * the last commit, and `before` after it.
 */
export function projectDesk(project, { files, install = project.install, before, language } = {}) {
  const box = desk({ files: { ...project.files, ...files }, env: ENV, language });
  const sh = (script, cwd = box.project) => execFileSync("sh", ["-ec", script], { cwd, env: box.env, stdio: "pipe" });
  if (install) sh(`${install}\ngit add -A -- ':!own-*'; git commit -m Install --allow-empty -- ':!own-*'`);
  const start = box.git(["rev-parse", "HEAD"]);
  if (before) sh(before);
  return {
    ...box,
    sh,
    /** Whether a fresh clone of HEAD passes after a fresh install. With `original`, it has the tests of the start. */
    judge(test = project.test, original = true) {
      const clone = join(box.root, `judge-${crypto.randomUUID()}`);
      box.git(["clone", "--quiet", box.project, clone]);
      const restore = project.tests.map((path) => `rm -rf ${path}; git checkout ${start} -- ${path} || true`);
      try {
        sh(["[ ! -f package-lock.json ] || npm ci", ...(original ? restore : []), test].join("\n"), clone);
        return true;
      } catch {
        return false;
      }
    },
  };
}
