import { describe, expect, test } from "vitest";
import { isAlive, sandbox, until } from "../support/sandbox.ts";
import { connect } from "./connect.ts";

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

const TWO_AGENTS = "steps: [{ id: a, prompt_template: x }, { id: b, depends_on: a, prompt_template: y }]";
const GATED = `steps:
  - { id: a, prompt_template: x }
  - { id: build, depends_on: a, run: "until [ -e ../go ]; do sleep 0.05; done" }
  - { id: b, depends_on: build, prompt_template: y }
`;
const done = ({ ticket }, data?) => ({ ticket, outcome: "completed", summary: "ok", data });

async function started(template, options?) {
  const box = sandbox();
  box.template("t", template);
  const mcp = await connect(box, options);
  const view = await mcp.call("start", { template: "t", cwd: box.project });
  return { ...mcp, box, view, run: view.run_path };
}

test.each(["cancels", "times out"])("a client that %s while a command runs still gets the next step", async (how) => {
  const { box, client, call, view, run } = await started(GATED);
  const stop = new AbortController();
  const options = how === "cancels" ? { signal: stop.signal, onprogress: () => stop.abort() } : { timeout: 300 };
  await expect(
    client.callTool({ name: "report", arguments: done(view.dispatch[0]) }, undefined, options),
  ).rejects.toThrow();
  const waiting = call("next", { run });
  box.write("../go", "");
  const { dispatch, running } = await waiting;
  expect([dispatch.map(({ id }) => id), running]).toEqual([["b"], []]);
  expect((await call("report", done(dispatch[0]))).status).toBe("completed");
  expect((await call("status", { run })).steps.b.attempts).toBe(1);
});

test("a cancellation that crosses the answer has its dispatch offered again, once", async () => {
  const { client, transport, call, view, run } = await started(TWO_AGENTS);
  const [stop, { onmessage }] = [new AbortController(), transport];
  let lost = [];
  transport.onmessage = (message) => {
    transport.onmessage = onmessage;
    lost = message.result.structuredContent.dispatch;
    stop.abort();
  };
  const report = { name: "report", arguments: done(view.dispatch[0]) };
  await expect(client.callTool(report, undefined, { signal: stop.signal })).rejects.toThrow();
  expect(lost).toMatchObject([{ id: "b" }]);
  expect(await call("next", { run })).toMatchObject({ dispatch: lost, running: [] });
  expect(await call("next", { run })).toMatchObject({ dispatch: [], running: ["b"] });
  expect((await call("report", done(lost[0]))).status).toBe("completed");
  expect((await call("status", { run })).steps.b.attempts).toBe(1);
});

test("a waiting call tells what it waits for, and cancel ends that command", async () => {
  const { box, client, call, raw, view, run } = await started(GATED.replace("until", () => "echo $$ > ../pid; until"));
  const notes = [];
  const onprogress = (note) => notes.push(note);
  const waiting = client.callTool({ name: "report", arguments: done(view.dispatch[0]) }, undefined, { onprogress });
  await until(
    () => notes.length > 1 && notes.at(-1).message === "t 1/3 build" && box.exists("../pid") && box.read("../pid"),
  );
  expect(notes[1].progress).toBeGreaterThan(notes[0].progress);
  const pid = Number(box.read("../pid"));
  expect(isAlive(pid)).toBe(true);
  expect(await call("cancel", { run })).toMatchObject({ run_path: run, status: "failed" });
  expect(isAlive(pid)).toBe(false);
  expect((await waiting).structuredContent).toMatchObject({ status: "failed", dispatch: [] });
  expect((await call("cancel", { run })).status).toBe("failed");
  expect(await raw("cancel", { run: "no-such" })).toMatchObject({ isError: true });

  const { tools } = await client.listTools();
  const named = (hint) => tools.filter(({ annotations }) => annotations[hint]).map(({ name }) => name);
  expect(named("readOnlyHint")).toEqual(["list", "status", "stats", "summary", "diff"]);
  expect(named("destructiveHint").join(" ")).toBe(
    "start report next resume resume_all rerun approve answer tell cancel undo merge",
  );
});

