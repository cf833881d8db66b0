// What the bundled templates check for themselves, and what they let an honest agent say.
import { chmodSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { commits, desk, rejects } from "./desk.ts";
import { TODAY } from "./stories.ts";

const files = { "app.txt": "broken\n" };
const task = { task: "app.txt is broken" };
const fix = { write: { "app.txt": "fixed\n" } };

const hook = (box, repository, name, script) =>
  chmodSync(box.write(`${repository}/.git/hooks/${name}`, `#!/bin/sh\n${script}\n`), 0o755);

function expectPausedAt(run, step) {
  expect(run.exit, run.said).toBe(3);
  expect(run.steps[step].status).toBe("failed");
}

describe("a commit", () => {
  test("that the agent makes by itself passes, and is the only one", async () => {
    const box = desk({ files });
    const run = await box.run("fix-chain", task, { fix, commit: commits("app.txt") });
    expect(run.exit, run.said).toBe(0);
    expect(box.git(["log", "--format=%s"])).toBe("The run\nStart");
    box.expectOwnWorkUntouched();
  });

  test("that a pre-commit hook refuses goes back to the fixer, with the hook's output", async () => {
    const box = desk({ files });
    hook(box, box.project, "pre-commit", "if grep -Hn debugger app.txt; then exit 1; fi");
    const script = { fix: [{ write: { "app.txt": "fixed\ndebugger\n" } }, fix], commit: { summary: "Fix the app" } };
    const run = await box.run("fix-chain", task, script);
    expect(run.exit, run.said).toBe(0);
    expect(box.briefs("fix")[1]).toMatch(/app\.txt:2:debugger.*do not change or skip the hook/s);
    expect(box.briefs("audit")).toHaveLength(2);
    const [first, second] = box.briefs("commit");
    expect(first).toContain("your summary, word for word, as the commit message");
    expect(first).not.toMatch(/all that later steps learn|You may edit files/);
    expect(second).not.toContain("debugger");
    expect(box.git(["log", "--format=%s"])).toBe("Fix the app\nStart");
    expect(box.git(["show", "HEAD:app.txt"])).toBe("fixed");
    box.expectOwnWorkUntouched();
  });

  test("whose message a hook refuses twice pauses the run, and no work is redone", async () => {
    const box = desk({ files });
    hook(box, box.project, "commit-msg", `grep -q '^fix: ' "$1" || { echo "Begin with a type"; exit 1; }`);
    const commit = [{ summary: "Fix it" }, { summary: "Fix the app" }, { summary: "fix: the app" }];
    const run = await box.run("fix-chain", task, { fix, commit });
    expectPausedAt(run, "commit");
    expect(box.briefs("commit")[1]).toContain("Begin with a type");
    const resumed = await box.drive(["resume"]);
    expect(resumed.exit, resumed.said).toBe(0);
    expect(box.briefs("fix")).toHaveLength(1);
    expect(box.git(["log", "--format=%s"])).toBe("fix: the app\nStart");
  });

  test("in the vault takes the diary whole, once its writer has mended what a hook refused", async () => {
    const box = desk({ language: "zh" });
    const diary = "diary/2025-03-01.md";
    box.write(`${box.home}/${diary}`, "我自己写的\n");
    hook(box, box.home, "pre-commit", `if grep -Hn TODO ${diary}; then exit 1; fi`);
    const script = {
      diary: { sh: `echo TODO >> ${diary}`, summary: diary },
      changelog: [{}, { write: { [diary]: "我自己写的\n写完了\n" } }],
    };
    const run = await box.run("daily-close-chain", { date: "2025-03-01" }, script);
    expect(run.exit, run.said).toBe(0);
    expect(box.briefs("changelog")[1]).toMatch(/2:TODO.*即使该文件本不归你的任务管/s);
    expect(box.git(["show", `HEAD:${diary}`], box.home)).toBe("我自己写的\n写完了");
    expect(box.uncommitted(box.home)).toEqual([]);
    box.expectOwnWorkUntouched();
  });

  test("that sweeps up the user's work in the project does not complete", async () => {
    const box = desk({ files });
    const run = await box.run("fix-chain", task, { fix, commit: [{ sh: "git add -A; git commit -m All" }, {}] });
    expectPausedAt(run, "commit");
    expect(run.steps.commit.result).toContain("own-modified.txt, own-staged.txt, own-untracked.txt");
  });

  test("that takes along what the user had staged in the vault does not complete", async () => {
    const box = desk({ language: "zh" });
    const script = {
      diary: { write: { "diary/2025-03-01.md": "无事\n" } },
      commit: [{ sh: "git add diary; git commit -m Diary" }, {}],
    };
    const run = await box.run("daily-close-chain", { date: "2025-03-01" }, script);
    expectPausedAt(run, "commit");
    expect(run.steps.commit.result).toContain("own-staged.txt");
  });

  test("may leave out what its report names", async () => {
    const box = desk({ files });
    const script = { fix: { ...fix, sh: "echo ran > test.log" }, commit: { data: { left: ["test.log"] } } };
    const run = await box.run("fix-chain", task, script);
    expect(run.exit, run.said).toBe(0);
    expect(run.steps.commit.result).toContain("test.log");
    expect(box.committed()).toEqual(["app.txt"]);
  });

  test("is not needed when a review finds nothing", async () => {
    const box = desk({ files });
    const run = await box.run("review-chain", {});
    expect(run.exit, run.said).toBe(0);
    expect(box.briefs("security")[0]).toContain("- own-modified.txt (+1 -1)");
    expect(run.said).toContain("Nothing was verified");
    expect(box.committed()).toEqual([]);
  });

  test("is not needed outside git", async () => {
    const box = desk({ files, git: false });
    const run = await box.run("fix-chain", task, { fix });
    expect(run.exit, run.said).toBe(0);
    expect(box.read("app.txt")).toBe("fixed\n");
  });
});

describe("fix-chain", () => {
  test("shows a fixer the output of the test that it claimed to pass, before any audit", async () => {
    const box = desk({ files });
    const test = 'grep -q fixed app.txt || { echo "app.txt says $(cat app.txt)"; exit 1; }';
    const run = await box.run("fix-chain", { ...task, test }, { fix: [{}, fix] });
    expect(run.exit, run.said).toBe(0);
    expect(box.briefs("fix")[1]).toContain("app.txt says broken");
    expect(box.briefs("audit")).toHaveLength(1);
  });

  test("pauses, with nothing committed, when the auditor rejects a third time", async () => {
    const box = desk({ files });
    const run = await box.run("fix-chain", task, { fix, audit: rejects("No") });
    expectPausedAt(run, "audit");
    expect(box.briefs("fix")).toHaveLength(3);
    expect(box.briefs("commit")).toEqual([]);
  });
});

describe("a note", () => {
  test.each([
    ["was never written", { summary: "Wrote diary/2025-03-01.md" }],
    ["is empty", { write: { "diary/2025-03-01.md": "" } }],
    ["is for another day", { write: { "diary/2025-02-28.md": "A day\n" } }],
  ])("that %s does not complete its step", async (_, diary) => {
    const box = desk();
    const run = await box.run("daily-close-chain", { date: "2025-03-01" }, { diary });
    expectPausedAt(run, "diary");
    expect(box.briefs("diary")[1]).toContain("The summary names no note");
  });

  test("that was complete already needs no change", async () => {
    const box = desk();
    box.write(`${box.home}/Daily notes/2025-03-01.md`, "All said.\n");
    const diary = { summary: "Daily notes/2025-03-01.md lacks nothing." };
    const run = await box.run("daily-close-chain", { date: "2025-03-01" }, { diary });
    expect(run.exit, run.said).toBe(0);
  });
});

describe("a claim", () => {
  const tabs = { write: { "memory/tabs.md": "Tabs\n" } };
  const readme = { write: { "projects/site/README.md": "# site\n" } };
  const diary = { write: { "diary/2025-03-01.md": "A day\n" } };
  const record = { write: { "record.md": TODAY } };
  const INPUTS = {
    memory: { source: "talk.md" },
    "project-init": { name: "site" },
    "daily-close": { date: "2025-03-01" },
    define: { agent: "mei", type: "Writer", purpose: "Translates" },
    feedback: { feedback: "Ask first" },
  };

  function claiming(chain, step, summary, earlier, language = "en") {
    const box = desk({ language, git: false });
    for (const name of ["talk.md", "README.md"]) box.write(`${box.home}/${name}`, "An older note\n");
    return box.run(`${chain}-chain`, INPUTS[chain], { ...earlier, [step]: { summary } });
  }

  test.each([
    ["memory", "extract", "From talk.md I saved memory/ghost.md", {}],
    ["memory", "extract", "Saved three memories", {}],
    ["memory", "extract", "Saved two memories; nothing else was worth it", {}],
    ["memory", "link", "Linked memory/ghost.md", { extract: tabs }],
    ["memory", "index", "Wrote memory/README.md", { extract: tabs }],
    ["project-init", "moc", "Mapped projects/site/README.md in projects/site/site MOC.md", { create: readme }],
    ["daily-close", "changelog", "Added a line to CHANGELOG.md", { diary }],
    ["define", "docs", "Entered in agents/roster.md", { define: { write: { "agents/Writer/mei/WhoAmI.md": "Mei" } } }],
    ["feedback", "digest", "The rule is in CLAUDE.md", { record }],
    ["feedback", "docs", "Updated feedback/INDEX.md", { record }],
  ])("of %s-chain's %s does not complete it: %s", async (chain, step, summary, earlier) => {
    const run = await claiming(chain, step, summary, earlier);
    expectPausedAt(run, step);
    expect(run.steps[step].result).toContain("The summary names no note");
  });

  test.each([
    ["memory", "extract", "Nothing in talk.md will last", {}, "en"],
    ["memory", "extract", "这段对话里没有值得记的", {}, "zh"],
    ["project-init", "moc", "没有改动：地图已经齐全", { create: readme }, "zh"],
    ["daily-close", "changelog", "**「没有改动」**：还不需要 CHANGELOG.md", { diary }, "zh"],
    ["feedback", "digest", "No change: it belongs in the project's CLAUDE.md", { record }, "en"],
  ])("that %s-chain's %s had nothing to write completes it: %s", async (...story) => {
    const run = await claiming(...story);
    expect(run.exit, run.said).toBe(0);
  });
});

test("wfe noted finds a path however a summary sets it off, and only within its folder", async () => {
  const box = desk({ git: false });
  for (const path of [`${box.home}/笔记/我的 想法.md`, "outside.md"]) box.write(path, "Text\n");
  const passes = async (summary) => {
    const input = JSON.stringify({ outcome: "completed", summary });
    return (await box.wfe(["noted", box.home], { input })).status === 0;
  };
  const answer = `Done.\n${JSON.stringify({ outcome: "completed", summary: "Wrote:\n笔记/我的 想法.md" })}`;
  for (const summary of ["已写入笔记/我的 想法.md。", "See `~/mem/mem/笔记/我的 想法.md`.", answer])
    expect(await passes(summary), summary).toBe(true);
  for (const summary of [`${box.project}/outside.md`, "../../../project/outside.md", "old/笔记/我的 想法.md"])
    expect(await passes(summary), summary).toBe(false);
  expect((await box.wfe(["noted"])).stderr).toContain("verify: [wfe, noted]");
});

describe("define-chain", () => {
  const inputs = { agent: "mei", type: "Writer", purpose: "Translates" };

  test("does not complete without the persona's file", async () => {
    const run = await desk().run("define-chain", inputs);
    expectPausedAt(run, "define");
    expect(run.steps.define.result).toContain("agents/Writer/mei/WhoAmI.md is missing");
  });

  test("does not accept a type that leads out of agents/", async () => {
    const define = { write: { "agents/../mei/WhoAmI.md": "You translate.\n" } };
    const run = await desk().run("define-chain", { ...inputs, type: ".." }, { define });
    expectPausedAt(run, "define");
    expect(run.steps.define.result).toContain('".." cannot name a folder');
  });
});

test("audit-chain takes a file under ~, and does not complete if the fixer removed it", async () => {
  const box = desk();
  box.write(`${box.userHome}/rules/CLAUDE.md`, "Be brief.\n");
  const inputs = { file: "~/rules/CLAUDE.md" };
  const kept = await box.run("audit-chain", inputs);
  expect(kept.exit, kept.said).toBe(0);
  expectPausedAt(await box.run("audit-chain", inputs, { fix: { sh: "rm -f ~/rules/CLAUDE.md" } }), "fix");
});
