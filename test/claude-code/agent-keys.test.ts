import { expect, test } from "vitest";
import { claudeTurn } from "../support/agent-clis.ts";
import { installed } from "./conversation.ts";
import { mainConversation, report, THE_END } from "./scripted-model.ts";

test("a subagent gets its step's effort, and one that cannot continue a conversation is announced", async () => {
  const stage = await installed();
  stage.box.template(
    "flow",
    `
    steps:
      - { id: plan, effort: max, access: read, prompt_template: x }
      - { id: build, depends_on: plan, continues: plan, effort: none, prompt_template: x }`,
  );
  stage.steps.plan = stage.steps.build = () => [report("completed", "done")];
  stage.main = mainConversation(() => [claudeTurn.bash("wfe session start flow")]);
  expect((await stage.ask("Run flow").done).output).toContain(`${THE_END}: completed`);
  expect(["plan", "build"].map((step) => stage.attemptsOf(step)[0].output_config.effort)).toEqual(["max", "low"]);
  expect(stage.mainHeard()).toMatch(/First tell the user: .*start a new conversation.*: build\./);
  expect((await stage.box.wfe(["logs", "flow", "build"])).stdout).toContain("Starting a new conversation");
});
