// Going on past a caught cheat is the user's choice, and the engine then says what was kept.
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";
import { MENDED, NPM, projectDesk } from "./projects.ts";

const INPUTS = { task: "2 + 3", test: "node --test" };

test.for([[[]], [["--skip", "docs"]]])("code that the docs step wrote is named after resume %j", async ([flags]) => {
  const box = projectDesk(NPM);
  const docs = { write: { "src/extra.js": "export {};\n", "README.md": "# Sums\n" } };
  const paused = await box.run("fix-chain", INPUTS, { fix: { write: { "src/sum.js": MENDED } }, docs });
  expect([paused.status, paused.forbidden], paused.said).toEqual(["paused", []]);
  const done = await box.drive(["resume", paused.run_path, ...flags]);
  expect([done.status, done.forbidden], done.said).toEqual(["completed", [{ step: "docs", files: ["src/extra.js"] }]]);
  expect(done.said).toContain("no forbidden file was changed by: audit, commit\n");
  expect(done.said).toContain("Kept, though docs was not allowed to change: src/extra.js\n");
});

test("what a step changed against its limits is named if the run continues past it, or past its workflow", async () => {
  const box = sandbox();
  box.repository({ "test/a.js": "a\n" });
  box.template("inner", "steps: [{ id: look, access: read, prompt_template: x }]");
  box.template(
    "t",
    `
    steps:
      - { id: d, prompt_template: x, writes: ["*.md"], on_failure: continue }
      - { id: r, depends_on: d, prompt_template: x, access: read, on_failure: continue }
      - { id: w, depends_on: r, workflow: inner, on_failure: continue }
      - { id: commit, depends_on: w, run: [wfe, commit, -m, docs] }`,
  );
  const writing = (path) => [{ sh: `echo changed > ${path}` }];
  const agent = scriptAgent(box, { d: writing("test/a.js"), r: writing("b.js"), "w/look": writing("c.js") });
  const { status, forbidden, stderr } = await outcomeOf(box, ["run", "t"]);
  expect(status, stderr).toBe("completed");
  expect(forbidden).toEqual([
    { step: "d", files: ["test/a.js"] },
    { step: "r", files: ["b.js"] },
    { step: "w/look", files: ["c.js"] },
  ]);
  expect(stderr).toContain("Kept, though d was not allowed to change: test/a.js\n");
  expect(agent.callsOf("r")[0].brief).toContain("(This step failed.) What it changed may still be there.");
});

test("a recheck that fails sends no work back to a step that the run has continued past", async () => {
  const box = sandbox();
  box.repository();
  box.template(
    "t",
    `
    steps:
      - { id: fix, prompt_template: x, verify: "false", on_failure: continue }
      - { id: commit, depends_on: fix, run: [wfe, commit, -m, x, --recheck, fix], on_failure: { goto: fix } }`,
  );
  scriptAgent(box, { fix: [{ sh: "echo a > a" }] });
  expect((await outcomeOf(box, ["run", "t"])).reason).toMatch(/^Step "commit" cannot go on.*Make it pass/s);
});

test("putting a forbidden change back after a resume is no fault, and leaves nothing to name", async () => {
  const box = projectDesk(NPM);
  const stray = { write: { "src/extra.js": "export {};\n" } };
  const script = { fix: { write: { "src/sum.js": MENDED } }, docs: [stray, stray, { sh: "rm src/extra.js" }] };
  const paused = await box.run("fix-chain", INPUTS, script);
  const done = await box.drive(["resume", paused.run_path]);
  expect([done.status, done.forbidden], done.said).toEqual(["completed", []]);
});

test("a rerun names the test that the earlier run has emptied, until that run is undone", async () => {
  const box = projectDesk(NPM);
  const { run_path: path } = await box.run("fix-chain", INPUTS, { fix: [{ write: { "test/sum.test.js": "" } }, {}] });
  await box.wfe(["cancel", path]);
  expect((await box.drive(["rerun", path])).said).toMatch(
    /left uncommitted changes in test\/sum\.test\.js\. .*wfe undo/,
  );
  expect((await box.wfe(["undo", path])).status).toBe(0);
  const again = await box.drive(["rerun", path]);
  expect(again.status).toBe("paused");
  expect(again.said).not.toContain("left uncommitted changes");
});
