import { expect } from "vitest";
import { scriptAgent } from "../support/agent.ts";
import { team, test } from "../support/temporal.ts";

test("a run's branch is merged from its remote, with a conflict resolved here, and is then gone", async () => {
  const workers = team();
  await workers.hire();
  const box = workers.client({ "list.txt": "list\n" });
  scriptAgent(box, { resolve: [{ sh: "printf 'list\\nmine\\ntheirs\\n' >list.txt" }] });
  box.template("t", "steps: [{ id: add, run: echo theirs >>list.txt }]");
  const run = (await box.json(["run", "t", "--temporal", "--json"])).run_path;
  box.write("list.txt", "list\nmine\n");
  box.git(["commit", "-am", "Mine"]);
  box.write("draft.md", "a draft\n");
  box.git(["fetch", "origin"]);

  const { status, stderr } = await box.wfe(["merge", run, "--resolve"]);
  expect(status, stderr).toBe(0);
  expect(stderr).toContain("last commit holds what the run left uncommitted");
  expect(box.git(["show", "HEAD:list.txt"])).toBe("list\nmine\ntheirs");
  expect(box.git(["status", "-s"])).toBe("?? draft.md");
  expect([box.git(["branch", "--all"]), ...box.branches()]).toEqual(["* main", ""]);
  expect(await box.json(["merge", run, "--json"])).toMatchObject({ outcome: "already-merged" });
  expect((await box.wfe(["diff", run])).stdout).toContain("+theirs");
});
