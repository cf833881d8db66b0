// A subagent of the real `claude` meets a usage limit.
import { expect, test } from "vitest";
import { claudeResetTimeIn } from "../../src/providers/outages.ts";
import { subscribe, usageLimit } from "../providers/usage-limit.ts";
import { scriptAgent } from "../support/agent.ts";
import { claudeTurn } from "../support/agent-clis.ts";
import { installed } from "./conversation.ts";
import { mainConversation } from "./scripted-model.ts";

test("a fallback takes over from a subagent until the limit resets, and a step without one waits", async () => {
  const stage = await installed();
  const { box } = stage;
  subscribe(box);
  const agent = scriptAgent(box, {}, { provider: "claude" });
  box.template(
    "flow",
    `
    steps:
      - { id: build, fallback: scripted, prompt_template: x }
      - { id: polish, depends_on: build, fallback: scripted, prompt_template: x }
      - { id: judge, depends_on: polish, prompt_template: x }`,
  );
  const limit = usageLimit(3 * 86_400)();
  stage.steps.build = () => [limit];
  stage.main = mainConversation(() => [claudeTurn.bash("wfe session start flow")]);

  const { output } = await stage.ask("Run flow", "--output-format=stream-json", "--verbose").done;

  expect(stage.mainHeard()).toMatch(/First tell the user: .*outside the conversation.*: build \(scripted\), polish/);
  expect(output).toMatch(/says: Claude is unavailable\. Step \\"build\\" goes on outside the conversation/);
  expect([agent.steps(), stage.mainCalls("Agent").length]).toEqual([["build", "polish"], 1]);
  expect(agent.callsOf("build")[0].brief).toContain("done part of the work");
  const { status, reason, steps } = await box.json(["status", "flow"]);
  expect([status, steps.build.attempts, steps.judge.status]).toEqual(["paused", 1, "pending"]);
  const reset = new Date(1000 * limit.headers["anthropic-ratelimit-unified-reset"] + 60_000).toISOString();
  expect(reason).toContain(`unavailable until ${reset.slice(0, 16).replace("T", " ")}`);
  expect((await box.json(["session", "resume", "flow"])).dispatch).toMatchObject([{ id: "judge" }]);
});

test.each([
  ["resets 10:42pm (UTC)", new Date(2030, 5, 1, 22, 43)],
  ["resets 12am (UTC)", new Date(2030, 5, 2, 0, 1)],
  ["resets Jun 3, 5pm (UTC)", new Date(2030, 5, 3, 17, 1)],
  ["resets Jan 3, 2031 at 5:30am (UTC)", new Date(2031, 0, 3, 5, 31)],
  ["Overloaded", undefined],
])("a subagent's error %j tells when Claude is back", (error, time) => {
  expect(claudeResetTimeIn(error, new Date(2030, 5, 1, 20))).toBe(time?.getTime());
});
