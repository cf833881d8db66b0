import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { isAlive, sandbox, until, WFE } from "../support/sandbox.ts";

async function connect(box) {
  const client = new Client({ name: "test", version: "1" });
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [WFE, "mcp"],
    env: box.env,
    cwd: box.root,
  });
  await client.connect(transport);
  onTestFinished(() => client.close());
  const raw = (name, args) => client.callTool({ name, arguments: args });
  async function call(name, args = {}) {
    const { isError, content, structuredContent } = await raw(name, args);
    expect(isError, content[0].text).toBeFalsy();
    expect(JSON.parse(content[0].text)).toEqual(structuredContent);
    return structuredContent;
  }
  return { client, pid: transport.pid, raw, call };
}

test("an MCP client drives fix-chain to a commit, through a rejected audit", async () => {
  const box = sandbox();
  box.repository({ "sum.js": "broken\n" });
  const { raw, call } = await connect(box);
  expect((await call("list")).templates.find(({ name }) => name === "fix-chain").inputs[0]).toMatchObject({
    name: "task",
    required: true,
  });

  let view = await call("start", {
    template: "fix-chain",
    inputs: { task: "mend sum", test: "grep -q fixed sum.js" },
    cwd: box.project,
  });
  const report = async (step, outcome, summary) => {
    const [{ id, ticket }] = view.dispatch;
    expect(id).toBe(step);
    view = await call("report", { ticket, outcome, summary });
    return ticket;
  };
  box.write("sum.js", "half fixed\n");
  const spent = await report("fix", "completed", "Changed sum");
  expect(view.dispatch[0].brief).toContain("+half fixed");
  await report("audit", "rejected", "Only half of it");
  expect(view.dispatch[0].brief).toContain("Only half of it");
  expect(await raw("report", { ticket: spent, outcome: "failed", summary: "" })).toMatchObject({ isError: true });
  box.write("sum.js", "fixed\n");
  await report("fix", "completed", "All of it");
  await report("audit", "completed", "Passes");
  await report("docs", "completed", "Nothing to document");
  box.git(["commit", "-m", "Mend sum", "sum.js"]);
  await report("commit", "completed", "Committed");

  expect(view).toMatchObject({ status: "completed", progress: { completed: 4, total: 4 }, dispatch: [] });
  expect((await call("status", { run: view.run_path })).steps.fix.result).toBe("All of it");
});

test("a run outlives its client: the next one lists it, resumes it and passes on an approval", async () => {
  const box = sandbox();
  box.template("t", "steps: [{ id: a, prompt_template: x }, { id: ok, depends_on: a, approval: Ship? }]");
  const first = await connect(box);
  const { run_path: run } = await first.call("start", { template: "t" });
  await first.client.close();
  await until(() => !isAlive(first.pid));

  const { call, raw } = await connect(box);
  expect((await call("list")).runs).toMatchObject([{ path: run, active: false }]);
  const [{ ticket, brief }] = (await call("resume", { run })).dispatch;
  expect(brief).toContain("was interrupted");
  expect(await call("report", { ticket, outcome: "completed", summary: "ok" })).toMatchObject({
    status: "paused",
    approvals: [{ id: "ok", question: "Ship?" }],
  });
  expect((await call("next", { run })).status).toBe("paused");
  expect(await raw("approve", { run, step: "ok", approve: false })).toMatchObject({ isError: true });
  expect((await call("approve", { run, step: "ok", approved: true, comment: "Yes" })).status).toBe("completed");
  expect((await raw("start", { template: "no-such" })).content[0].text).toContain("no-such");
});
