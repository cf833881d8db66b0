import { join } from "node:path";
import { expect, test } from "vitest";
import { costOfCall } from "../../src/providers/acp/call-cost.ts";
import { profileOf } from "../../src/providers/acp/known-agents.ts";
import { tokensOf } from "../../src/providers/acp/turn-event-handler.ts";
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
  const { end, result, log } = await oneCall(box, ACP_ADAPTER, {
    access: "edit",
    allow: ["touch allowed"],
    model: "haiku",
    brief,
  });
  expect(["edited", "../outside", "allowed", "other"].filter(box.exists)).toEqual(["edited", "allowed"]);
  expect(end).toBe("crashed");
  expect(result.text).toMatch(
    /May I run it\?\nDenied: Edit \S+outside .*`dirs: .*\nDenied: \$ touch other .*`access: full`/,
  );
  expect(log).toMatch(/^Edit \S+edited\n.*^\$ touch allowed\n\$ touch other\n {2}! /ms);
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
  expect([first.tokens.input > 0, second.tokens]).toEqual([true, first.tokens]);
});

test.each([
  ["goes on", 5],
  ["starts again from 0", 3],
])("a loaded session whose total %s is charged only for what is new", (_, totalUsd) => {
  const tokens = (requests) => ({ input: 1000 * requests, output: 100 * requests, cache_read: 0, cache_write: 0 });
  expect(costOfCall(totalUsd, { costUsd: 2, tokens: tokens(2) }, tokens(3))).toBe(3);
});

test("another vendor's model behind Claude's adapter has tokens and no cost", async () => {
  const box = sandbox({ ANTHROPIC_MODEL: "deepseek-chat" });
  await withClaude(box, [{ turns: [DONE] }]);
  const { end, costUsd, tokens, noted } = await oneCall(box, ACP_ADAPTER);
  expect([end, noted.model, costUsd, tokens.output > 0]).toEqual(["completed", "deepseek-chat", undefined, true]);
});

test.each([
  ["beside the input", { inputTokens: 60, outputTokens: 15, totalTokens: 115 }],
  [
    "beside the input, and thoughts beside the output",
    { inputTokens: 60, outputTokens: 10, thoughtTokens: 5, totalTokens: 115 },
  ],
  [
    "in the input, and thoughts in the output",
    { inputTokens: 100, outputTokens: 15, thoughtTokens: 5, totalTokens: 115 },
  ],
  [
    "in the input, and thoughts beside the output",
    { inputTokens: 100, outputTokens: 10, thoughtTokens: 5, totalTokens: 115 },
  ],
])("no token counts twice with the cache %s", (_, usage) => {
  expect(tokensOf({ ...usage, cachedReadTokens: 40 })).toEqual({
    input: 60,
    output: 15,
    cache_read: 40,
    cache_write: 0,
  });
});

test.each([
  ["/opt/bin/gemini -m pro --acp", "gemini"],
  ["npx -y @qwen-code/qwen-code@latest --acp", "qwen"],
  ["bunx opencode-ai acp", "opencode"],
  ["my-agent --model gemini", undefined],
])("`%s` is known as %s", (command, name) => {
  expect(profileOf(command.split(" ")).program?.name).toBe(name);
});

test("a conversation that is gone is started afresh", async () => {
  const box = sandbox();
  await withClaude(box, [{ turns: [DONE] }]);
  const resume = { conversation: "00000000-0000-4000-8000-000000000000", costUsd: 0 };
  expect(await oneCall(box, ACP_ADAPTER, { resume })).toMatchObject({
    end: "completed",
    log: expect.stringContaining("starting a new one"),
  });
});

test.each([
  [["no-such-agent"], /was not found/],
  [["/nowhere/qwen", "--acp"], /was not found.*@qwen-code\/qwen-code/s],
  [["sh", "-c", "echo Usage: agent; echo unknown flag >&2; exit 2"], /status 2: unknown flag/],
  [["sh", "-c", `read line; echo '{"jsonrpc":"2.0","id":0,"result":null}'; cat >/dev/null`], /broke the protocol/],
])("a program that speaks no ACP is a crash with its cause (%#)", async (acp, why) => {
  expect(await oneCall(sandbox(), { acp })).toMatchObject({
    end: "crashed",
    result: { text: expect.stringMatching(why) },
  });
});
