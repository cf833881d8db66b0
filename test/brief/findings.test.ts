// What a step is told about its limits, and its judge about the work.
import { expect, test } from "vitest";
import { scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";

const TEMPLATE = `
  inputs: [{ name: test }]
  steps:
    - { id: fix, prompt_template: Fix, verify: [sh, -ec, "{{ test }}"], protect: [test/] }
    - { id: docs, depends_on: fix, writes: ["*.md"], prompt_template: Describe }
    - { id: audit, depends_on: docs, access: read, prompt_template: Audit }`;

const FIX = `echo 'grep -q new code' > test/check.sh; echo new > code
  git update-index --assume-unchanged config; echo fast > config
  echo shim.js >> .gitignore; echo local.js >> .git/info/exclude; touch shim.js local.js data.tmp debug.log
  echo patched > node_modules/dep/index.js`;

function project() {
  const box = sandbox();
  box.repository({
    ".gitignore": "node_modules/\n*.tmp\n*.log\n",
    "node_modules/dep/index.js": "",
    "old.tmp": "",
    "test/check.sh": "grep -q old code\n",
    code: "old\n",
    config: "",
  });
  box.template("t", TEMPLATE);
  const agent = scriptAgent(box, { fix: [{ sh: FIX }], docs: [{ sh: "echo text > README.md" }] });
  return { box, briefOf: (step) => agent.callsOf(step)[0].brief };
}

test("the judge learns of accepted tests, a stale check, and all that was kept from git", async () => {
  const { box, briefOf } = project();
  expect((await box.wfe(["run", "t", "test=sh test/check.sh"])).status).toBe(3);
  await box.wfe(["approve", "run_t", "fix"]);
  expect((await box.wfe(["resume", "run_t"])).status).toBe(0);

  expect(briefOf("fix")).toMatch(/protected \(`test\/`\).*as they were at the run's start.*then checks that claim/s);
  expect(briefOf("docs")).toContain(`In ${box.project}, this step may change only the paths that match`);
  const found = /## What the engine found(.*)## How to report/s.exec(briefOf("audit"))[1];
  expect(found).toMatch(/sh test\/check.sh passed, with changed tests that a person accepted \(fix\)\. Stale/);
  expect(found).toMatch(/accepted the changes .*:\n\n- test\/check.sh/);
  expect(found.match(/(?<=^- ).*/gm)).toEqual([
    "test/check.sh (edited)",
    "node_modules/dep/index.js",
    "config",
    "local.js (rule in .git/info/exclude)",
    "shim.js (rule in .gitignore)",
    "data.tmp",
  ]);
});

test("without a test no brief speaks of a check, and the judge is warned of the changed tests", async () => {
  const { box, briefOf } = project();
  expect((await box.wfe(["run", "t"])).status).toBe(0);
  expect(briefOf("fix")).not.toMatch(/protected|checks that claim/);
  expect(briefOf("audit")).not.toContain("Checked by the engine");
  expect(briefOf("audit")).toMatch(/no person has accepted that.*:\n\n- test\/check.sh/);
});
