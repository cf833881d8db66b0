import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { promptOf, toolResultsOf, claudeTurn as turn, withClaude } from "../support/agent-clis.ts";
import { quietPort } from "../support/port.mjs";
import { isAlive, sandbox } from "../support/sandbox.ts";
import { oneCall } from "./one-call.ts";

const DONE = turn.report("completed", "done");
const userSettings = (box, settings) =>
  box.write(join(box.userHome, ".claude/settings.json"), JSON.stringify(settings));

test("a read step cannot write though the user's settings allow it, and the rest of those settings hold", async () => {
  const box = sandbox();
  box.repository({ "CLAUDE.md": "House rule 7.\n", ".env": "PRIVATE\n" });
  const runFolder = join(box.root, "运行 (1) [a], b");
  const turns = [
    turn.bash("git log --format=%s | head -1"),
    turn.tool("Read", { file_path: box.write(join(runFolder, "result.txt"), "an earlier result") }),
    turn.bash("cat .env"),
    turn.bash("echo x > by-shell"),
    turn.write(join(box.project, "by-tool"), "x"),
    turn.report("failed", "I was blocked."),
  ];
  const model = await withClaude(box, [{ turns }]);
  userSettings(box, {
    permissions: { allow: ["Bash", "Write"], deny: ["Read(./.env)"], defaultMode: "acceptEdits" },
    env: { ANTHROPIC_API_KEY: box.env.ANTHROPIC_API_KEY },
  });
  delete box.env.ANTHROPIC_API_KEY;

  const { end, result: report, log } = await oneCall(box, "claude", { access: "read", runFolder });
  expect(end).toBe("failed");

  expect(box.git(["status", "--porcelain"])).toBe("");
  const [history, result, forbidden] = toolResultsOf(model.requests.at(-1));
  expect([history, result]).toEqual(["Start", expect.stringContaining("an earlier result")]);
  expect(forbidden).not.toContain("PRIVATE");
  expect(JSON.stringify(model.requests[0].body)).toContain("House rule 7.");
  expect(report.text).toMatch(/Write \S+by-tool \(give the step `access: edit`\)/);
  expect(report.text).toContain('`allow: ["echo x > by-shell"]` or `access: full`');
  expect(report.text).toContain("$ cat .env (the step permits it, but the agent's own settings");
  expect(log).toMatch(/^\$ git log --format=%s \| head -1\nRead .*\nfailed: I was blocked\.\n$/s);
});

test("where the user has turned hooks off, a read step runs no command at all", async () => {
  const box = sandbox();
  await withClaude(box, [{ turns: [turn.bash("touch file"), DONE] }]);
  userSettings(box, { disableAllHooks: true, permissions: { allow: ["Bash"] } });
  expect((await oneCall(box, "claude", { access: "read" })).end).toBe("completed");
  expect(box.exists("file")).toBe(false);
});

test("an edit step writes in its folders and runs what it is allowed, and no more", async () => {
  const box = sandbox();
  const files = ["here", "../notes/new", "../elsewhere", "../run/journal"];
  const writes = files.map((file) => turn.write(join(box.project, file), "x"));
  const turns = [...writes, turn.bash("touch built-1"), turn.bash("touch built-2 && touch other"), DONE];
  const model = await withClaude(box, [{ turns }]);
  await oneCall(box, "claude", { access: "edit", dirs: ["../notes"], allow: ["touch built-*", "WebSearch"] });
  expect([...files, "built-1", "built-2", "other"].filter(box.exists)).toEqual(["here", "../notes/new", "built-1"]);
  const tools = model.requests[0].body.tools.map(({ name }) => name);
  expect(tools.filter((name) => name.startsWith("Web"))).toEqual(["WebSearch"]);
});

test("the brief arrives as it is: no file is inlined, no command run, no length refused", async () => {
  const box = sandbox();
  const model = await withClaude(box, [{ turns: [DONE] }]);
  const brief = `/clear @${box.write("private.txt", "PRIVATE")} $(x) \`y\`\n${"a long persona ".repeat(15_000)}end`;
  expect((await oneCall(box, "claude", { brief })).end).toBe("completed");
  expect(promptOf(model.requests[0]).includes(brief)).toBe(true);
  expect(JSON.stringify(model.requests[0].body).includes("PRIVATE")).toBe(false);
});

test("data that misses the step's schema is sent back within the conversation", async () => {
  const box = sandbox();
  await withClaude(box, [{ turns: ["huge", "low"].map((risk) => turn.report("completed", "", { risk })) }]);
  const outputSchema = {
    $schema: "https://json-schema.org/draft/2020-12/schema",
    type: "object",
    properties: { risk: { $ref: "#/$defs/level" } },
    $defs: { level: { enum: ["low", "high"] } },
  };
  expect((await oneCall(box, "claude", { outputSchema })).result.data).toEqual({ risk: "low" });
});

test("a schema that Claude Code does not understand does not stop the step", async () => {
  const box = sandbox();
  await withClaude(box, [{ turns: [turn.report("completed", "", [1])] }]);
  const outputSchema = { type: "array", prefixItems: [{ type: "number" }] };
  expect((await oneCall(box, "claude", { outputSchema })).result.data).toEqual([1]);
});

