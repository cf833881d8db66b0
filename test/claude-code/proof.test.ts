// `writes` and a referred check, with the real `claude`.
import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeTurn } from "../support/agent-clis.ts";
import { installed } from "./conversation.ts";
import { heard, mainConversation, report, THE_END } from "./scripted-model.ts";

const { bash, write } = claudeTurn;

const FLOW = `
  steps:
    - { id: fix, prompt_template: Fix it, verify: sh check.sh, protect: [check.sh], writes: [sum.js, check.sh] }
    - { id: audit, depends_on: fix, access: read, prompt_template: Audit }`;

test("a subagent is held to its writes, and its changed test goes to the user, whose approval lets the run go on", async () => {
  const stage = await installed();
  const { box } = stage;
  box.write("check.sh", "grep -q 'a - b' sum.js\n");
  box.template("flow", FLOW);
  stage.steps.fix = () => [
    write(join(box.project, "extra.js"), "x"),
    bash("echo 'exports.sum = (a, b) => a + b;' > sum.js; echo \"grep -q 'a + b' sum.js\" > check.sh"),
    report("completed", "It adds"),
  ];
  stage.steps.audit = () => [report("completed", "It passes")];
  const accept = (told) =>
    bash(/If they accept: (.*?)\\n.*?Afterwards: (wfe session next [\w-]+)/.exec(told).slice(1).join("\n"));
  stage.main = mainConversation((told) => [
    bash("wfe session start flow"),
    undefined,
    told.includes("yes, accept") && accept(told),
  ]);

  const ui = stage.interactive();
  await ui.say("run workflow flow");
  await ui.shows("+grep -q 'a + b' sum.js");
  expect(stage.attemptsOf("audit")).toEqual([]);
  await ui.say("yes, accept");
  await ui.shows(`${THE_END}: completed`);

  expect(heard(stage.attemptsOf("fix")[0])).toMatch(
    /extra\.js is outside this step's "writes".*`sum\.js`, `check\.sh`/,
  );
  expect(box.exists("extra.js")).toBe(false);
  expect(stage.mainCalls("Agent").map(({ description }) => description)).toEqual(["fix", "audit"]);
  expect(stage.mainHeard()).toContain("Accepted by a person: the change to check.sh");
});
