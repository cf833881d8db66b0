// What the agents of the bundled chains read.
import { expect, test } from "vitest";
import { desk, LANGUAGES, rejects } from "./desk.ts";

const files = { "app.txt": "broken\n", "package-lock.json": "{}\n" };
const task = "app.txt is broken";

test.each(LANGUAGES)("in %s, fix-chain's briefs stay small in each round when a lockfile changes", async (language) => {
  const box = desk({ language, files });
  const fix = { sh: `echo fixed > app.txt; seq -f '"node_modules/package-%g": {},' 5000 > package-lock.json` };

  const run = await box.run("fix-chain", { task }, { fix, audit: [rejects("Add a test"), {}] });

  expect(run.exit, run.said).toBe(0);
  for (const brief of [...box.briefs("audit"), ...box.briefs("commit")]) {
    expect(Buffer.byteLength(brief)).toBeLessThan(8000);
    expect(brief).toMatch(/- package-lock\.json \(\+5000 -1.*```diff\n.*-broken\n\+fixed\n/s);
  }
});

test.each([
  ["en", /The step fix is skipped\..*count none of its checks as passed/s],
  ["zh", /fix 步骤的状态是 skipped。.*各项检查都不能算通过/s],
])("in %s, the auditor learns that the tests never passed if the user skips the fix", async (language, truth) => {
  const box = desk({ language, files });
  expect((await box.run("fix-chain", { task, test: "false" })).exit).toBe(3);

  await box.drive(["resume", "--skip", "fix"]);

  expect(box.briefs("audit")[0]).toMatch(truth);
  expect(box.briefs("audit")[0]).not.toMatch(/engine has seen pass|已确认通过/);
});
