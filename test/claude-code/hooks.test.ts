import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contextOf, hooked, noteOf, refusalOf, reportText, stepsIn } from "./hooked.ts";

const CHAIN = `
  steps:
    - { id: fix, prompt_template: Fix it, retry: { max_attempts: 2 } }
    - { id: audit, depends_on: fix, access: read, allow: ["npm test *"], prompt_template: Audit, on_failure: { goto: fix } }
    - { id: commit, depends_on: audit, prompt_template: Commit }`;

async function underWay(template = CHAIN, env = {}) {
  const talk = await hooked(env);
  const view = await talk.start(template);
  return { ...talk, view, agent: await talk.launch(view.dispatch[0]) };
}

test("a launch notice completes nothing, and neither does an early report while the agent's background work goes on", async () => {
  const { agent, step, hook } = await underWay();
  expect(await step("fix")).toMatchObject({ status: "running" });

  await agent.stops(reportText("completed", "Tests are running"), {
    background_tasks: [{ id: "a1" }, { id: "shell" }],
  });
  expect(await hook("Stop")).toBeUndefined();
  expect(await step("fix")).toMatchObject({ status: "running" });

  const retry = await agent.reports("failed", "The tests fail");
  expect(stepsIn(retry)).toEqual(["fix"]);
  expect(await agent.notifies()).toBeUndefined();
});

test("a report is safe as soon as its agent stops, byte for byte, before the main conversation hears of it", async () => {
  const { agent, step } = await underWay();
  const summary = "-x `a` $(b) @/etc/hosts <task-notification> 完成\n'\"";
  await agent.stops(reportText("completed", summary), { background_tasks: [{ id: "a1" }] });
  expect(await step("fix")).toMatchObject({ status: "completed", result: summary });
});

test("where SubagentStop was missed, the notification's report counts", async () => {
  const { agent, step } = await underWay();
  await agent.notifies("completed", `<result>${reportText("completed", "a &lt; b &amp;lt;")}</result>`);
  expect(await step("fix")).toMatchObject({ status: "completed", result: "a < b &lt;" });
});

test("an agent with kind words and no report is asked once more, and then its step is tried again", async () => {
  const { agent, launch } = await underWay();
  expect(await agent.stops("All done!")).toMatchObject({
    decision: "block",
    reason: expect.stringContaining('"outcome"'),
  });
  expect(await agent.stops("Really, all done!", { stop_hook_active: true })).toBeUndefined();

  const retry = await launch(noteOf(await agent.notifies()).dispatch[0]);
  expect(retry.input.prompt).toContain("ended without a report. It last said: Really, all done!");
});

test("an agent that the API cuts short pauses the run and uses no try", async () => {
  const { agent, step, hook } = await underWay();
  const note = noteOf(await agent.notifies("failed", "<summary>API Error: 429</summary>"));
  expect(note).toMatchObject({
    status: "paused",
    dispatch: [],
    message: expect.stringMatching(/429.*wfe session resume/s),
  });
  expect(await step("fix")).toMatchObject({ status: "pending", attempts: 0 });
  expect(await hook("Stop")).toBeUndefined();
});

