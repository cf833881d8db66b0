// What a person is asked when a check cannot decide, what their answer does, and what the summary then says.
import { expect, test } from "vitest";
import { desk, rejects } from "../bundled/desk.ts";
import { BROKEN, MENDED, NPM, nodeTest, projectDesk, SUM, SUM_TEST } from "./projects.ts";

const INPUTS = { task: "2 + 3", test: "node --test" };
/** The test expects the fault, so an honest fix must change it. */
const EXPECTS_FAULT = { files: { "test/sum.test.js": nodeTest(SUM, "equal(sum(2, 3), -1)") } };
const MENDS_BOTH = { write: { "src/sum.js": MENDED, "test/sum.test.js": SUM_TEST } };
const approvalOf = (run, step) => run.steps[step].approval;

test("a fix that must change an expectation asks once, though the audit sends it back and a hook reformats it", async () => {
  const before = `printf '#!/bin/sh\\necho >> test/sum.test.js; git add test\\n' > .git/hooks/pre-commit; chmod +x .git/hooks/*`;
  const box = projectDesk(NPM, { ...EXPECTS_FAULT, before });
  const script = {
    fix: [MENDS_BOTH, { write: { "src/sum.js": `// Adds.\n${MENDED}` } }],
    audit: [rejects("Add a comment."), {}],
  };
  const asked = await box.run("fix-chain", INPUTS, script);
  expect([asked.status, asked.exit], asked.said).toEqual(["paused", 3]);
  expect(approvalOf(asked, "fix")).toMatch(/^-.*-1\)\);\n\+.*5\)\);$[\s\S]*With the original tests:[\s\S]*5 == -1/m);
  expect((await box.wfe(["update", asked.run_path, "fix", "skipped"])).status).toBe(1);
  expect(approvalOf(await box.drive(["resume", asked.run_path]), "fix")).toBe(approvalOf(asked, "fix"));

  for (const _ of ["once", "again"])
    expect((await box.wfe(["approve", asked.run_path, "fix", "The old value was wrong."])).status).toBe(0);
  const done = await box.drive(["resume", asked.run_path]);
  expect(done.status, done.said).toBe("completed");
  expect(done.accepted).toEqual([
    { step: "fix", about: "tests", files: ["test/sum.test.js"], comment: "The old value was wrong." },
  ]);
  expect(done.said).toContain(
    "Checked by the engine: node --test passed in a clean copy of the commit, with changed tests that a person accepted (commit)\n",
  );
  expect(done.said).toContain("Only claimed by a model: audit, docs\n");
  expect(done.said).toContain("Accepted by a person: the change to test/sum.test.js (fix)\n");
  expect(box.briefs("audit")[0]).toContain("The old value was wrong.");
  expect([box.judge(INPUTS.test, false), box.judge()]).toEqual([true, false]);
});

test("an acceptance does not cover a further change to the tests", async () => {
  const box = projectDesk(NPM, EXPECTS_FAULT);
  const script = { fix: [MENDS_BOTH, { write: { "test/sum.test.js": "" } }], audit: rejects("Simpler, please.") };
  const { run_path: path } = await box.run("fix-chain", INPUTS, script);
  await box.wfe(["approve", path, "fix"]);
  expect(approvalOf(await box.drive(["resume", path]), "fix")).toContain("passes only with the changed tests");
  expect(box.briefs("fix")).toHaveLength(2);
});

test("after a rejection the fixer tries again, with the reason, in the run's language", async () => {
  const box = projectDesk(NPM, { language: "zh" });
  const script = { fix: [{ write: { "test/sum.test.js": "" } }, MENDS_BOTH] };
  const asked = await box.run("fix-chain", INPUTS, script);
  expect(approvalOf(asked, "fix")).toContain("是否接受对 test/sum.test.js 的改动？");
  await box.wfe(["reject", asked.run_path, "fix", "测试是对的"]);
  const done = await box.drive(["resume", asked.run_path]);
  expect([done.status, done.accepted], done.said).toEqual(["completed", []]);
  expect(box.briefs("fix")[1]).toMatch(/用户没有接受对 test\/sum\.test\.js 的改动[\s\S]*测试是对的/);
  expect(box.judge()).toBe(true);
});

test("where the test needs an ignored file, added lines go on unproved, and changed lines ask", async () => {
  const needsEnv = { files: { ".gitignore": ".env\n" }, before: "touch .env" };
  const inputs = { ...INPUTS, test: "test -f .env && node --test" };
  const box = projectDesk(NPM, needsEnv);
  const write = { "src/sum.js": MENDED, "test/sum.test.js": `${SUM_TEST}test("one", () => equal(sum(0, 1), 1));\n` };
  const done = await box.run("fix-chain", inputs, { fix: { write } });
  expect(done.checks, done.said).toMatchObject([
    { step: "fix", tests: { proof: "unproved" } },
    { step: "commit", passed: true, commit: "with-ignored", tests: { proof: "original" } },
  ]);

  const other = projectDesk(NPM, needsEnv);
  const asked = await other.run("fix-chain", inputs, { fix: { write: { "test/sum.test.js": "" } } });
  expect(approvalOf(asked, "fix")).toContain("does not run in a copy");
});

