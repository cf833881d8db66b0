// Bundled templates with the real claude, of which only the model is scripted.
import { join } from "node:path";
import { expect, test } from "vitest";
import { claudeTurn, promptOf, toolResultsOf, withClaude } from "../support/agent-clis.ts";
import { desk } from "./desk.ts";

const { bash, report, tool, write } = claudeTurn;

test("claude completes fix-chain unattended, through a rejected audit by an auditor who cannot write", async () => {
  const box = desk({ language: "zh", files: { "app.txt": "broken\n" } });
  const finding = "app.txt:1 只修了一半";
  const FIX = "## 任务\\s+修复：";
  const AUDIT = "审计针对这个问题的修复";
  const model = await withClaude(box, [
    { prompt: `${FIX}.*${finding}`, turns: [bash("echo wholly fixed > app.txt"), report("completed", "全部修好")] },
    { prompt: FIX, turns: [bash("echo half fixed > app.txt; echo ran > test.log"), report("completed", "修好了")] },
    {
      prompt: `${AUDIT}.*\\+half fixed`,
      turns: [
        write(join(box.project, "by-auditor.txt"), "text\n"),
        bash("echo by the auditor > app.txt"),
        bash("git commit -am 'By the auditor'"),
        bash("git diff -- app.txt"),
        report("rejected", finding),
      ],
    },
    { prompt: `${AUDIT}.*\\+wholly fixed`, turns: [report("completed", "通过")] },
    {
      prompt: "让文档跟上",
      turns: [write(join(box.project, "CHANGELOG.md"), "- 修好了\n"), report("completed", "已记录")],
    },
    {
      prompt: "为这次修复写提交信息",
      turns: [
        bash("git log -5"),
        bash("git commit -am 自己提交"),
        report("completed", "修好 app", { left: ["test.log"] }),
      ],
    },
  ]);

  const run = await box.drive([
    "run",
    "fix-chain",
    "task=app.txt 坏了",
    "test=grep fixed app.txt",
    "--provider=claude",
  ]);

  expect(run.exit, run.said).toBe(0);
  const starts = model.requests.filter(({ rule, step }) => typeof rule === "number" && step === 0);
  expect(starts.map(({ rule }) => rule)).toEqual([1, 2, 0, 3, 4, 5]);
  expect(promptOf(starts[2])).toContain(finding);
  expect(toolResultsOf(model.requests.findLast(({ rule }) => rule === 2)).at(-1)).toContain("+half fixed");
  expect(box.git(["log", "--format=%s"])).toBe("修好 app\nStart");
  expect(toolResultsOf(model.requests.findLast(({ rule }) => rule === 5))[0]).toContain("Start");
  expect(box.git(["show", "HEAD:app.txt"])).toBe("wholly fixed");
  expect(box.committed()).toEqual(["CHANGELOG.md", "app.txt"]);
  expect(box.uncommitted()).toEqual(["test.log"]);
  box.expectOwnWorkUntouched();
});

test("the diary's writer can read the project where the run started, and can write only in the vault", async () => {
  const box = desk({ files: { "plan.txt": "Ship on Friday\n" } });
  const model = await withClaude(box, [
    {
      prompt: "Write the diary",
      turns: [
        bash(`git -C ${box.project} log --format=subject:%s`),
        tool("Read", { file_path: join(box.project, "plan.txt") }),
        write(join(box.project, "stray.md"), "text\n"),
        write(join(box.home, "diary/2025-03-01.md"), "Planned.\n"),
        report("completed", "diary/2025-03-01.md"),
      ],
    },
    { prompt: "Word the commit message", turns: [bash(`git -C "${box.home}" log -5`), report("completed", "Diary")] },
    { turns: [report("completed", "No lasting change")] },
  ]);

  const run = await box.drive(["run", "daily-close-chain", "date=2025-03-01", "--provider=claude"]);

  expect(run.exit, run.said).toBe(0);
  const [log, plan] = toolResultsOf(model.requests.findLast(({ rule }) => rule === 0));
  expect(log).toContain("subject:Start");
  expect(plan).toContain("Ship on Friday");
  expect(box.uncommitted()).toEqual([]);
  expect(toolResultsOf(model.requests.findLast(({ rule }) => rule === 1))[0]).toContain("Start");
  expect(box.committed(box.home)).toEqual(["diary/2025-03-01.md"]);
});
