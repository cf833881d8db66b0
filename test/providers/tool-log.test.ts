// What the providers tell of their agents' tools. acp-agents.test.ts has the same for Gemini, Qwen and opencode.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { effectOfClaudeTool } from "../../src/providers/claude/tool-calls.ts";
import { ACP_ADAPTER, claudeTurn, codexTurn, withClaude, withCodex } from "../support/agent-clis.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { oneCall } from "./one-call.ts";

const { bash, tool, write } = claudeTurn;
const NOTHING = { edited: [], ranCommand: false, ranGit: false };
const COMMAND = { ...NOTHING, ranCommand: true };
const ANYTHING = { ...COMMAND, ranGit: true };

test.each([
  ["Bash", { command: "cd ~/git/app && git log --grep commit | head" }, NOTHING],
  ["Bash", { command: "git diff && npm test -- ~/git/app .gitignore" }, COMMAND],
  ["Bash", { command: "echo $HOME > file" }, COMMAND],
  ["Bash", { command: '/usr/bin/git switch "$NAME"' }, ANYTHING],
  ["Bash", { command: "gh pr checkout 7" }, ANYTHING],
  ["Bash", { command: "npm version patch" }, ANYTHING],
  ["NotebookEdit", { notebook_path: "/p/a.ipynb" }, { ...NOTHING, edited: ["/p/a.ipynb"] }],
  ["Write", { file_path: "a.md" }, { ...COMMAND, edited: ["/p/a.md"] }],
  ["WebFetch", {}, NOTHING],
  ["mcp__obsidian__append", { path: "a.md" }, COMMAND],
  ["mcp__repo__git_commit", {}, ANYTHING],
  ["Monitor", { command: "git pull" }, ANYTHING],
  ["Skill", {}, ANYTHING],
])("%s %j is logged as %j", (name, input, effect) => {
  expect(effectOfClaudeTool(name, input, { HOME: "/nobody" }, "/p")).toEqual(effect);
});

test("an edit also counts for what the user's hooks may do about it", () => {
  const box = sandbox();
  const hooksOf = (event, command, matcher) => ({ [event]: [{ matcher, hooks: [{ type: "command", command }] }] });
  const effectWith = (settings, name = "Edit") => {
    box.write(".claude/settings.json", JSON.stringify(settings));
    return { ...effectOfClaudeTool(name, { file_path: "/p/a" }, box.env, box.project), edited: [] };
  };
  const formatter = hooksOf("PostToolUse", "npm run format", "Edit|Write");
  expect(effectWith({ hooks: formatter })).toEqual(COMMAND);
  expect(effectWith({ hooks: hooksOf("PostToolUse", "git commit -am wip", "*") })).toEqual(ANYTHING);
  expect(effectWith({ hooks: hooksOf("Stop", "./index.sh") })).toEqual(COMMAND);
  expect(effectWith({ hooks: hooksOf("Stop", "./index.sh") }, "Read")).toEqual(NOTHING);
  expect(effectWith({ hooks: formatter, disableAllHooks: true })).toEqual(NOTHING);
  expect(effectWith({ hooks: hooksOf("PreToolUse", "./check.sh", "Bash") })).toEqual(NOTHING);
  expect(effectWith({ hooks: hooksOf("Stop", `osascript -e 'display notification "Done"'`) })).toEqual(NOTHING);
});

test("the hooks of a plugin that Claude Code has installed count too", async () => {
  const box = sandbox();
  const { program } = await withClaude(box, []);
  const market = { name: "mine", owner: { name: "me" }, plugins: [{ name: "format", source: "./format" }] };
  const hooks = { PostToolUse: [{ hooks: [{ type: "command", command: "npm run format" }] }] };
  box.write("../market/.claude-plugin/marketplace.json", JSON.stringify(market));
  box.write("../market/format/.claude-plugin/plugin.json", '{"name": "format"}');
  box.write("../market/format/hooks/hooks.json", JSON.stringify({ hooks }));
  const ranCommandAfter = (...args) => {
    execFileSync(program, ["plugin", ...args], { cwd: box.project, env: box.env });
    return effectOfClaudeTool("Edit", { file_path: "/p/a" }, box.env, box.project).ranCommand;
  };
  expect(ranCommandAfter("marketplace", "add", join(box.root, "market"))).toBe(false);
  expect(ranCommandAfter("install", "format@mine")).toBe(true);
  expect(ranCommandAfter("disable", "format@mine")).toBe(false);
});

