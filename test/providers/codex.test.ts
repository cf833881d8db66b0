import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { codexTurn as turn, withCodex } from "../support/agent-clis.ts";
import { sandbox } from "../support/sandbox.ts";
import { oneCall } from "./one-call.ts";

const DONE = turn.report("completed", "done", null);

test("the report is asked for in the strict form, and its data is read from JSON text", async () => {
  const box = sandbox();
  const model = await withCodex(box, [turn.report("completed", "done", '{"left":["a"]}')]);
  const { end, result, log } = await oneCall(box, "codex", { model: "other-mock" });
  expect([end, result]).toEqual(["completed", { text: "done", data: { left: ["a"] } }]);
  expect(log).toMatch(/^completed: done\n$/m);
  const { model: name, text } = model.requests[0].body;
  expect([name, text.format.schema.required]).toEqual(["other-mock", Object.keys(text.format.schema.properties)]);
});

test("a full step can commit from a linked worktree", async () => {
  const box = sandbox();
  box.repository();
  const cwd = join(box.root, "tree");
  box.git(["worktree", "add", cwd]);
  await withCodex(box, [turn.shell("echo x > new && git add new && git commit -m Linked"), DONE]);
  await oneCall(box, "codex", { cwd });
  expect(box.git(["log", "-1", "--format=%s"], cwd)).toBe("Linked");
});

test("a reconnect before success is no failure", async () => {
  const box = sandbox();
  await withCodex(box, [{ status: 500, error: { message: "blip" } }, DONE], { retries: 1 });
  expect(await oneCall(box, "codex")).toMatchObject({ end: "completed", log: expect.stringContaining("Reconnecting") });
});

test.each([
  [401, { message: "bad key" }, "unavailable"],
  [429, { type: "insufficient_quota", code: "insufficient_quota", message: "" }, "unavailable"],
  [429, { type: "usage_not_included", message: "" }, "unavailable"],
  [400, { code: "billing_hard_limit_reached", message: "Billing hard limit has been reached" }, "unavailable"],
  [500, { message: "" }, "unavailable"],
  [503, { code: "server_is_overloaded", message: "" }, "unavailable"],
  [400, { message: "unexpected status 429" }, "crashed"],
])("HTTP %i %j is %s", async (status, error, end) => {
  const box = sandbox();
  await withCodex(box, [{ status, error }]);
  expect((await oneCall(box, "codex")).end).toBe(end);
});

test.each([600, 3 * 86_400])("a usage limit that resets in %i s comes with that time", async (seconds) => {
  const box = sandbox({ TZ: Intl.DateTimeFormat().resolvedOptions().timeZone });
  const resets_at = Math.floor(Date.now() / 1000) + seconds;
  await withCodex(box, [{ status: 429, error: { type: "usage_limit_reached", resets_at } }]);
  expect(await oneCall(box, "codex")).toMatchObject({
    end: "unavailable",
    resetAt: (Math.floor(resets_at / 60) + 1) * 60_000,
  });
});

test("a resumed conversation keeps its history and its access, in a new folder; one that is gone starts afresh", async () => {
  const box = sandbox();
  const model = await withCodex(box, [{ text: "Remember 4711." }, turn.shell("touch file"), DONE]);
  const { conversation } = (await oneCall(box, "codex")).noted;
  const cwd = dirname(box.write("../moved/README.md", ""));
  const resumed = await oneCall(box, "codex", { cwd, resume: { conversation, costUsd: 0 } });
  expect([resumed.end, resumed.noted.conversation, box.exists("../moved/file")]).toEqual([
    "completed",
    conversation,
    true,
  ]);
  expect(JSON.stringify(model.requests.at(-1).body)).toContain("Remember 4711.");

  const gone = { conversation: "00000000-0000-7000-8000-000000000000", costUsd: 0 };
  expect(await oneCall(box, "codex", { resume: gone })).toMatchObject({
    end: "completed",
    log: expect.stringContaining("starting a new one"),
  });
});
