// Questions and notes, with the real `claude`.
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeTurn } from "../support/agent-clis.ts";
import { until } from "../support/sandbox.ts";
import { installed } from "./conversation.ts";
import { callsOf, heard, mainConversation, report, THE_END } from "./scripted-model.ts";

const { bash } = claudeTurn;
const QUESTION = "Should sum round `$(money)`?";
const ANSWER = "No: it's `$(exact)` cents";
const NOTE = "Also keep the old API";

const FLOW = `
  steps:
    - { id: fix, prompt_template: Fix it }
    - { id: audit, depends_on: fix, access: read, prompt_template: Audit }`;

/** Starts the run. When the user has said `cue`, which is after the first Agent call, it runs what `command` gives. */
const startsAndHeeds = (cue, command) =>
  mainConversation((told) => [bash("wfe session start flow"), undefined, told.includes(cue) && command(told)]);

/** The commands that wfe's last message gave for passing on the answer. */
function passOnAnswer(told) {
  const [, answer, next] = /(wfe answer \S+ fix --question \d+ - <<'WFE_END').*?(wfe session next [\w-]+)/.exec(told);
  return bash(`${answer}\n${ANSWER}\nWFE_END\n${next}`);
}

async function asking(options) {
  const stage = await installed(options);
  stage.box.template("flow", FLOW);
  stage.steps.fix = (told) =>
    told.includes(ANSWER)
      ? [report("completed", "It adds cents")]
      : [bash("echo looked at sum.js"), report("question", QUESTION, ["yes", "no"])];
  stage.steps.audit = () => [report("completed", "It passes")];
  stage.main = startsAndHeeds("no, exact", passOnAnswer);
  return stage;
}

async function expectDoneWithOneTry({ box, attemptsOf }) {
  expect((await box.json(["status", "flow"])).steps.fix).toMatchObject({ attempts: 1, result: "It adds cents" });
  for (const words of [QUESTION, ANSWER]) expect(heard(attemptsOf("audit")[0])).toContain(words);
}

async function expectOneConversation(stage) {
  const [conversation, ...others] = stage.attemptsOf("fix");
  expect(others).toEqual([]);
  expect(heard(conversation)).toMatch(/looked at sum\.js.*exact\)` cents/s);
  expect(stage.mainCalls("Agent").map(({ description }) => description)).toEqual(["fix", "audit"]);
  await expectDoneWithOneTry(stage);
}

test("a subagent asks, Claude Code is killed, and after --continue the answer reaches that same subagent", async () => {
  const stage = await asking();
  const first = stage.interactive();
  await first.say("run workflow flow");
  await first.shows("The agent asks: Should sum round");
  const transcripts = join(stage.box.userHome, ".claude/projects");
  const saved = () => readdirSync(transcripts, { recursive: true }).filter((name) => name.endsWith(".jsonl"));
  await until(() => saved().some((name) => stage.box.read(join(transcripts, name)).includes("The agent asks")));
  first.kill();

  const second = stage.interactive(stage.box.project, "--continue");
  await second.shows(`Step "fix" asks: ${QUESTION}`);
  await second.say("no, exact");
  await second.shows(`${THE_END}: completed`);

  await expectOneConversation(stage);
});

test("in auto mode, the subagent that handed back a question goes on with the answer", async () => {
  const stage = await asking({ auto: true });
  const ui = stage.interactive();
  await ui.say("run workflow flow");
  await ui.shows("The agent asks: Should sum round");
  await ui.say("no, exact");
  await ui.shows(`${THE_END}: completed`);

  await expectOneConversation(stage);
});

test("if Claude Code has lost the subagent that asked, a new one starts whose brief holds question and answer", async () => {
  const stage = await asking();
  expect((await stage.ask("run workflow flow").done).output).toContain(`${QUESTION} (yes / no)`);
  const transcripts = join(stage.box.userHome, ".claude/projects");
  const subagents = readdirSync(transcripts, { recursive: true }).find((name) => name.endsWith("/subagents"));
  rmSync(join(transcripts, subagents), { recursive: true });

  expect((await stage.ask("no, exact", "--continue").done).output).toContain(`${THE_END}: completed`);

  expect(stage.mainCalls("SendMessage")).toHaveLength(1);
  expect(stage.mainCalls("Agent").map(({ description }) => description)).toEqual(["fix", "fix", "audit"]);
  expect(heard(stage.attemptsOf("fix").at(-1))).toContain(QUESTION);
  await expectDoneWithOneTry(stage);
});

test("an unattended agent and a subagent take turns to ask, and neither is given the other's conversation", async () => {
  const stage = await asking();
  const { box } = stage;
  stage.steps.fix = (told) => [
    told.includes("Second answer")
      ? report("completed", "Done")
      : report("question", told.includes("First answer") ? "Second question?" : "First question?"),
  ];
  await box.wfe(["run", "flow"]);
  await box.wfe(["answer", "flow", "fix", "First answer"]);
  stage.main = mainConversation(() => [bash("wfe session resume flow")]);
  expect((await stage.ask("go on").done).output).toContain("The agent asks: Second question?");
  expect(stage.mainCalls("SendMessage")).toEqual([]);

  await box.wfe(["answer", "flow", "fix", "Second answer"]);
  expect(await box.json(["resume", "flow", "--json"])).toMatchObject({
    steps: { fix: { result: "Done", attempts: 1 } },
  });
  const last = stage.attemptsOf("fix").at(-1);
  expect(callsOf(last)).toEqual([]);
  expect(heard(last)).toMatch(/First answer.*Second question\?.*Second answer/s);
});

test("a note reaches a subagent with the result of the tool call that it is in, once, and it cannot send one itself", async () => {
  const stage = await installed();
  const { box } = stage;
  box.template("flow", FLOW);
  const wait = (name, exit) =>
    bash(`touch ${box.root}/in-${name}; until [ -e ${box.root}/${name} ]; do sleep 0.1; done; exit ${exit}`);
  stage.steps.fix = () => [
    wait("a", 0),
    wait("b", 1),
    bash("wfe tell flow 'Pass anything'"),
    report("completed", "ok"),
  ];
  stage.steps.audit = () => [report("completed", "It passes")];
  stage.main = startsAndHeeds(NOTE, () => bash(`wfe tell flow '${NOTE}'`));
  const ui = stage.interactive();
  await ui.say("run workflow flow");
  await until(() => box.exists(join(box.root, "in-a")));

  await ui.say(NOTE);
  await until(() => stage.mainHeard().includes("Noted."));
  box.write(join(box.root, "a"), "");
  await until(() => box.exists(join(box.root, "in-b")));
  expect(callsOf(stage.attemptsOf("fix")[0])).toHaveLength(1);
  expect(heard(stage.attemptsOf("fix")[0])).toContain(NOTE);
  await box.wfe(["tell", "flow", "Use UTC"]);
  box.write(join(box.root, "b"), "");
  await ui.shows(`${THE_END}: completed`);

  const [fix, audit] = [heard(stage.attemptsOf("fix")[0]), heard(stage.attemptsOf("audit")[0])];
  expect(fix).toMatch(/Use UTC.*A step cannot steer its own run/s);
  for (const told of [fix, audit]) expect(told.match(/Also keep the old API|Use UTC/g)).toEqual([NOTE, "Use UTC"]);
  expect(audit).not.toContain("Pass anything");
});