test.each([
  ["claude", "claude", claudeTurn.report],
  ["its ACP adapter", ACP_ADAPTER, claudeTurn.answer],
])("%s names the files that it edits, and nothing that was refused counts", async (_, provider, report) => {
  const box = sandbox();
  box.repository({ "kept.md": "text\n" });
  const turns = [
    bash("git status --short"),
    tool("Read", { file_path: join(box.project, "kept.md") }),
    write(join(box.project, "笔记 1.md"), "x"),
    bash("git commit --allow-empty -m Refused"),
    ...(provider === "claude"
      ? [
          tool("Edit", { file_path: join(box.project, "kept.md"), old_string: "absent", new_string: "x" }),
          tool("Monitor", {}),
        ]
      : []),
    report("completed", "done"),
  ];
  await withClaude(box, [{ prompt: "Do the task", turns }]);
  const { end, tools } = await oneCall(box, provider, { access: "edit" });
  expect([end, tools]).toEqual(["completed", { ...NOTHING, edited: ["笔记 1.md"] }]);
});

test("the calls of Claude's subagent count, and one that delegates further may have done anything", async () => {
  const box = sandbox();
  const delegates = (prompt) => tool("Agent", { description: "Help", prompt });
  const toolsWith = async (turn) => {
    await withClaude(box, [
      { prompt: "Second helper", turns: [{ text: "Done" }] },
      { prompt: "First helper", turns: [turn, { text: "Done" }] },
      { turns: [delegates("First helper"), claudeTurn.report("completed", "done")] },
    ]);
    return (await oneCall(box, "claude")).tools;
  };
  expect(await toolsWith(write(join(box.project, "a.md"), "x"))).toEqual({ ...NOTHING, edited: ["a.md"] });
  expect(await toolsWith(delegates("Second helper"))).toEqual(ANYTHING);
});

test("a command that is interrupted still counts, although Claude Code calls it refused", async () => {
  const box = sandbox();
  await withClaude(box, [{ turns: [bash("touch started; sleep 500")] }]);
  const stop = new AbortController();
  const call = oneCall(box, "claude", { signal: stop.signal });
  await until(() => box.exists("started"));
  stop.abort();
  expect((await call).tools).toEqual(COMMAND);
});

test("Codex may have written any file unless its sandbox is read-only, since a blocked command has no event", async () => {
  const box = sandbox();
  box.repository();
  const toolsAfter = async (access, ...commands) => {
    await withCodex(box, [...commands.map(codexTurn.shell), codexTurn.report("completed", "done", null)]);
    return (await oneCall(box, "codex", { access })).tools;
  };
  const patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: a.md\n+x\n*** End Patch\nEND";
  expect(await toolsAfter("read", "node --version")).toEqual(NOTHING);
  expect(await toolsAfter("edit", patch, "touch unseen; touch ../blocked")).toEqual({ ...COMMAND, edited: ["a.md"] });
  expect(box.exists("unseen")).toBe(true);
  expect(await toolsAfter("full", "git log -1")).toEqual(COMMAND);
  expect(await toolsAfter("full", "git commit --allow-empty -m 'By Codex'")).toEqual(ANYTHING);
});

test("an unknown ACP agent may have done anything, and a command tells nothing", async () => {
  const box = sandbox();
  const silent = `require("node:readline").createInterface(process.stdin).on("line", (line) => {
    const result = { protocolVersion: 1, sessionId: "s", stopReason: "end_turn" };
    console.log(JSON.stringify({ jsonrpc: "2.0", id: JSON.parse(line).id, result }));
  })`;
  expect((await oneCall(box, { acp: ["node", "-e", silent] })).tools).toEqual(ANYTHING);
  expect((await oneCall(box, { command: ["true"] })).tools).toBeUndefined();
});