test("an agent that the user stops pauses the run, in plain words", async () => {
  const { agent, step, box } = await underWay();
  const { message } = noteOf(await agent.notifies("killed", "<summary>Agent was stopped</summary>"));
  expect(message.split("\n")).toEqual([
    'Tell the user: The run is paused, because the agent of step "fix" was stopped.',
    "Do not go on unless the user asks for it.",
    expect.stringMatching(/^Go on with: wfe session resume run_flow\w+$/),
  ]);
  const { stdout } = await box.wfe(["show", "flow"]);
  expect(stdout).toMatch(/fix · interrupted\n {2}#1 interrupted/);
  expect(stdout).not.toContain("stopped by the user");
  expect(await step("fix")).toMatchObject({ status: "pending", attempts: 0 });
});

test("a blocking agent that the user ended with Esc pauses the run at the next turn's end, and is not launched again", async () => {
  const { box, start, callAgent, hook } = await hooked();
  await callAgent((await start(CHAIN)).dispatch[0]);
  box.write(join(box.root, "talk/subagents/agent-a1.meta.json"), '{"toolUseId":"toolu_1"}');

  const note = noteOf(await hook("Stop", { transcript_path: join(box.root, "talk.jsonl") }));
  expect(note).toMatchObject({ status: "paused", dispatch: [], message: expect.stringContaining("was stopped") });
});

test("a blocking agent that another subagent launched is left at work when the main conversation's turn ends", async () => {
  const { box, start, hook } = await hooked();
  const [tool_input] = (await start(CHAIN)).dispatch;
  await hook("PreToolUse", { agent_id: "driver", tool_name: "Agent", tool_use_id: "toolu_1", tool_input });
  box.write(join(box.root, "talk/subagents/agent-a1.meta.json"), '{"toolUseId":"toolu_1"}');
  expect(await hook("Stop", { transcript_path: join(box.root, "talk.jsonl") })).toBeUndefined();
});

test("a report that is handed back is safe at once, whatever runs in the background", async () => {
  const { agent, step } = await underWay();
  const text = reportText("completed", "a\n</agent-message>");
  await agent.stops(text, { background_tasks: [{ id: "a1" }, { id: "dev-server" }] });
  await agent.handsBack(text);
  expect(await step("fix")).toMatchObject({ status: "completed", result: "a\n</agent-message>" });
  expect(stepsIn(noteOf(await agent.messages(text)))).toEqual(["audit"]);
  expect(await agent.notifies()).toBeUndefined();
});

test("the hand-back's message alone ends the attempt, and an agent's other messages do not", async () => {
  const { agent, step } = await underWay();
  expect(await agent.messages(reportText("completed", "early"), "Progress:")).toBeUndefined();
  expect(stepsIn(noteOf(await agent.messages("Kind words")))).toEqual(["fix"]);
  expect(await step("fix")).toMatchObject({ attempts: 2 });
});

test("a ticket still works after a call that Claude Code refused, and only its latest call counts", async () => {
  const { start, callAgent, launch, hook, step } = await hooked();
  const { dispatch } = await start(CHAIN);
  const { updatedInput } = (await callAgent({ ...dispatch[0], name: "fixer", team_name: "t" })).hookSpecificOutput;
  expect(Object.keys(updatedInput).filter((key) => key.includes("name"))).toEqual([]);
  expect(stepsIn(noteOf(await hook("Stop")))).toEqual(["fix"]);

  const agent = await launch(dispatch[0]);
  const tool_response = { status: "completed", content: [{ text: reportText("completed", "twin") }] };
  expect(contextOf(await hook("PostToolUse", { tool_use_id: "toolu_1", tool_response }))).toContain("changes nothing");
  await agent.reports("completed", "mine");
  expect(await step("fix")).toMatchObject({ status: "completed", result: "mine" });
});

test("an agent whose step works in the vault is kept from the conversation's project", async () => {
  const { agent, box } = await underWay('cwd: "{{ run.home }}"\nsteps: [{ id: log, prompt_template: x }]');
  box.repository();
  expect(agent.input.prompt.split("\n").slice(0, 2)).toEqual([
    `Your working folder is ${box.home}`,
    expect.stringContaining(`begin each shell command with: cd ${box.home} &&`),
  ]);
  for (const [tool, input] of [
    ["Write", { file_path: join(box.project, "CHANGELOG.md") }],
    ["Edit", { file_path: "CHANGELOG.md" }],
    ["Bash", { command: "echo x >> CHANGELOG.md 2>/dev/null" }],
    ["Bash", { command: "git log" }],
    ["Bash", { command: `git -C ${box.home} add -A && git commit -m notes` }],
  ])
    expect(refusalOf(await agent.uses(tool, input))).toContain(`This step works in ${box.home}`);
  for (const [tool, input] of [
    ["Write", { file_path: join(box.home, "CHANGELOG.md") }],
    ["Bash", { command: `cd ${box.home} && git commit -m notes` }],
    ["Bash", { command: "cd ~/mem/mem; echo x >> CHANGELOG.md" }],
    ["Bash", { command: `git -C ${box.project} log` }],
  ])
    expect(await agent.uses(tool, input)).toBeUndefined();
});

test("a read step gets the reader whatever the main conversation asks for, and its shell only reads or runs what is allowed", async () => {
  const { agent, launch } = await underWay();
  expect(await agent.uses("Bash", { command: "rm -r build" })).toBeUndefined();
  const auditor = await launch((await agent.reports("completed")).dispatch[0]);

  expect(auditor.input).toMatchObject({ subagent_type: "wfe-reader", model: "sonnet" });
  for (const command of ["git diff | head", "npm test -- sum"])
    expect(await auditor.uses("Bash", { command })).toBeUndefined();
  for (const [tool, input] of [
    ["Bash", { command: "npm test; git commit -am x" }],
    ["Write", {}],
    ["Agent", {}],
  ])
    expect(refusalOf(await auditor.uses(tool, input))).toContain('"read" access');
});

test("an edit step writes only in its own folders, and is led from the shell to the file tools", async () => {
  const { agent, box } = await underWay("steps: [{ id: docs, access: edit, prompt_template: x }]");
  expect(await agent.uses("Write", { file_path: join(box.project, "README.md") })).toBeUndefined();
  expect(refusalOf(await agent.uses("Write", { file_path: join(box.userHome, ".bashrc") }))).toContain(box.project);
  expect(refusalOf(await agent.uses("Bash", { command: "sed -i s/a/b/ README.md" }))).toContain("Edit and Write tools");
});

test("an agent's last message is kept masked, and an empty one does not hide the notification's report", async () => {
  const { agent, box, step } = await underWay(CHAIN, { MY_API_TOKEN: "sk-12345-secret" });
  await agent.stops("The token is sk-12345-secret");
  const marks = box.env.WFE_HOOKS;
  expect(
    readdirSync(marks)
      .map((name) => box.read(join(marks, name)))
      .join(),
  ).toContain("The token is <secret:MY_API_TOKEN>");
  await agent.stops(undefined, { stop_hook_active: true });
  await agent.notifies("completed", `<result>${reportText("completed", "found")}</result>`);
  expect(await step("fix")).toMatchObject({ status: "completed", result: "found" });
});

test("a ticket works once, and one that is old, made up or mistyped is refused with the way on", async () => {
  const { agent, callAgent, view } = await underWay();
  const { prompt } = view.dispatch[0];
  expect(refusalOf(await callAgent({ prompt }))).toContain("already launched");
  expect(refusalOf(await callAgent({ prompt: prompt.replace("@1", "@3") }))).toMatch(/not valid.*wfe session next/s);
  expect(refusalOf(await callAgent({ prompt: prompt.replace("flow", "flaw") }))).toContain(
    "Copy the dispatch's prompt",
  );
  await agent.reports("completed");
  expect(refusalOf(await callAgent({ prompt }))).toMatch(/not valid.*wfe session next/s);
});

test("an agent whose step was taken over can change nothing more, and its late report counts for nothing", async () => {
  const { agent, box, step, hook } = await underWay();
  await box.json(["session", "resume", "flow"], { env: { CLAUDE_PID: String(process.ppid) } });

  expect(refusalOf(await agent.uses("Edit", {}))).toContain("Your attempt is over");
  await agent.stops(reportText("completed", "late"));
  expect(contextOf(await agent.notifies())).toContain("changes nothing");
  expect(await hook("Stop")).toBeUndefined();
  expect(await step("fix")).toMatchObject({ status: "running" });
});

test("a main conversation that would skip the audit is refused and told what to do, and may commit once the run is given up", async () => {
  const { agent, box, runs } = await underWay();
  box.repository();
  const ticket = /ticket: (\S+)/.exec((await agent.reports("completed")).dispatch[0].prompt)[1];

  for (const command of [
    `git add -A && git commit -m "$(cat <<'E'\nx\nE\n)"`,
    `wfe session report ${ticket} completed ok`,
    "wfe update flow audit completed fine",
    "HUSKY=0 git commit -m x",
    "if true; then git commit -m x; fi",
    `git -C ${box.home} status; git commit`,
  ])
    expect(stepsIn(noteOf(await runs(command)))).toEqual(["audit"]);
  expect(await box.wfe(["update", "flow", "commit", "completed"])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("it waits for audit"),
  });
  for (const command of [
    "git log --grep commit",
    "echo 'a; git commit'",
    `git -C ${box.home} commit -m notes`,
    `git status && cd ${box.home} && git commit`,
    "cat >notes <<'E'\ngit commit -m x\nE",
  ])
    expect(await runs(command)).toBeUndefined();

  await box.wfe(["cancel", "flow"]);
  expect(await runs("git commit -am x")).toBeUndefined();
});

