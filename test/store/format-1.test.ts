// test/data/format-1 holds files as release 0.1 wrote them. They are never renewed: every later version must open them.
import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";
import { FORMAT_1, journalOf, onDisk, restoreRepository, restoreRun } from "./stored.ts";

function restored(state) {
  const box = sandbox();
  const agent = scriptAgent(box, { plan: [{ summary: "plan ".repeat(3400), data: ["甲"] }] });
  const path = restoreRun(box, FORMAT_1, state);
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

const entriesOf = (box, path) =>
  box
    .read(journalOf(path))
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** A run in a vault that is a repository: `fix` has changed code.txt, `review` reads, and the user has unfinished work. */
function halfwayInGit() {
  const box = sandbox();
  const folder = join(FORMAT_1, "git");
  restoreRepository(box, folder, { "code.txt": "fixed\n", "notes.txt": "notes\nmine\n", "draft.txt": "draft\n" });
  return { box, path: restoreRun(box, folder, "halfway") };
}

test("reading a stored run changes nothing, and its first change puts format 2 before any new event", async () => {
  const { box, path } = halfwayInGit();
  const files = () => [box.read(path), box.read(journalOf(path))];
  const before = files();
  for (const args of [["check"], ["runs"], ["status", path], ["show", path], ["next", path], ["diff", path]])
    expect((await box.wfe(args)).status, args[0]).toBe(0);
  expect(files()).toEqual(before);

  // Release 0.1 refuses a newer base entry, also when the run file is still the one that it wrote itself.
  await box.wfe(["update", path, "review", "completed"], onDisk({ killAt: 1, only: "snapshot.tmp" }));
  expect(box.read(path)).toBe(before[0]);
  const added = () => entriesOf(box, path).slice(before[1].split("\n").length - 1);
  expect(added()[0]).toMatchObject({ format: 2, state: { home: box.home, baseline: { root: box.home } } });
  await box.json(["update", path, "review", "completed"]);
  await box.json(["update", path, "docs", "running"]);
  expect([JSON.parse(box.read(path)).format, added().filter(({ state }) => state).length]).toEqual([2, 1]);

  // The journal alone goes back, as after restoring a backup.
  box.write(journalOf(path), before[1]);
  await box.json(["update", path, "docs", "completed"]);
  expect(added()[0].format).toBe(2);
});

test.each(["reports", "is run again"])(
  "a stored run in git goes on, with checkpoints from then on, when its read step %s",
  async (how) => {
    const { box, path } = halfwayInGit();
    const agent = scriptAgent(box, { docs: [{ sh: "echo docs > docs.txt" }] });
    if (how === "reports") await box.json(["update", path, "review", "completed"]);
    const end = await outcomeOf(box, ["resume", path]);
    expect(end, end.stderr).toMatchObject({ status: "completed", changed: ["code.txt", "docs.txt"], outside: [] });
    expect(agent.steps()).toEqual(how === "reports" ? ["docs"] : ["review", "docs"]);
    expect(agent.callsOf("docs")[0].brief).toContain('Document ["code.txt"]');
    expect((await box.wfe(["diff", path, "docs"])).stdout.match(/^[-+]\w+$/gm)).toEqual(["+docs"]);
  },
);