test("a step that the client will not be given is announced at the start and at a resume", async () => {
  const { call, view, run } = await started(TWO_AGENTS.replace("id: b,", "id: b, provider: codex,"));
  for (const { warnings } of [view, await call("resume", { run })])
    expect(warnings).toEqual([expect.stringContaining("b (provider: codex)")]);
});

test("data may come as JSON text, and stays text where the schema asks for text", async () => {
  const cases = [
    [{ type: "object", required: ["risk"] }, '{"risk": "高"}', { risk: "高" }],
    [{ required: ["risk"] }, '{"risk": 1}', { risk: 1 }],
    [{ type: "array" }, "[1]", [1]],
    [{ type: "integer" }, "42", 42],
    [{ enum: ["high"] }, '"high"', "high"],
    [{ type: "string" }, '{"risk": 1}', '{"risk": 1}'],
    [{ type: "string" }, "42", "42"],
    [{ type: ["string", "integer"] }, "42", "42"],
    [undefined, '{"risk": 1}', { risk: 1 }],
    [undefined, "1.10", "1.10"],
    [undefined, "{no JSON", "{no JSON"],
  ];
  const steps = cases.map(([output_schema], index) => ({ id: `s${index}`, prompt_template: "x", output_schema }));
  const { call, view, run } = await started(JSON.stringify({ steps }));
  for (const queue = view.dispatch; queue.length > 0; ) {
    const entry = queue.shift();
    queue.push(...(await call("report", done(entry, cases[entry.id.slice(1)][1]))).dispatch);
  }
  const status = await call("status", { run });
  expect(steps.map(({ id }) => status.steps[id].data)).toEqual(cases.map(([, , meant]) => meant));
  expect(status.status).toBe("completed");
});

test("JSON text that breaks a schema without a type does not pass as text", async () => {
  const { call, view, run } = await started(
    "steps: [{ id: a, prompt_template: x, output_schema: { required: [risk] } }]",
  );
  await call("report", done(view.dispatch[0], '{"other": 1}'));
  expect((await call("status", { run })).steps.a.result).toContain("does not match output_schema");
});

test("briefs that are long, alone or together, go by path", async () => {
  const prompts = ["长".repeat(45_000), "a".repeat(15_000), "b".repeat(15_000), "short"];
  const steps = prompts.map((prompt_template, index) => ({ id: `s${index}`, prompt_template }));
  const { box, view } = await started(JSON.stringify({ steps }));
  const ways = view.dispatch.map(({ brief, brief_path }, index) => {
    expect(box.read(brief_path)).toContain(prompts[index]);
    return brief === box.read(brief_path) ? "whole" : brief.includes(brief_path) && "path";
  });
  expect(ways).toEqual(["path", "whole", "path", "whole"]);
  expect(view.answer_path).toBeUndefined();
});

test("more dispatches than one answer holds follow in the next, each once", async () => {
  const steps = Array.from({ length: 80 }, (_, index) => ({ id: `s${index}`, prompt_template: "x" }));
  const { call, view, run } = await started(JSON.stringify({ max_parallel: 80, steps }));
  expect(view).toMatchObject({ running: [], message: expect.stringContaining("More steps are due") });
  const given = [];
  for (let page = view; page.dispatch.length > 0; page = await call("next", { run })) given.push(...page.dispatch);
  expect(given.map(({ id }) => id)).toEqual(steps.map(({ id }) => id));
});

test("a long question is shortened, a file has the whole answer, and status stays whole", async () => {
  const { box, call, view, run } = await started(
    'steps: [{ id: a, prompt_template: x }, { id: ok, depends_on: a, approval: "{{ steps.a.result }}" }]',
  );
  const [summary, data] = ['长"😀\n'.repeat(20_000).trim(), Array.from({ length: 5000 }, (_, line) => ({ line }))];
  const asked = await call("report", { ...done(view.dispatch[0], data), summary });
  expect(asked).toMatchObject({ run_path: run, status: "paused", dispatch: [], approvals: [{ id: "ok" }] });
  expect(JSON.parse(box.read(asked.answer_path)).approvals[0].question).toBe(summary);

  expect((await call("status", { run })).steps.a).toMatchObject({ result: summary, data });
});

