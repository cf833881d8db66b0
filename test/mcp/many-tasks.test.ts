import { expect, test } from "vitest";
import { until } from "../support/sandbox.ts";
import { site } from "../web/dashboard.ts";
import { connect } from "./connect.ts";

test("a client queues a run in a worktree, reads what it rests on, and merges it through a conflict", async () => {
  const box = site();
  box.repository({ "cart.js": "price\n" });
  box.template(
    "task",
    `steps:
      - { id: fix, prompt_template: Fix }
      - { id: commit, depends_on: fix, run: git commit -qam Fix }`,
  );
  const { call } = await connect(box);
  const start = { template: "task", cwd: box.project, worktree: true, queue: true, setup: 'touch "$HOME/set-up"' };
  const { run_path: run, dispatch } = await call("start", start);
  expect(dispatch).toEqual([]);
  await until(async () => (await call("status", { run })).status === "completed");
  expect(box.exists("../user/set-up")).toBe(true);
  const message = expect.stringContaining("Only claimed by a model: fix");
  expect(await call("summary", { run })).toMatchObject({ checks: [], claimed: ["fix"], message });

  box.write("cart.js", "count\n");
  box.git(["commit", "-qam", "Mine"]);
  expect(await call("merge", { run })).toMatchObject({ outcome: "conflict", files: ["cart.js"] });
  expect(await call("merge", { run, resolve: true })).toMatchObject({
    outcome: "resolving",
    resolver: expect.any(String),
  });
  await until(() => box.git(["branch", "--format=%(refname:short)"]) === "main");
  expect(box.read("cart.js")).toBe("price * count\n");
  expect(await call("merge", { run })).toMatchObject({ outcome: "already-merged" });
  expect(await call("resume_all")).toEqual({ resumed: [], failed: [] });
  expect(await call("stats", { since: "1d" })).toMatchObject({ runs: 2, completed: 2, cost_usd: 0.75 });
});
