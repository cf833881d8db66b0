import { join } from "node:path";
import { expect, test } from "vitest";
import { ACP_ADAPTER, toolResultsOf, claudeTurn as turn, withClaude } from "../support/agent-clis.ts";
import { sandbox } from "../support/sandbox.ts";
import { oneCall } from "./one-call.ts";

const DONE = turn.answer("completed", "done");

test("an edit step's requests are answered by its access, on its model, with nothing inlined", async () => {
  const box = sandbox();
  const runFile = box.write("../run/result.txt", "an earlier result");
  const turns = [
    turn.tool("Read", { file_path: runFile }),
    turn.write(join(box.project, "edited"), "x"),
    turn.write(join(box.root, "outside"), "x"),
    turn.bash("touch allowed"),
    turn.bash("touch other"),
    { text: "May I run it?" },
  ];
  const model = await withClaude(box, [{ prompt: "Look at", turns }]);
  const brief = `Look at @${box.write("private.txt", "PRIVATE")}`;
  const { error, log } = await oneCall(box, ACP_ADAPTER, {
    access: "edit",
    allow: ["touch allowed"],
    model: "haiku",
    brief,
  });
  expect(["edited", "../outside", "allowed", "other"].filter(box.exists)).toEqual(["edited", "allowed"]);
  expect(error).toMatch(/May I run it\?\nDenied: Edit \S+outside .*`dirs: .*\nDenied: \$ touch other .*`access: full`/);
  expect(log).toMatch(/^Write edited\n.*^\$ touch allowed\n\$ touch other\n {2}! /ms);
  const last = model.requests.findLast((request) => request.rule === 0 && request.step === 5);
  expect([last.body.model, toolResultsOf(last)[0]]).toEqual([
    expect.stringContaining("haiku"),
    expect.stringContaining("an earlier result"),
  ]);
  expect(JSON.stringify(last.body).includes("PRIVATE")).toBe(false);
});

test("a resumed conversation is loaded, and its replayed report is not taken for a new one", async () => {
  const box = sandbox();
  const model = await withClaude(box, [{ prompt: "was interrupted", turns: [{ text: "Hm." }] }, { turns: [DONE] }]);
  const first = await oneCall(box, ACP_ADAPTER);
  const resume = { conversation: first.noted.conversation, costUsd: first.costUsd };
  const second = await oneCall(box, ACP_ADAPTER, { resume });
  expect([second.end, second.log, second.noted.conversation]).toEqual(["crashed", "Hm.\n", resume.conversation]);
  expect(JSON.stringify(model.requests.findLast(({ rule }) => rule === 0).body)).toContain("That is all.");
  expect(second.costUsd).toBeCloseTo(first.costUsd, 5);
});

test("a conversation that is gone is started afresh", async () => {
  const box = sandbox();
  await withClaude(box, [{ turns: [DONE] }]);
  const resume = { conversation: "00000000-0000-4000-8000-000000000000", costUsd: 0 };
  expect(await oneCall(box, ACP_ADAPTER, { resume })).toMatchObject({
    end: "reported",
    log: expect.stringContaining("starting a new one"),
  });
});

test.each([
  [["no-such-agent"], /was not found/],
  [["sh", "-c", "echo Usage: agent; echo unknown flag >&2; exit 2"], /status 2: unknown flag/],
  [["sh", "-c", `read line; echo '{"jsonrpc":"2.0","id":0,"result":null}'; cat >/dev/null`], /broke the protocol/],
])("a program that speaks no ACP is a crash with its cause (%#)", async (acp, why) => {
  expect(await oneCall(sandbox(), { acp })).toMatchObject({ end: "crashed", error: expect.stringMatching(why) });
});
