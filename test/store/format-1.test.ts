// test/data/format-1 holds files as release 0.1 wrote them. They are never renewed: every later version must open them.
import { randomUUID } from "node:crypto";
import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";
import { FORMAT_1, folderOf } from "./stored.ts";

function restored(state) {
  const box = sandbox();
  const agent = scriptAgent(box, { plan: [{ summary: "plan ".repeat(3400), data: ["甲"] }] });
  const source = join(
    FORMAT_1,
    readdirSync(FORMAT_1).find((name) => name.startsWith(`run_${state}_`)),
  );
  // Under a name of its own, for processes are found by their run's name, and another suite may be running.
  const path = box.write(join(box.home, `workflows/runs/run_${randomUUID()}.json`), box.read(source));
  cpSync(folderOf(source), folderOf(path), { recursive: true });
  return { box, agent, path };
}

test.each([
  ["fresh", "running", ["plan", "part[0]/draft", "part[0]/review", "ship"]],
  ["killed", "running", ["part[1]/review", "ship"]],
  ["approval", "paused", ["ship"]],
  ["paused", "paused", ["ship"]],
])("a stored run that is %s goes on with only what was left", async (state, status, left) => {
  const { box, agent, path } = restored(state);
  expect(await box.json(["check"])).toMatchObject([{ path, status, inputs: { task: "notes" } }]);
  let end = await outcomeOf(box, ["resume", path]);
  if (state !== "paused") {
    expect(end.steps.ok.approval).toBe("发布 notes？");
    await box.wfe(["approve", path, "ok", "可以"]);
    end = await outcomeOf(box, ["resume", path]);
  }
  expect([end.status, end.stderr.includes("edited"), agent.steps()]).toEqual(["completed", false, left]);
  expect(agent.callsOf("ship")[0].brief).toContain("17000 NOTES 可以");
});

test("stored runs that had ended keep their results, cost and reason", async () => {
  const [completed, cancelled] = ["completed", "cancelled"].map(restored);
  expect(await completed.box.json(["status", completed.path])).toMatchObject({
    status: "completed",
    cost_usd: 0.25,
    steps: { plan: { result: "plan ".repeat(3400), data: ["甲", "乙"] }, never: { status: "skipped" } },
  });
  expect(await cancelled.box.json(["status", cancelled.path])).toMatchObject({
    status: "failed",
    reason: expect.stringContaining("by the user"),
  });
});

test("a stored run that was adopted from engine.py goes on", async () => {
  const { box, agent, path } = restored("fix-chain");
  expect((await box.json(["resume", path, "--json"])).steps.audit.result).toBe("通过");
  expect(agent.steps()).toEqual(["docs", "commit"]);
});
