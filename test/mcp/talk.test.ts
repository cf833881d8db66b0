import { renameSync } from "node:fs";
import { expect, test } from "vitest";
import { sandbox, until } from "../support/sandbox.ts";
import { connect } from "./connect.ts";

const CHAIN = `
  inputs: [{ name: test, default: "true" }]
  steps:
    - { id: fix, prompt_template: "Fix it, and run {{ test }}" }
    - { id: scope, depends_on: fix, approval: How much?, choices: [reject, first part] }
    - { id: audit, depends_on: scope, prompt_template: "Audit with {{ test }}" }`;

const TWO_AGENTS = "steps: [{ id: a, prompt_template: x }, { id: b, depends_on: a, prompt_template: y }]";

const done = ({ ticket }) => ({ ticket, outcome: "completed", summary: "ok" });
const asks = ({ ticket }, summary, choices?) => ({ ticket, outcome: "question", summary, choices });

async function started(template, options?) {
  const box = sandbox();
  box.template("t", template);
  const mcp = await connect(box, options);
  const view = await mcp.call("start", { template: "t", cwd: box.project });
  const refusal = async (name, args) => {
    const { isError, content } = await mcp.raw(name, args);
    expect(isError).toBe(true);
    return content[0].text;
  };
  return { ...mcp, box, view, refusal, run: view.run_path };
}

async function withForms(template) {
  const forms = [];
  const onForm = ({ params }, { signal }) => new Promise((reply) => forms.push({ ...params, signal, reply }));
  return { ...(await started(template, { onForm })), nextForm: () => until(() => forms.shift()) };
}

const accept = (content) => ({ action: "accept", content });

test("a client without forms passes on answers, and none reaches a question that the user has not read", async () => {
  const { call, refusal, view, run } = await started(CHAIN);
  expect(await refusal("report", asks(view.dispatch[0], " "))).toContain("The question is empty");
  const first = await call("report", asks(view.dispatch[0], "Keep the old API?", ["yes", "no"]));
  expect(first).toMatchObject({
    status: "paused",
    questions: [{ id: "fix", question: "Keep the old API?", choices: ["yes", "no"] }],
  });
  const answer = { run, step: "fix", text: "只保留 v1", question_id: first.questions[0].question_id };
  const [again] = (await call("answer", answer)).dispatch;
  expect(again.brief).toMatch(/Keep the old API\?.*只保留 v1/s);

  const long = await call("report", asks(again, "长".repeat(50_000)));
  expect(long).toMatchObject({ answer_path: expect.any(String), questions: [{ id: "fix" }] });
  await refusal("answer", answer);
  const [last] = (await call("answer", { ...answer, question_id: long.questions[0].question_id })).dispatch;

  const [{ question_id, choices }] = (await call("report", done(last))).approvals;
  expect(choices).toEqual(["reject", "first part"]);
  await refusal("approve", { run, step: "scope", approved: false, question_id: answer.question_id });
  expect(await refusal("answer", { run, step: "scope", text: "half" })).toContain("first part");
  const [audit] = (await call("answer", { run, step: "scope", text: "first part", question_id })).dispatch;
  expect(audit.id).toBe("audit");
  expect((await call("status", { run })).steps).toMatchObject({
    fix: { attempts: 1 },
    scope: { result: "first part" },
  });
});

test("a question beside other work comes with that work's dispatch, and a number picks its choice", async () => {
  const { call, view, run } = await started(TWO_AGENTS.replace(/\]$/, ", { id: c, prompt_template: z }]"));
  const [a, c] = view.dispatch;
  expect(await call("report", asks(c, "Which?", ["this", "that"]))).toMatchObject({
    status: "running",
    questions: [{ id: "c" }],
  });
  expect(await call("report", done(a))).toMatchObject({
    dispatch: [{ id: "b" }],
    message: expect.stringContaining('"questions"'),
  });
  expect((await call("answer", { run, step: "c", text: "2" })).dispatch[0].brief).toMatch(/^that$/m);
});