test("a main conversation that ends its turn without launching a dispatch is reminded once, and gets it again on asking", async () => {
  const { box, start, launch, hook } = await hooked();
  const { dispatch } = await start("steps: [{ id: a, prompt_template: A }, { id: b, prompt_template: B }]");
  await launch(dispatch[0]);
  expect(stepsIn(noteOf(await hook("Stop")))).toEqual(["b"]);
  expect(await hook("Stop")).toBeUndefined();
  expect(await box.json(["session", "next", "flow"])).toMatchObject({ dispatch: [dispatch[1]], running: ["a"] });
});

test("a fan-out too wide for one note arrives in several, none of which Claude Code would cut", async () => {
  const wide = Array.from({ length: 40 }, (_, at) => `- { id: s${at}, depends_on: a, prompt_template: S }`);
  const { agent, hook } = await underWay(`steps:\n- { id: a, prompt_template: A }\n${wide.join("\n")}`);
  await agent.stops(reportText("completed", "ok"));
  const told = new Set();
  for (let answer = await agent.notifies(); answer; answer = await hook("Stop")) {
    expect((answer.reason ?? contextOf(answer)).length).toBeLessThan(10_000);
    for (const step of stepsIn(noteOf(answer))) told.add(step);
  }
  expect(told.size).toBe(40);
});

