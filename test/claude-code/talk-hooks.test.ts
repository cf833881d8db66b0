// Questions, notes and pauses, as the hooks and the commands of a session see them.
import { expect, test } from "vitest";
import { scriptAgent } from "../support/agent.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { contextOf, hooked, noteOf, refusalOf, reportText, stepsIn } from "./hooked.ts";

const FLOW = `
  inputs: [{ name: tone, default: plain }]
  steps:
    - { id: fix, prompt_template: "Fix it, {{ tone }}" }
    - { id: audit, depends_on: fix, access: read, prompt_template: Audit }`;

async function underWay(template = FLOW) {
  const talk = await hooked({ WFE_SEES_ALL_TOOLS: "1" });
  const view = await talk.start(template);
  await talk.hook("SessionStart", { source: "compact", session_id: "first" });
  return { ...talk, view, agent: await talk.launch(view.dispatch[0]) };
}

test("a note that comes as the agent reports gives it one more turn, and its report stands if it gives no other", async () => {
  const { box, agent, step, launch } = await underWay();
  await box.wfe(["tell", "flow", "Keep the old API"]);

  expect((await agent.stops(reportText("completed", "Fixed"))).reason).toMatch(/Keep the old API.*report again/s);
  expect(await agent.stops("It is kept already.", { stop_hook_active: true })).toBeUndefined();
  expect(await step("fix")).toMatchObject({ status: "completed", result: "Fixed", attempts: 1 });

  const auditor = await launch(noteOf(await agent.notifies()).dispatch[0]);
  expect(auditor.input.prompt).toContain("Keep the old API");
  expect(await auditor.uses("Bash", { command: "ls" })).toBeUndefined();
  await box.wfe(["tell", "flow", "Use UTC"]);
  await auditor.handsBack(reportText("completed", "It passes"));
  const end = noteOf(await auditor.notifies());
  expect(end).toMatchObject({ status: "completed", message: expect.stringMatching(/given your note: Use UTC/) });
});

test("of tool calls that run side by side, one brings the note", async () => {
  const { box, agent } = await underWay();
  await box.wfe(["tell", "flow", "Use UTC"]);
  const answers = await Promise.all([1, 2, 3].map(() => agent.uses("Bash", { command: "ls" })));
  expect(answers.filter(Boolean).map(contextOf)).toEqual([expect.stringContaining("Use UTC")]);
});

test("a question is put to the user while another step goes on, and only its own conversation continues the agent", async () => {
  const { box, hook, view, launch, agent } = await underWay(`${FLOW}\n    - { id: docs, prompt_template: Write }`);
  await launch(view.dispatch[1]);
  const message = (text) =>
    hook("PreToolUse", { tool_name: "SendMessage", tool_input: { to: agent.id, message: text } });
  expect(refusalOf(await message("Use UTC"))).toContain("wfe tell");

  expect(await agent.reports("question", "Which zone?")).toMatchObject({
    status: "running",
    questions: [{ id: "fix", question: "Which zone?", choices: [], question_id: 1 }],
    message: expect.stringMatching(/end your turn.*word for word.*never answer.*fix --question 1 -/s),
  });
  expect(await hook("Stop")).toBeUndefined();
  expect(refusalOf(await message("UTC"))).toContain("the answer must go through wfe");

  await box.wfe(["answer", "flow", "fix", "UTC"]);
  const [same] = (await box.json(["session", "next", "flow"])).dispatch;
  expect(same.agent_id).toBe(agent.id);
  await hook("SessionStart", { source: "clear", session_id: "second" });
  const [fresh] = noteOf(await message(same.prompt)).dispatch;
  expect(fresh).not.toHaveProperty("agent_id");
  expect((await launch(fresh)).input.prompt).toMatch(/Which zone\?.*UTC/s);
});

test("the question of an agent outside the conversation is brought up once, while a subagent still works", async () => {
  const { box, hook, start, launch, step } = await hooked();
  scriptAgent(box, { outside: [{ outcome: "question", summary: "Which zone?" }] });
  await launch((await start(`${FLOW}\n    - { id: outside, provider: scripted, prompt_template: Ask }`)).dispatch[0]);
  await box.json(["session", "next", "flow"]);
  await until(async () => (await step("outside")).question);

  expect(noteOf(await hook("Stop")).questions).toMatchObject([{ id: "outside", question: "Which zone?" }]);
  expect(await hook("Stop")).toBeUndefined();
});

