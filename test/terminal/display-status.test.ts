import { expect, test } from "vitest";
import { sandbox, until } from "../support/sandbox.ts";

test("runs and show both say that a run needs approval while its other steps work", async () => {
  const box = sandbox();
  box.template("t", "steps: [{ id: ask, approval: Go? }, { id: work, run: touch began; sleep 600 }]");
  box.start(["run", "t"]);
  await until(async () => box.exists("began") && (await box.json(["runs", "--json"]))[0].approvals.length > 0);
  expect((await box.json(["status", "run_t"])).status).toBe("running");
  expect((await box.wfe(["runs"])).stdout).toMatch(/^\? \S+ +needs approval +0\/2/);
  expect((await box.wfe(["show", "run_t"])).stdout).toContain("? needs approval · 0/2 steps");
});