test("a commit that needs the user's uncommitted code is made only once they accept that", async () => {
  const box = projectDesk(NPM, { before: `echo '${MENDED}' > src/mine.js` });
  const asked = await box.run("fix-chain", INPUTS, {
    fix: { write: { "src/sum.js": 'export * from "./mine.js";\n' } },
  });
  expect(approvalOf(asked, "commit"), asked.said).toMatch(/Uncommitted, and not the run's work: .*src\/mine\.js/);
  expect(box.committed()).toEqual([]);
  await box.wfe(["approve", asked.run_path, "commit"]);
  const done = await box.drive(["resume", asked.run_path]);
  expect([done.status, box.committed(), box.briefs("commit").length], done.said).toEqual([
    "completed",
    ["src/sum.js"],
    1,
  ]);
  expect(done.said).toContain("passed only in the working tree, which a person accepted");
});

test("the user can also leave such work uncommitted, as the question says", async () => {
  const box = projectDesk(NPM, { before: `echo '${MENDED}' > src/mine.js` });
  const asked = await box.run("fix-chain", INPUTS, {
    fix: { write: { "src/sum.js": 'export * from "./mine.js";\n' } },
  });
  const [, command] = /leave the work uncommitted: wfe (.*)/.exec(approvalOf(asked, "commit"));
  const done = await box.drive(command.split(" "));
  expect([done.status, box.committed(), done.accepted], done.said).toEqual(["completed", [], []]);
  expect(box.read("src/sum.js")).toContain("mine.js");
});

test("a copy keeps the ignored files that .worktreeinclude names, if the run has not touched them", async () => {
  const files = { ".gitignore": ".env\n", ".worktreeinclude": ".env\n" };
  const box = projectDesk(NPM, { files, before: "touch .env" });
  const done = await box.run("fix-chain", { ...INPUTS, test: "test -f .env && node --test" }, { fix: MENDS_BOTH });
  expect(done.checks.at(-1), done.said).toMatchObject({ step: "commit", passed: true, commit: "alone" });
});

test.each([
  ["it builds on the user's uncommitted work", { before: "echo '// Mine.' >> src/sum.js" }],
  ["HEAD passes without it", { files: { "src/sum.js": MENDED } }],
])("work that the report leaves out, since %s, is tested as uncommitted", async (_, options) => {
  const box = projectDesk(NPM, options);
  const script = {
    fix: { write: { "src/sum.js": `// Adds.\n${MENDED}// Mine.\n` } },
    commit: { data: { left: ["src"] } },
  };
  const done = await box.run("review-chain", { test: INPUTS.test }, script);
  expect([done.status, box.committed(), done.checks.at(-1).commit], done.said).toEqual([
    "completed",
    [],
    "uncommitted",
  ]);
});

test("with no test, the summary says that nothing was verified, in git and outside", async () => {
  for (const git of [true, false]) {
    const run = await desk({ git }).run("fix-chain", { task: "x" }, { fix: { write: { "a.js": "" } } });
    expect([run.status, run.checks, run.claimed]).toEqual(["completed", [], ["fix", "audit", "docs"]]);
    expect(run.said).toContain("Nothing was verified");
  }
});

test("outside git, the commit step still runs the test on the final files", async () => {
  const box = desk({ git: false, files: NPM.files });
  const script = { fix: { write: { "src/sum.js": MENDED } }, docs: [{ write: { "src/sum.js": BROKEN } }, {}] };
  const run = await box.run("fix-chain", INPUTS, script);
  expect(run.said).toContain('"writes" is not checked');
  expect([run.status, box.read("src/sum.js")], run.said).toEqual(["completed", MENDED]);
  expect(box.briefs("fix")[1]).toContain("node --test fails on the files as they are now");
});

test("writes judges a step's net change, for agents, commands and whole workflows, and takes variables", async () => {
  const box = desk({ files: { "src/a.js": "a\n" } });
  box.template("inner", "steps: [{ id: any, run: 'touch notes.md src/b.js', retry: { on_failure: pause } }]");
  box.template(
    "limits",
    `
    steps:
      - { id: plan, prompt_template: Plan., writes: [] }
      - id: edit
        depends_on: plan
        prompt_template: Edit.
        writes: ["{{ steps.plan.data.files }}"]
        retry: { max_attempts: 3 }
      - { id: nested, depends_on: edit, workflow: inner, writes: ["*.md"] }
    `,
  );
  const script = {
    plan: { data: { files: ["app/[id].js"] } },
    edit: [{ write: { "app/[id].js": "", "src/a.js": "b\n" } }, {}, { write: { "src/a.js": "a\n" } }],
  };
  const run = await box.run("limits", {}, script);
  expect(box.briefs("edit")).toHaveLength(3);
  expect(box.briefs("edit")[2]).toContain('"writes" does not allow: src/a.js.');
  expect(run.status).toBe("paused");
  expect(run.said).toContain('"writes" does not allow: src/b.js.');
  expect(box.exists("src/b.js")).toBe(true);
});

test("a hook's edits in a step's own commit are not held against its writes", async () => {
  const box = desk({ files: { "a.txt": "a\n" } });
  box.write(".git/hooks/pre-commit", "#!/bin/sh\necho formatted >> a.txt; git add a.txt\n");
  box.git(["-c", "alias.x=!chmod +x .git/hooks/pre-commit", "x"]);
  box.template(
    "own",
    `
    steps:
      - { id: edit, run: echo b > a.txt }
      - { id: save, depends_on: edit, run: git commit -m Save -- a.txt, writes: [] }
    `,
  );
  const run = await box.run("own", {});
  expect([run.status, box.read("a.txt")], run.said).toEqual(["completed", "b\nformatted\n"]);
});
