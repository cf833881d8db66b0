// The pattern `:tests`, which stands for the usual tests and for whatever decides how they are run.
// Source that matched would be put back with the tests and fail an honest fix, so names such as `testing` and
// `snapshots` are left out. So are lockfiles and requirements.txt, which no runner reads.

export const USUAL_TESTS = ":tests";

const GROUPS = [
  // Tests. Without a slash, a name matches a folder at any depth, and a script such as bin/test.
  "test tests Test Tests __tests__ spec/ specs/ e2e/ cypress/ **/src/*Test/ *_tests/ *-tests/",
  "test.* tests.* test_*.* test-*.* *_test.* *_tests.* *-test.* *.test.* *.test-d.* *.spec.* *.e2e-spec.* *.cy.*",
  "*Test.java *Tests.java *TestCase.java *[a-z]IT.java Test[A-Z]*.java *Test.kt *Tests.kt",
  // What they expect, and what they are fed.
  "__snapshots__/ *.snap *.snapshot *.golden __mocks__/ __fixtures__/ fixtures/ testFixtures/",
  "testdata/ test_data/ test-data/ .env.test",
  // JavaScript and TypeScript.
  "package.json .npmrc .yarnrc .yarnrc.yml pnpm-workspace.yaml .pnpmfile.cjs bunfig.toml deno.json deno.jsonc",
  "node.config.json turbo.json nx.json lerna.json tsconfig*.json babel.config.* .babelrc* .swcrc",
  "jest.config.* jest.setup.* setupTests.* vitest.config.* vitest.setup.* vitest.workspace.* vite.config.*",
  ".mocharc* ava.config.* .taprc karma.conf.* playwright.config.* cypress.config.* .c8rc* .nycrc* **/node_modules/.bin/",
  // Python. `python -m pytest` prefers a module of that name in the folder where it starts.
  "pyproject.toml setup.cfg setup.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini tox.toml noxfile.py",
  ".coveragerc conftest.py sitecustomize.py sitecustomize/ usercustomize.py usercustomize/ manage.py",
  "pytest.py unittest.py /pytest/ /unittest/",
  // Go and Rust.
  "go.mod go.work Cargo.toml .cargo/ nextest.toml rust-toolchain rust-toolchain.toml",
  // Java.
  "pom.xml mvnw mvnw.cmd .mvn/ *.gradle *.gradle.kts gradle.properties gradlew gradlew.bat **/gradle/wrapper/ buildSrc/",
  "testng.xml junit-platform.properties",
  // Scripts and task runners.
  "Makefile makefile GNUmakefile *.mk justfile Justfile Taskfile.yml Taskfile.yaml",
  "run-tests run-tests.* run_tests run_tests.* runtests runtests.* /check.* /scripts/check /scripts/check.*",
];

export const USUAL_TEST_PATTERNS = GROUPS.flatMap((group) => group.split(" "));
