// What the hooks tell of a subagent's tools.
import { join } from "node:path";
import { expect, test } from "vitest";
import { readToolUse } from "../../src/changes/tool-log.ts";
import { claudeTurn } from "../support/agent-clis.ts";
import { installed } from "./conversation.ts";
import { hooked } from "./hooked.ts";
import { mainConversation, report, THE_END } from "./scripted-model.ts";

const { bash, tool, write } = claudeTurn;
const NOTHING = { edited: [], ranCommand: false, ranGit: false };

const toolsOf = (box, run, prompt) => readToolUse(run, Number(/@(\d+)/.exec(prompt)[1]), box.project);

const MCP_SERVER = `require("node:readline").createInterface(process.stdin).on("line", (line) => {
  const { id, params } = JSON.parse(line);
  const tools = [{ name: "append", inputSchema: { type: "object" } }];
  const about = { protocolVersion: params?.protocolVersion, serverInfo: { name: "notes", version: "1" } };
  const result = { ...about, capabilities: { tools: {} }, tools, content: [{ type: "text", text: "Appended" }] };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, result }));
})`;

test("the real Claude Code's subagents are watched at every access, MCP tools included, and refused calls do not count", async () => {
  const stage = await installed();
  const { box } = stage;
  const done = report("completed", "Done");
  box.write(".claude/settings.json", JSON.stringify({ permissions: { deny: ["Bash(git push *)"] } }));
  box.template(
    "flow",
    `steps:
      - { id: look, access: read, prompt_template: Look }
      - { id: append, access: edit, prompt_template: Append }
      - { id: fix, prompt_template: Fix }`,
  );
  Object.assign(stage.steps, {
    look: () => [bash("touch refused"), done],
    append: () => [tool("mcp__notes__append", {}), done],
    fix: () => [bash("git log -1"), write(join(box.project, "new.js"), "x"), bash("git push nowhere"), done],
  });
  stage.main = mainConversation(() => [bash("wfe session start flow")]);
  const servers = JSON.stringify({ mcpServers: { notes: { command: "node", args: ["-e", MCP_SERVER] } } });

  const { output } = await stage.ask("run flow", `--mcp-config=${servers}`, "--allowedTools=mcp__notes").done;

  expect(output).toContain(`${THE_END}: completed`);
  const { run_path } = await box.json(["show", "flow", "--json"]);
  expect(stage.mainCalls("Agent").map(({ prompt }) => toolsOf(box, run_path, prompt))).toEqual([
    NOTHING,
    { ...NOTHING, ranCommand: true },
    { ...NOTHING, edited: ["new.js"] },
  ]);
});

test("hooks that match only some tools vouch for the reader alone, and a subagent that they never saw has no log", async () => {
  const { box, start, launch } = await hooked();
  const { run_path, dispatch } = await start(`steps:
    - { id: look, access: read, prompt_template: Look }
    - { id: fix, prompt_template: Fix }
    - { id: unseen, prompt_template: Fix }`);
  const [reader, fixer, unseen] = [await launch(dispatch[0]), await launch(dispatch[1]), await launch(dispatch[2])];
  await reader.uses("Bash", { command: "git diff" });
  await fixer.uses("Write", { file_path: join(box.project, "new.js") });
  await unseen.notifies("completed", '<result>{"outcome": "completed", "summary": "Done"}</result>');

  expect(dispatch.map(({ prompt }) => toolsOf(box, run_path, prompt))).toEqual([
    NOTHING,
    { edited: ["new.js"], ranCommand: true, ranGit: true },
    undefined,
  ]);
});