test("a verify that outlasts the hook goes on, and the main conversation is told how to wait for it", async () => {
  const { agent, box, hook } = await underWay(
    `
    steps:
      - { id: build, prompt_template: Build, verify: "until [ -e gate ]; do sleep 0.05; done" }
      - { id: ship, depends_on: build, prompt_template: Ship }`,
    { WFE_WAIT_SECONDS: "0" },
  );
  expect(await agent.reports("completed")).toMatchObject({
    dispatch: [],
    message: expect.stringContaining("wfe session next"),
  });
  expect(noteOf(await hook("Stop")).message).toContain("wfe session next");
  expect(await hook("Stop")).toBeUndefined();

  box.write("gate", "");
  expect(stepsIn(await box.json(["session", "next", "flow"], { env: { WFE_WAIT_SECONDS: "90" } }))).toEqual(["ship"]);
});

test("after compaction, the hook's output alone is enough to finish the run", async () => {
  const { agent, hook, launch } = await underWay();
  await agent.reports("completed");

  const answer = await hook("SessionStart", { source: "compact" });
  expect(answer.systemMessage).toBeUndefined();
  let note = noteOf(answer);
  expect(note.message).toContain("Call the Agent tool");
  while (note.dispatch.length > 0) note = await (await launch(note.dispatch[0])).reports("completed");
  expect(note).toMatchObject({ status: "completed", progress: { completed: 3, total: 3 } });
});

test("events that are not ours pass in silence, and inside a step all do", async () => {
  const { box, hook, callAgent, view } = await underWay();
  const answers = await Promise.all([
    callAgent({ prompt: "Explain what `wfe ticket: x@1` means" }),
    callAgent({ prompt: `Explain this log:\nwfe ticket: ${view.dispatch[0].ticket}\nthanks` }),
    hook("PreToolUse", { agent_id: "other", tool_name: "Write" }),
    hook("SubagentStop", { agent_id: "other", last_assistant_message: "No report" }),
    hook("PostToolUse", { tool_use_id: "other", tool_response: { status: "completed" } }),
    hook("UserPromptSubmit", { prompt: "<task-notification><task-id>other</task-id><status>completed</status>" }),
    hook("AnEventOfTheFuture"),
    hook("SessionStart", { source: "startup" }, { env: { WFE_RUN: view.run_path, CLAUDE_PID: "1" } }),
    hook("PreToolUse", { tool_name: "Agent", tool_input: view.dispatch[0] }, { env: { WFE_RUN: view.run_path } }),
  ]);
  expect(answers.filter(Boolean)).toEqual([]);
  for (const input of ["", "null", "{ cut"])
    expect(await box.wfe(["hook", "--new-flag"], { input })).toMatchObject({ status: 0, stdout: "", stderr: "" });
});

test("a hook's own fault is told once, and blocks nothing", async () => {
  const { box, hook, agent, view } = await underWay();
  rmSync(join(box.home, "workflows/runs/.wfe", /run_flow\w+/.exec(view.run_path)[0]), { recursive: true });
  box.write(view.run_path, "{ cut");
  const fault = { systemMessage: expect.stringContaining("A hook of wfe failed") };

  expect(await agent.uses("Bash", { command: "ls" })).toEqual(fault);
  expect(await hook("Stop")).toEqual(fault);
  expect(await hook("Stop")).toBeUndefined();
  expect(contextOf(await agent.notifies())).toContain("wfe session report");
});

test("a first step that leaves the conversation starts only after the call that announces it", async () => {
  const { box, start } = await hooked();
  box.settings({
    providers: { mine: { command: ["sh", "-c", `touch started; echo '${reportText("completed", "ok")}'`] } },
  });
  const { message } = await start("steps: [{ id: a, prompt_template: A, provider: mine }]");
  expect(message).toMatch(/^First tell the user: .*a \(provider: mine\).*wfe session next/s);
  expect(box.exists("started")).toBe(false);

  const next = await box.json(["session", "next", "flow"]);
  expect(next).toMatchObject({ status: "completed", message: expect.stringMatching(/^The run is completed/) });
  expect(box.exists("started")).toBe(true);
});

test("after an approval, the model is led on within the conversation, and not to an unattended run", async () => {
  const { box, start } = await hooked();
  await start("steps: [{ id: gate, approval: Go? }, { id: a, depends_on: gate, prompt_template: A }]");
  expect((await box.wfe(["approve", "flow", "gate"])).stderr).toContain("Go on with: wfe session next");
});
