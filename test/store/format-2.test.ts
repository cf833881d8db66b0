// test/data/format-2 holds runs as the first version of that format wrote them, and the history of their repository.
// They are never renewed: every later version must open them.
import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";
import { FORMAT_2, journalOf, restoreRepository, restoreRun } from "./stored.ts";

const USERS_FILES = { "notes.txt": "notes\nmine\n", "draft.txt": "draft\n", "outside.txt": "outside\n" };

function restored(state, files = {}) {
  const box = sandbox();
  restoreRepository(box, FORMAT_2, { ...USERS_FILES, ...files });
  return { box, path: restoreRun(box, FORMAT_2, state), read: (name) => box.read(join(box.home, name)) };
}

test("a stored run knows its commit and the outside changes, and can be undone", async () => {
  const { box, path, read } = restored("committed");
  expect(await box.json(["show", path, "--json"])).toMatchObject({
    status: "completed",
    commits: [box.git(["rev-parse", "HEAD"], box.home)],
    changed: ["code.txt"],
    outside: ["outside.txt"],
  });
  const { status, stderr } = await box.wfe(["undo", path]);
  expect([status, box.git(["log", "--format=%s"], box.home)], stderr).toEqual([0, "Start"]);
  expect(["code.txt", ...Object.keys(USERS_FILES)].map(read)).toEqual(["broken\n", ...Object.values(USERS_FILES)]);
});

test("a stored undo can be taken back, and the run goes on", async () => {
  const { box, path, read } = restored("undone", { "docs.txt": "docs\n" });
  const agent = scriptAgent(box);
  const { status, stderr } = await box.wfe(["undo", path, "--redo"]);
  expect([status, read("docs.txt")], stderr).toEqual([0, "docs\npolished\n"]);
  expect(await outcomeOf(box, ["resume", path])).toMatchObject({ status: "completed", changed: ["docs.txt"] });
  expect(agent.steps()).toEqual(["review"]);
});

test("a stored run keeps its notes, answers, changed input, pause and open question", async () => {
  const box = sandbox();
  const [agent, path] = [scriptAgent(box), restoreRun(box, FORMAT_2, "asking")];
  const { steps, reason } = await box.json(["status", path]);
  expect([reason, steps.scope.result]).toEqual(["The run was paused by the user.", "the first part"]);
  expect(steps.build).toMatchObject({ question: "Which zone?", choices: ["UTC", "local"], attempts: 0 });
  await box.json(["answer", path, "build", "--question", String(steps.build.question_id), "Tokyo", "--json"]);
  expect(await outcomeOf(box, ["resume", path])).toMatchObject({ status: "completed" });
  expect(agent.callsOf("audit")[0].brief).toMatch(/the new task.*the first part.*Keep it.*旧接口也要保留.*Tokyo/s);
});

test("a stored run keeps its merged and held work, and the check that it referred to a person", async () => {
  const { box, path, read } = restored("deciding", { "docs.txt": "docs\n", "code.txt": "weakened\n" });
  expect((await box.json(["status", path])).steps.fix.approval).toContain("-fixed\n+weakened\n");
  await box.json(["approve", path, "fix", "--json"]);
  const { status, stderr } = await box.wfe(["merge", path, "spare"]);
  expect([status, read("spare.txt")], stderr).toEqual([0, "spare\n"]);
  expect(await box.json(["show", path, "--json"])).toMatchObject({
    status: "completed",
    changed: ["code.txt", "docs.txt", "spare.txt"],
    accepted: [{ step: "fix", about: "tests", files: ["code.txt"] }],
  });
});

test.each(["run file", "journal"])(
  "a stored %s keeps the rounds, a continued failure and the clean-up that is owed",
  async (kept) => {
    const box = sandbox();
    const path = restoreRun(box, FORMAT_2, "looping");
    const agent = scriptAgent(box, { build: [{ outcome: "completed", summary: "all done" }] });
    const { providers } = JSON.parse(box.read(join(box.home, "workflows/config.yaml")));
    box.settings({ provider: "scripted", providers: { ...providers, spare: providers.scripted } });
    box.write(kept === "journal" ? path : journalOf(path), "");
    expect((await box.json(["status", path])).steps).toMatchObject({
      lint: { status: "failed", exit_code: 3 },
      build: { status: "pending", round: 2 },
      down: { status: "pending" },
    });
    expect(await outcomeOf(box, ["resume", path])).toMatchObject({
      status: "completed",
      outputs: { built: "all done", lint: 3 },
    });
    expect(agent.callsOf("build")[0].brief).toMatch(/Round 3\..*one more task/s);
    expect(box.read(join(box.home, "service.log"))).toBe("down\n");
  },
);

test.each([
  ["an option in place of a tree", ({ checkpoints }) => Object.assign(checkpoints[0], { tree: "--output=x" })],
  ["a span past the last checkpoint", ({ spans }) => Object.assign(spans[0], { to: 99 })],
])("a run file with %s is called damaged", async (_, damage) => {
  const { box, path } = restored("committed");
  const file = JSON.parse(box.read(path));
  damage(file.state.trees[0]);
  box.write(path, JSON.stringify(file));
  box.write(journalOf(path), "");
  expect((await box.wfe(["diff", path])).stderr).toContain('"trees" in its "state" is damaged');
});
