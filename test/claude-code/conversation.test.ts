import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeTurn } from "../support/agent-clis.ts";
import { until } from "../support/sandbox.ts";
import { installed } from "./conversation.ts";
import { heard, mainConversation, THE_END } from "./scripted-model.ts";

const { bash, tool } = claudeTurn;
const SKILL = tool("Skill", { skill: "workflow-engine" });
const BLOCKING = { run_in_background: false };
const PERSONA = `${"Trust nothing that you have not traced yourself. ".repeat(850)}Here the persona ends.`;

const resumeNoticed = (told) => [bash(`wfe session resume ${/<run> = (\S+)/.exec(told)?.[1]}`)];

/** Makes the first attempt of a step wait for ever, and resolves once it does. */
function hangIn({ steps }, id) {
  const usual = steps[id];
  return new Promise((reached) => {
    steps[id] = () => {
      steps[id] = usual;
      reached();
      return [{ hang: true }];
    };
  });
}

test("without hooks, the main conversation follows the skill through fix-chain with background agents, passing on each report", async () => {
  const stage = await installed({ shellIsGuarded: false });
  stage.main = mainConversation((_, wfe) => [SKILL, bash(`${wfe} session start fix-chain task='求和算错了'`)]);

  const { output } = await stage.ask("执行 fix-chain", "--settings", '{"disableAllHooks":true}').done;

  expect(output).toContain(`${THE_END}: completed`);
  stage.expectCommittedAfterRework("audit");
  expect(stage.mainHeard()).toContain("<task-notification>");
  expect(stage.mainCalls("Agent").map(({ description }) => description)).toEqual([
    "tetsu | fix",
    "shin | audit",
    "tetsu | fix",
    "shin | audit",
    "fumio | docs",
    "tetsu | commit",
  ]);
  expect(stage.mainCalls("Bash")).toHaveLength(7);
});

test.each([
  ["with -p and blocking agents", false],
  ["in the interactive UI with background agents", true],
])("%s, review-chain takes one engine call and one Agent call an attempt", async (_, isInteractive) => {
  const stage = await installed();
  stage.box.write(join(stage.box.home, "agents/Auditor/shin/WhoAmI.md"), PERSONA);
  const opening = () => [
    SKILL,
    bash("wfe session start review-chain scope=sum.js"),
    bash("git commit --allow-empty -am 'Too early'"),
  ];
  stage.main = mainConversation(opening, isInteractive ? {} : BLOCKING);

  if (isInteractive) {
    const ui = stage.interactive();
    await ui.say("run workflow review-chain");
    await ui.shows(`${THE_END}: completed`);
  } else {
    expect((await stage.ask("run workflow review-chain").done).output).toContain(`${THE_END}: completed`);
  }

  stage.expectCommittedAfterRework("recheck");
  expect(stage.mainHeard().includes("Async agent launched")).toBe(isInteractive);
  expect(stage.mainCalls("Bash").filter(({ command }) => command.includes("wfe"))).toHaveLength(1);
  expect(stage.mainCalls("Agent").map(({ description }) => description.split(" | ")[1])).toEqual([
    "correctness",
    "security",
    "design",
    "fix",
    "recheck",
    "fix",
    "recheck",
    "commit",
  ]);
  expect(stage.mainHeard()).toMatch(/Do not commit now: .*"correctness" has not passed.*\n.*Call the Agent tool/);
  expect(PERSONA.length).toBeGreaterThan(40_000);
  expect(heard(stage.attemptsOf("correctness")[0])).toContain(PERSONA);
  expect(JSON.stringify(stage.mainRequests())).not.toContain("Trust nothing");
});

test("a run goes from a killed Claude Code to wfe resume, and from that, killed too, to a new conversation", async () => {
  const stage = await installed();
  const { box } = stage;
  stage.main = mainConversation(() => [SKILL, bash("wfe session start fix-chain task='求和算错了'")], BLOCKING);
  const first = stage.ask("执行 fix-chain");
  await hangIn(stage, "audit");
  first.child.kill("SIGKILL");
  await first.done;

  const unattended = box.start(["resume", "fix-chain"]);
  await hangIn(stage, "docs");
  unattended.child.kill("SIGKILL");
  await until(async () => !(await box.json(["check"]))[0].active);

  stage.main = mainConversation(resumeNoticed, BLOCKING);
  const { output } = await stage.ask("继续").done;

  expect(stage.mainHeard()).toContain("发现未完成工作流：fix-chain (2/4 步完成)，停在 docs");
  expect(output).toContain(`${THE_END}: completed`);
  expect(stage.mainCalls("Agent").map(({ description }) => description)).toEqual(["fumio | docs", "tetsu | commit"]);
  expect(stage.attemptsOf("fix")).toHaveLength(2);
  stage.expectCommittedAfterRework("audit");
  expect(await box.json(["check"])).toEqual([]);
});

test("the user sees the notice, and the run loses nothing to /compact and /clear while its agent works", async () => {
  const stage = await installed();
  const { box } = stage;
  const gate = join(box.root, "gate");
  const { fix } = stage.steps;
  stage.steps.fix = (brief) => [bash(`until [ -e ${gate} ]; do sleep 0.1; done`), ...fix(brief)];
  await box.json(["create", "fix-chain", "task=求和算错了"]);
  stage.main = mainConversation(resumeNoticed);
  const ui = stage.interactive();

  await ui.shows("发现未完成工作流：fix-chain (0/4 步完成)，停在 fix");
  await ui.say("继续");
  await ui.shows("Waiting.");
  stage.main = mainConversation(() => []);
  await ui.say("/compact");
  await ui.shows("Compacted");
  await ui.say("How far is it?");
  await until(() => stage.mainHeard().includes("How far is it?"));
  expect(stage.mainHeard()).toContain("你正在驱动工作流 fix-chain");
  await ui.say("/clear");
  await ui.shows("工作流运行中：fix-chain");
  box.write(gate, "");

  await ui.shows(`${THE_END}: completed`);
  expect(stage.mainCalls("Bash")).toEqual([]);
  stage.expectCommittedAfterRework("audit");
});