test.each([
  [402, "billing_error", "No credit", "unavailable"],
  [400, "invalid_request_error", "Your credit balance is too low to access the Anthropic API.", "unavailable"],
  [400, "invalid_request_error", "You're out of extra usage. Add more and keep going.", "unavailable"],
  [400, "Arrearage", "Access denied, please make sure your account is in good standing.", "unavailable"],
  [529, "overloaded_error", "Overloaded", "unavailable"],
  [400, "invalid_request_error", "prompt is too long: 1000001 tokens > 1000000 maximum", "crashed"],
  [400, "invalid_request_error", "not a rate limit, nor HTTP 429", "crashed"],
  [404, "not_found_error", "model: none", "crashed"],
])("HTTP %i %s (%s) is %s", async (status, type, message, end) => {
  const box = sandbox();
  await withClaude(box, [{ turns: [{ status, error: { type, message } }] }]);
  expect((await oneCall(box, "claude")).end).toBe(end);
});

test("a server that is down is unavailable", async () => {
  const box = sandbox();
  await (await withClaude(box, [], { port: await quietPort() })).close();
  expect((await oneCall(box, "claude")).end).toBe("unavailable");
});

test("a refused login is not retried for minutes, and says how to log in", async () => {
  const box = sandbox();
  const model = await withClaude(box, [
    { turns: [{ status: 401, error: { type: "authentication_error", message: "no" } }] },
  ]);
  box.env.CLAUDE_CODE_MAX_RETRIES = "10";
  expect(await oneCall(box, "claude")).toMatchObject({
    end: "unavailable",
    result: { text: expect.stringContaining("claude auth login") },
  });
  expect(model.requests.length).toBeLessThan(10);
});

test("a subscription's limit comes with the time at which it resets", async () => {
  const box = sandbox();
  const reset = Math.floor(Date.now() / 1000) + 7200;
  const headers = {
    "anthropic-ratelimit-unified-status": "rejected",
    "anthropic-ratelimit-unified-reset": String(reset),
    "anthropic-ratelimit-unified-representative-claim": "five_hour",
  };
  await withClaude(box, [{ turns: [{ status: 429, error: { type: "rate_limit_error", message: "limit" }, headers }] }]);
  box.env.CLAUDE_CODE_OAUTH_TOKEN = box.env.ANTHROPIC_API_KEY;
  delete box.env.ANTHROPIC_API_KEY;
  expect(await oneCall(box, "claude")).toMatchObject({ end: "unavailable", resetAt: reset * 1000 });
});

test("a resumed conversation keeps its history and its limits, and is charged only for what is new", async () => {
  const box = sandbox();
  const rules = [{ turns: [{ text: "Remember 4711.", ...DONE }] }];
  const model = await withClaude(box, rules);
  const first = await oneCall(box, "claude", { access: "read" });
  rules.unshift({ prompt: "was interrupted", turns: [turn.write(join(box.project, "file"), "x"), DONE] });
  const resume = { conversation: first.noted.conversation, costUsd: first.costUsd };
  const second = await oneCall(box, "claude", { access: "read", resume });
  expect(JSON.stringify(model.requests.at(-1).body)).toContain("Remember 4711.");
  expect([second.noted.conversation, box.exists("file")]).toEqual([resume.conversation, false]);
  expect(second.costUsd / first.costUsd).toBeCloseTo(2);
});

test("a conversation that is gone is started afresh", async () => {
  const box = sandbox();
  await withClaude(box, [{ turns: [DONE] }]);
  const resume = { conversation: "00000000-0000-4000-8000-000000000000", costUsd: 1 };
  const { end, noted, log } = await oneCall(box, "claude", { resume });
  expect([end, log]).toEqual(["completed", expect.stringContaining("starting a new one")]);
  expect(noted.conversation).not.toBe(resume.conversation);
});

test("an agent that stays alive after its result is ended, and the result counts", async () => {
  const box = sandbox();
  const { program } = await withClaude(box, [{ turns: [DONE] }]);
  chmodSync(box.write("wrapper/claude", `#!/bin/sh\n'${program}' "$@"\nexec sleep 600\n`), 0o755);
  box.env.PATH = `${box.project}/wrapper:${box.env.PATH}`;
  const { end, noted } = await oneCall(box, "claude");
  expect([end, isAlive(noted.process.pid)]).toEqual(["completed", false]);
});

test.each([
  ["claude", "@anthropic-ai/claude-code"],
  ["codex", "@openai/codex"],
])("without %s, the error names it and says how to get it", async (name, npmPackage) => {
  const box = sandbox();
  box.env.PATH = box.project;
  vi.stubEnv("PATH", box.project);
  onTestFinished(vi.unstubAllEnvs);
  expect(await oneCall(box, name)).toMatchObject({
    end: "crashed",
    result: {
      text: expect.stringMatching(`"${name}" was not found.*npm install -g ${npmPackage}.*log in.*--provider`),
    },
  });
});
