// Going on past a caught cheat is the user's choice, and the engine then says what was kept.
import { expect, test } from "vitest";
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
