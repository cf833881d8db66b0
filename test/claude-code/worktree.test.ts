import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeTurn } from "../support/agent-clis.ts";
import { sandbox } from "../support/sandbox.ts";
import { installed } from "./conversation.ts";
import { heard, mainConversation, report, THE_END } from "./scripted-model.ts";

const { bash, write } = claudeTurn;

test("with session start --worktree, a subagent works in the run's tree once that is set up", async () => {
  const stage = await installed({}, "--allow-home");
  const { box } = stage;
  box.write(join(box.project, ".git/info/exclude"), "built\n");
  box.template(
    "t",
    `steps:
      - { id: fix, prompt_template: Fix sum.js, verify: "grep -q + fixed.js" }
      - { id: commit, depends_on: fix, prompt_template: Commit, verify: [wfe, commit] }`,
  );
  stage.steps.fix = (brief) => {
    const folder = /working folder is (.*)/.exec(brief)[1];
    return [
      write(join(box.project, "fixed.js"), "astray\n"),
      write(join(folder, "fixed.js"), "a + b\n"),
      bash(`cd ${folder} && cat built`),
      bash("touch astray-by-shell"),
      report("completed", "It adds now"),
    ];
  };
  const start = "wfe session start t --worktree --setup 'echo set-up-$((1 + 1)) > built'";
  stage.main = mainConversation(() => [bash(start)], { run_in_background: false });

  // This user allows edits only in Claude Code's working folders.
  const flags = ["--permission-mode", "acceptEdits", "--allowedTools=Bash"];
  const { output } = await stage.claude(["-p", "run t", ...flags]);

  expect(output, stage.mainHeard().slice(-3000)).toContain(`${THE_END}: completed`);
  expect(stage.mainHeard()).not.toContain("/add-dir");
  expect(stage.mainCalls("Agent")).toHaveLength(2);
  expect(heard(stage.attemptsOf("fix").at(-1))).toContain("set-up-2");
  const branch = box.git(["branch", "--list", "--format=%(refname:short)", "wfe/*"]);
  expect(box.git(["log", "-1", "--format=%s", "--name-only", branch])).toContain("fixed.js");
  expect(box.git(["status", "--short", "--ignored"])).toBe("");
  expect(readdirSync(join(box.userHome, ".local/share/wfe/worktrees"))).toEqual([".gitignore"]);
});

test("a user whose settings do not cover the run's tree is told how to allow it", async () => {
  const box = sandbox({ CLAUDECODE: "1" });
  box.repository();
  box.template("t", "steps: [{ id: a, prompt_template: x }]");
  const { message } = await box.json(["session", "start", "t", "--worktree"]);
  expect(message).toMatch(/\/add-dir \S+\/worktrees\/project-run_t.*wfe install --allow-home/s);
});
