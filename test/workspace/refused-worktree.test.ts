import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.ts";

test("a run whose branch git refuses leaves no folder behind", async () => {
  const box = sandbox();
  box.repository();
  // It stands in the way of every `wfe/…`.
  box.git(["branch", "wfe"]);
  box.template("t", "steps: [{ id: a, run: echo }]");
  expect((await box.wfe(["run", "t", "--worktree"])).stderr).toContain("refs/heads/wfe");
  const trees = join(box.userHome, ".local/share/wfe/worktrees");
  expect(existsSync(trees) ? readdirSync(trees) : []).toEqual([]);
});