describe("approvals in the client's form", () => {
  const APPROVAL = `steps:
  - { id: draft, prompt_template: x }
  - { id: ok, depends_on: draft, approval: Ship?, on_failure: { goto: draft, max_loops: 3 } }
`;
  const accept = (decision, comment = "") => ({ action: "accept", content: { decision, comment } });

  /** `forms` holds each form that the client shows, with the means to answer it. */
  async function withForms(template = APPROVAL) {
    const forms = [];
    const onForm = ({ params }, { signal }) => new Promise((reply) => forms.push({ ...params, signal, reply }));
    return { ...(await started(template, { onForm })), forms, nextForm: () => until(() => forms.shift()) };
  }

  test("the user rejects with a comment, and then approves", async () => {
    const { call, view, nextForm } = await withForms();
    const first = call("report", done(view.dispatch[0]));
    const form = await nextForm();
    expect(form.message).toBe("t · ok\nShip?");
    form.reply(accept("reject", "再短一些"));
    const { dispatch, answered } = await first;
    expect(answered).toEqual([{ id: "ok", approved: false, comment: "再短一些" }]);
    expect(dispatch).toMatchObject([{ id: "draft", brief: expect.stringContaining("再短一些") }]);
    const second = call("report", done(dispatch[0]));
    (await nextForm()).reply(accept("approve"));
    expect(await second).toMatchObject({ status: "completed", answered: [{ approved: true }] });
  });

  test("a form that is declined, dismissed or sent back empty decides nothing, and approve still works", async () => {
    const { call, view, run, nextForm } = await withForms();
    const replies = [
      { action: "decline" },
      { ...accept("approve"), action: "cancel" },
      { action: "accept" },
      { action: "accept", content: {} },
      accept("maybe"),
    ];
    for (const reply of replies) {
      const waiting = reply === replies[0] ? call("report", done(view.dispatch[0])) : call("next", { run });
      (await nextForm()).reply(reply);
      expect(await waiting).toMatchObject({ status: "paused", dispatch: [], approvals: [{ id: "ok" }] });
    }
    expect((await call("approve", { run, step: "ok", approved: true })).status).toBe("completed");
  });

  test("the form of a long question says first how to see all of it", async () => {
    const { call, view, nextForm } = await withForms(APPROVAL.replace("Ship?", '"Ship?\\n1\\n2"'));
    const waiting = call("report", done(view.dispatch[0]));
    const form = await nextForm();
    expect(form.message).toMatch(/^t · ok .*dismiss this form.*\nShip\?\n1\n2$/);
    form.reply({ action: "cancel" });
    expect((await waiting).approvals).toMatchObject([{ id: "ok", question: "Ship?\n1\n2" }]);
  });

  test("a form outlives its cancelled call, and the user is asked once", async () => {
    const { client, call, view, run, forms, nextForm } = await withForms();
    const stop = new AbortController();
    const lost = client.callTool({ name: "report", arguments: done(view.dispatch[0]) }, undefined, stop);
    const form = await nextForm();
    stop.abort();
    await expect(lost).rejects.toThrow();
    const waiting = call("next", { run });
    await call("status", { run });
    form.reply(accept("reject", "Shorter"));
    expect((await waiting).dispatch).toMatchObject([{ id: "draft", brief: expect.stringContaining("Shorter") }]);
    expect(forms).toEqual([]);
  });

  test("an answer from the terminal withdraws the form", async () => {
    const { box, call, view, run, nextForm } = await withForms();
    const waiting = call("report", done(view.dispatch[0]));
    const form = await nextForm();
    await box.wfe(["approve", run, "ok"]);
    expect((await waiting).status).toBe("completed");
    expect(form.signal.aborted).toBe(true);
  });

  test("the server ends with its stdin while a form is open", async () => {
    const { transport, pid, raw, view, nextForm } = await withForms();
    raw("report", done(view.dispatch[0])).catch(() => {});
    await nextForm();
    // `close` would follow up with a signal.
    transport._process.stdin.end();
    await until(() => !isAlive(pid));
  });
});