test("a step's subagent can read its run and steer another, but not its own", async () => {
  const { box, agent, view } = await underWay();
  box.template("other", FLOW);
  await box.json(["create", "other"]);
  const bash = (command) => ["Bash", { command }];
  const refusals = (calls) => Promise.all(calls.map(async (call) => refusalOf(await agent.uses(...call))));

  for (const refusal of await refusals([
    bash("wfe answer --question 1 flow fix yes"),
    bash(`cd .. && /usr/bin/wfe tell ${view.run_path} -`),
    bash('wfe pause "$RUN"'),
    bash("npx wfe approve flow gate"),
    bash("env -i sh -c 'cd .. && wfe resume --all'"),
    bash(`wfe session report ${view.dispatch[0].ticket} completed ok`),
    ...["answer", "tell", "pause", "approve"].map((tool) => [`mcp__wfe__${tool}`, { run: "flow" }]),
  ]))
    expect(refusal).toMatch(/A step cannot .* its own run/);
  const allowed = await refusals([
    bash("wfe status flow; grep wfe tell flow; git commit -m 'wfe pause flow'"),
    bash("wfe tell other flow"),
    ["mcp__player__pause", { run: 3 }],
  ]);
  expect(allowed.filter(Boolean)).toEqual([]);
});

test("a pause lets the agent finish, lifting it early cuts nobody off, and a resume corrects an input", async () => {
  const { box, hook, agent, launch } = await underWay(FLOW.replace("Audit", '"Audit, {{ tone }}"'));
  await box.wfe(["pause", "flow"]);
  expect(noteOf(await hook("Stop")).message).toContain("Do not go on unless the user asks");
  expect(await hook("Stop")).toBeUndefined();
  expect(await box.json(["session", "resume", "flow"])).toMatchObject({ dispatch: [], running: ["fix"] });

  await box.wfe(["pause", "flow"]);
  expect(await agent.reports("completed")).toMatchObject({ status: "paused", dispatch: [] });
  const resumed = await box.json(["session", "resume", "flow", "tone=stern"]);
  expect(stepsIn(resumed)).toEqual(["audit"]);
  expect((await launch(resumed.dispatch[0])).input.prompt).toContain("Audit, stern");
});

test("without hooks, the caller reports a question with its choices", async () => {
  const box = sandbox();
  box.template("flow", FLOW);
  const [{ ticket }] = (await box.json(["session", "start", "flow"])).dispatch;
  const ask = ["session", "report", ticket, "question", "-", "--choice", "-5", "--choice=UTC"];
  expect((await box.wfe(ask, { input: "\n" })).stderr).toContain("The question is empty");

  expect(await box.json(ask, { input: "Which `$(zone)`?\n" })).toMatchObject({
    status: "paused",
    questions: [{ id: "fix", question: "Which `$(zone)`?", choices: ["-5", "UTC"], question_id: 1 }],
  });
  expect(await box.json(["session", "resume", "flow"])).toMatchObject({ dispatch: [], questions: [{ id: "fix" }] });
});

test("a script that knows nothing of questions sees a paused run with a reason, and its next prompt has the answer", async () => {
  const box = sandbox();
  box.template("flow", FLOW);
  await box.json(["create", "flow"]);
  const reason = expect.stringContaining("Which zone?");
  const pasted = (summary) => `I looked.\n${JSON.stringify({ outcome: "question", summary, choices: ["UTC"] })}`;

  for (const [status, question] of [
    ["completed", "Which zone? (1)"],
    ["failed", "Which zone? (2)"],
  ]) {
    await box.json(["update", "flow", "fix", "running"]);
    await box.json(["update", "flow", "fix", status, pasted(question)]);
    expect(await box.json(["failure", "flow", "fix"])).toEqual({ action: "pause", step_id: "fix", reason });
    expect(await box.wfe(["next", "flow"])).toMatchObject({ stdout: "[]\n", stderr: reason });
    expect(await box.json(["check"])).toMatchObject([{ status: "paused", reason }]);
    expect((await box.json(["status", "flow"])).steps.fix).toMatchObject({ question, choices: ["UTC"], attempts: 0 });
    await box.wfe(["answer", "flow", "fix", "Lisbon"]);
  }

  await box.wfe(["tell", "flow", "Keep the old API"]);
  expect((await box.json(["next", "flow"]))[0].prompt).toMatch(/Lisbon.*Keep the old API/s);
  await box.json(["update", "flow", "fix", "completed", "Fixed"]);
  await box.json(["update", "flow", "audit", "skipped"]);
  expect((await box.json(["session", "next", "flow"])).message).toMatch(/^The run is completed.*Nothing was verified/s);
});