test("the user answers in forms: by a choice, in their own words, and with a comment on an approval's choice", async () => {
  const { call, view, run, nextForm } = await withForms(CHAIN);
  const first = call("report", asks(view.dispatch[0], "Keep the old API?", ["yes", "other"]));
  let form = await nextForm();
  expect(form.message).toBe("t · fix\nKeep the old API?");
  form.reply(accept({ choice: form.requestedSchema.properties.choice.enum.at(-1) }));
  expect(await first).toMatchObject({ status: "paused", questions: [{ id: "fix" }] });

  const second = call("next", { run });
  form = await nextForm();
  form.reply(accept({ choice: form.requestedSchema.properties.choice.enum[1], answer: "but mark it" }));
  expect((await second).answered).toEqual([{ id: "fix", answer: "other\nbut mark it" }]);

  const third = call("report", asks((await second).dispatch[0], "Since when?"));
  (await nextForm()).reply(accept({ answer: "Since 2.0" }));
  const fourth = call("report", done((await third).dispatch[0]));
  form = await nextForm();
  const { decision } = form.requestedSchema.properties;
  expect(decision.enumNames).toEqual(["reject", "first part", "Reject"]);
  form.reply(accept({ decision: decision.enum[0], comment: "Mind the docs" }));
  const { answered, dispatch } = await fourth;
  expect(answered).toEqual([{ id: "scope", approved: true, choice: "reject", comment: "Mind the docs" }]);
  for (const said of ["but mark it", "Since 2.0", "Mind the docs"]) expect(dispatch[0].brief).toContain(said);
});

test("a form whose question is answered elsewhere is withdrawn, and the step goes on", async () => {
  const { box, call, view, run, nextForm } = await withForms(TWO_AGENTS);
  const waiting = call("report", asks(view.dispatch[0], "Which?"));
  const form = await nextForm();
  await box.wfe(["answer", run, "a", "The first"]);
  expect((await waiting).dispatch).toMatchObject([{ id: "a", brief: expect.stringContaining("The first") }]);
  expect(form.signal.aborted).toBe(true);
});

test("a note reaches later briefs, and one that comes too late offers the redo", async () => {
  const { call, view, run } = await started(TWO_AGENTS);
  const { message } = await call("tell", { run, text: "Also keep the old API" });
  expect(message).toMatch(/to come.*: b$.*pass the note on.*: a$/ms);
  const [b] = (await call("report", done(view.dispatch[0]))).dispatch;
  expect(b.brief).toContain("Also keep the old API");
  await call("report", done(b));

  expect(await call("tell", { run, text: "Use UTC" })).toMatchObject({
    status: "completed",
    message: expect.stringMatching(/No agent step is left.*resume \S+ --from a/s),
  });
  const [redo] = (await call("resume", { run, from: "a" })).dispatch;
  expect(redo).toMatchObject({ id: "a", brief: expect.stringContaining("Use UTC") });
  expect((await call("tell", { run, text: "No, local time", from: "a" })).dispatch).toMatchObject([
    { id: "a", brief: expect.stringContaining("No, local time") },
  ]);
});

test("a pause keeps the client's agent at work; a resume corrects an input and the folder; a rerun keeps both", async () => {
  const { box, call, view, run } = await started(CHAIN);
  expect(await call("pause", { run })).toMatchObject({ status: "paused", message: expect.stringContaining("fix") });
  expect(await call("resume", { run })).toMatchObject({ status: "running", dispatch: [], running: ["fix"] });
  await call("report", done(view.dispatch[0]));

  const cwd = `${box.project}-moved`;
  renameSync(box.project, cwd);
  const [{ question_id }] = (await call("resume", { run, cwd, inputs: { test: "npm test" } })).approvals;
  const [audit] = (await call("answer", { run, step: "scope", text: "first part", question_id })).dispatch;
  for (const part of ["Audit with npm test", cwd]) expect(audit.brief).toContain(part);
  await call("report", done(audit));

  const again = await call("rerun", { run });
  expect(again.run_path).not.toBe(run);
  for (const part of ["and run npm test", cwd]) expect(again.dispatch[0].brief).toContain(part);
  expect((await call("rerun", { run, inputs: { test: 7 } })).dispatch[0].brief).toContain("and run 7");
});

test("a step's own server cannot answer, tell or pause its run", async () => {
  const { box, call, view, run } = await started(TWO_AGENTS);
  await call("report", asks(view.dispatch[0], "Which?"));
  const own = await connect({ ...box, env: { ...box.env, WFE_RUN: run } });
  const before = await call("status", { run });
  for (const tool of ["answer", "tell", "pause", "resume"]) {
    const { isError, content } = await own.raw(tool, { run, step: "a", text: "Mine" });
    expect([isError, content[0].text], tool).toEqual([true, expect.stringContaining("own run")]);
  }
  expect(await own.call("status", { run })).toEqual(before);
  expect((await call("answer", { run, step: "a", text: "Yours" })).dispatch[0].brief).not.toContain("Mine");
});
