// review-chain's scope, and its review without fixes.
import { join } from "node:path";
import { expect, test } from "vitest";
import { desk, LANGUAGES } from "./desk.ts";

const files = { "app.txt": "broken\n", "src/login.js": "// Sessions\n", "src/my notes.txt": "one\n" };
const REVIEWERS = ["correctness", "security", "design"];

test.each(LANGUAGES)("in %s, fix=false gives the findings on a large change, and nothing else", async (language) => {
  const box = desk({ language, files });
  box.write("app.txt", "mended\n");
  box.write("big.txt", "a line of a long new file\n".repeat(20_000));
  const script = {
    correctness: { summary: "Off by one, 100%s \\n $(touch pwned)" },
    design: { summary: "A duplicate" },
  };
  box.write(join(box.root, "agent/script.json"), JSON.stringify(script));

  const { status, stdout, stderr } = await box.wfe(["run", "review-chain", "fix=false"]);

  expect(status, stderr).toBe(0);
  expect(stdout).toContain(script.correctness.summary);
  for (const brief of REVIEWERS.flatMap(box.briefs)) {
    expect(brief).toMatch(/- big\.txt \(\+20000 -0\).*- own-untracked\.txt.*-broken\n\+mended\n/s);
    expect(Buffer.byteLength(brief)).toBeLessThan(32_000);
  }
  const { outputs } = await box.json(["status", "review-chain"]);
  expect(outputs).toMatchObject({ correctness: script.correctness.summary, design: "A duplicate", fixes: "" });
  expect([box.briefs("fix"), box.committed(), box.uncommitted()]).toEqual([[], [], ["app.txt", "big.txt"]]);
});

test("a script that never calls next reviews any text, beside another run and with no warning", async () => {
  const box = desk({ files });
  await box.json(["create", "fix-chain", "task=other work"]);
  const created = await box.wfe(["create", "review-chain", "scope=error-handling", "fix=false"]);
  const { run_path } = JSON.parse(created.stdout);
  expect(created.stderr).toBe("");

  expect(await box.json(["update", run_path, "correctness", "running"])).toMatchObject({ ok: true });

  const { steps } = await box.json(["status", run_path]);
  expect(steps.scope.result).toMatch(/^Notice: the engine resolved no path or commit.*: error-handling\n/);
  const others = await box.json(["next", run_path]);
  expect(others.map(({ prompt }) => /^Scope: .*/m.exec(prompt)[0])).toEqual(Array(2).fill("Scope: error-handling"));
});

test("a worktree in which nothing changed has nothing to merge, and no option in its name", async () => {
  const box = desk({ files });
  box.git(["stash", "-u"]);
  box.write(join(box.root, "agent/script.json"), "{}");
  const { stdout, stderr } = await box.wfe(["run", "review-chain", "fix=false", "--worktree"]);
  expect(stderr).toMatch(/its branch wfe\/\S*review-chain_[\d_]+ has nothing to merge/);
  expect(stderr).not.toContain("Merge it");
  expect(stdout).toMatch(/^scope: Under review: the commit/);
});

test("each kind of scope gives its own files", async () => {
  const box = desk({ files });
  const commit = (path) => {
    box.write(path, `${path} is new\n`);
    box.git(["add", path]);
    box.git(["commit", "-m", `Add ${path}`, path]);
    return box.git(["rev-parse", "--short", "HEAD"]);
  };
  box.git(["switch", "-c", "elsewhere"]);
  commit("far.txt");
  box.git(["switch", "main"]);
  commit("main.txt");
  box.git(["switch", "-c", "topic"]);
  const [first] = [commit("src/a.js"), commit("b.js")];
  const { run_path } = await box.json(["create", "review-chain"]);
  /** The files that are listed, after "?" for a description and "!" for a notice. */
  const resolved = async (scope, { cwd = "" } = {}) => {
    const options = { cwd: join(box.project, cwd), env: { WFE_RUN: run_path, WFE_STEP: "scope" } };
    const { status, stdout, stderr } = await box.wfe(["scope", "--", scope], options);
    expect(status, stderr).toBe(0);
    const mark = stdout.startsWith("Notice") ? "!" : stdout.includes("in the user's words") ? "?" : "";
    return mark + [...stdout.matchAll(/^- (.*?)(?: \(\+.*)?$/gm)].map(([, path]) => path).join("|");
  };
  const uncommitted = "own-modified.txt|own-staged.txt|own-untracked.txt";
  const cases = [
    ["", uncommitted],
    ["uncommitted changes", uncommitted],
    ["the uncommitted changes or, if there are none, the last commit", uncommitted],
    ["the last commit", "b.js"],
    ["最近一次提交", "b.js"],
    ["the last 2 commits in src", "src/a.js"],
    ["staged", "own-staged.txt"],
    ["HEAD", "b.js"],
    [first, "src/a.js"],
    ["main~1", "app.txt|own-modified.txt|own-staged.txt|src/login.js|src/my notes.txt"],
    ["topic", "b.js|src/a.js"],
    ["elsewhere..HEAD", "b.js|main.txt|src/a.js"],
    ["main.. -- .", "src/a.js", { cwd: "src" }],
    ["elsewhere", "!far.txt"],
    ["src/my notes.txt", "src/my notes.txt"],
    ["app.txt，src/*.js", "app.txt|src/a.js|src/login.js"],
    ["src/a.js和src/login.js", "src/a.js|src/login.js"],
    ["src/{a,login}.js", "src/a.js|src/login.js"],
    ["src/**/*.js", "src/a.js|src/login.js"],
    ["src/a.js:1-20", "?src/a.js"],
    ["检查src/a.js的错误处理", "?src/a.js"],
    ["check() in login.js.", "?src/login.js"],
    ["races in the last commit", "?b.js"],
    ["app.txt mian..HEAD", "?app.txt"],
    ["sessions", "!src/login.js"],
    ["the main loop", "!"],
    ["登录/注册流程", "!"],
    ["#12", "!"],
    ["main", "!"],
    ["--output=pwned", "!"],
  ];

  const found = await Promise.all(cases.map(async ([scope, , options]) => [scope, await resolved(scope, options)]));

  expect(found).toEqual(cases.map((each) => each.slice(0, 2)));
  box.git(["stash", "-u"]);
  expect(await resolved("")).toBe("b.js");
});

test("outside git, a review is of the folder, or of the files that are named", async () => {
  const box = desk({ files, git: false });
  const { exit, outputs, run_path } = await box.run("review-chain", { fix: "false" });
  expect([exit, outputs.scope]).toEqual([0, expect.stringMatching(/^Notice: no scope.*the files in \//)]);
  const { stdout } = await box.wfe(["scope", "src"], { env: { WFE_RUN: run_path, WFE_STEP: "scope" } });
  expect(stdout).toContain(`- ${join(box.project, "src")}`);
});
