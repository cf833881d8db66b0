import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { claudeTurn, toolResultsOf, withClaude } from "../support/agent-clis.ts";
import { sandbox, WFE } from "../support/sandbox.ts";

test("headless Claude Code gets long briefs whole or by path, and its unseen form decides nothing", async () => {
  const box = sandbox();
  const steps = [
    { id: "huge", prompt_template: "长".repeat(45_000) },
    { id: "long", prompt_template: "文".repeat(7500) },
    { id: "ok", depends_on: ["huge", "long"], approval: "Ship?" },
  ];
  box.template("t", JSON.stringify({ steps }));
  const answersIn = (body) => toolResultsOf({ body }).map((text) => JSON.parse(text.split("\n")[0]));
  const tool = (name, input) => (body) => claudeTurn.tool(`mcp__wfe__${name}`, input(answersIn(body)[0]));
  const report = (index) =>
    tool("report", (view) => ({ ticket: view.dispatch[index].ticket, outcome: "completed", summary: "ok" }));
  const turns = [
    tool("start", () => ({ template: "t" })),
    report(0),
    report(1),
    tool("approve", (view) => ({ run: view.run_path, step: "ok", approved: true })),
    { text: "Done" },
  ];
  const { program, requests } = await withClaude(box, [{ prompt: "run the template", turns }]);
  const servers = JSON.stringify({ mcpServers: { wfe: { command: process.execPath, args: [WFE, "mcp"] } } });
  const flags = ["--mcp-config", servers, "--strict-mcp-config", "--tools", "Read", "--allowedTools", "mcp__wfe"];
  const claude = promisify(execFile)(program, ["-p", "--permission-mode", "default", ...flags], {
    cwd: box.project,
    env: box.env,
  });
  claude.child.stdin.end("run the template");
  await claude;

  const [started, , asked, approved] = answersIn(requests.findLast(({ body }) => body?.messages).body);
  const [huge, long] = started.dispatch;
  expect(huge.brief).toContain(huge.brief_path);
  expect(long.brief).toBe(box.read(long.brief_path));
  expect(asked).toMatchObject({ status: "paused", approvals: [{ id: "ok" }] });
  expect(approved.status).toBe("completed");
});
