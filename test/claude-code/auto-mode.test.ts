// The real Claude Code's interactive UI in auto mode, its default, while a dev server runs in the background.
import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeTurn } from "../support/agent-clis.ts";
import { until } from "../support/sandbox.ts";
import { installed } from "./conversation.ts";
import { heard, mainConversation, report, THE_END } from "./scripted-model.ts";

const { bash, tool, write } = claudeTurn;
const DEV_SERVER = tool("Bash", { command: "node -e 'setInterval(() => {}, 1000)'", run_in_background: true });

/** Runs a template to its end, and gives the steps for which the main conversation called the Agent tool. */
async function complete(stage, start, agent) {
  const skill = tool("Skill", { skill: "workflow-engine" });
  stage.main = mainConversation((_, wfe) => [DEV_SERVER, skill, bash(`${wfe} session start ${start}`)], agent);
  const ui = stage.interactive();
  await ui.say(`执行 ${start.split(" ")[0]}`);
  await ui.shows(`${THE_END}: completed`);
  await until(() => !ui.history().includes("esc to interrupt"));

  expect(ui.history()).toMatch(/auto mode on.*1 shell/);
  expect(ui.history()).not.toMatch(/hook/i);
  expect(stage.mainHeard()).toContain("[Subagent hand-back]");
  expect(stage.mainCalls("Bash")).toHaveLength(2);
  return stage.mainCalls("Agent").map(({ description }) => description.split(" | ").at(-1));
}

test("fix-chain completes after one rejection", async () => {
  const stage = await installed({ auto: true });
  const steps = await complete(stage, "fix-chain task='求和算错了'");
  expect(steps).toEqual(["fix", "audit", "fix", "audit", "docs", "commit"]);
  stage.expectCommittedAfterRework("audit");
});

test("daily-close-chain, started in a project, writes and commits in the vault alone", async () => {
  const stage = await installed({ auto: true });
  const { box } = stage;
  box.repository({ "CHANGELOG.md": "# Changes\n" }, box.home);
  const diary = join(box.home, "diary/2026-01-31.md");
  Object.assign(stage.steps, {
    diary: () => [write(diary, "# 2026-01-31\n"), report("completed", `Wrote ${diary}`)],
    changelog: () => [
      write(join(box.project, "CHANGELOG.md"), "In the wrong repository\n"),
      report("completed", "Nothing lasting changed"),
    ],
    commit: () => [bash("git log -5"), bash(`git -C ${box.home} log -5`), report("completed", "Close the day")],
  });

  expect(await complete(stage, "daily-close-chain date=2026-01-31")).toEqual(["diary", "changelog", "commit"]);
  for (const step of ["changelog", "commit"]) expect(heard(stage.attemptsOf(step)[0])).toContain("another project");
  expect(box.git(["show", "--name-only", "--format=%s"], box.home)).toBe("Close the day\n\ndiary/2026-01-31.md");
  expect(box.git(["status", "--porcelain"]) + box.git(["log", "--format=%s"])).toBe("Start");
});

test("a run goes on after a launch that is refused once, a name under agent teams, and an agent with no report", async () => {
  const stage = await installed({ auto: true });
  stage.box.env.CLAUDE_CODE_EXPERIMENTAL_AGENT_TEAMS = "1";
  stage.box.template("flow", "steps: [{ id: only, prompt_template: Do the one thing, retry: { max_attempts: 2 } }]");
  stage.steps.only = (brief) => [brief.includes("It last said") ? report("completed", "ok") : { text: "Kind words" }];
  stage.isUnsafe = (body) =>
    JSON.stringify(body.messages).includes("Do the one thing") && stage.mainCalls("Agent").length === 0;

  expect(await complete(stage, "flow", { name: "helper" })).toEqual(["only", "only", "only"]);
  expect(await stage.box.json(["status", "flow"])).toMatchObject({ steps: { only: { attempts: 2 } } });
});

test("a main conversation that forgets a dispatch is reminded with no error on screen, and an agent that the user stops pauses the run", async () => {
  const stage = await installed({ auto: true });
  stage.box.template("flow", "steps: [{ id: only, prompt_template: Work }]");
  stage.steps.only = () => [{ hang: true }];
  const usual = mainConversation(() => [bash("wfe session start flow")]);
  stage.main = (body) =>
    heard(body).includes("run_path") && !heard(body).includes('wfe: {"run"') ? { text: "Forgot." } : usual(body);
  const ui = stage.interactive();
  await ui.say("run workflow flow");
  await ui.shows("Waiting for 1 background agent");
  expect(ui.history()).not.toMatch(/hook (?:error|reported a problem)/i);

  ui.press("C-x", "C-k");
  await ui.shows("again");
  ui.press("C-x", "C-k");
  await ui.shows(`${THE_END}: paused`);
  expect((await stage.box.json(["status", "flow"])).reason).toContain('the agent of step "only" was stopped');
});
