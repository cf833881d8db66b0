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

test("an unknown scope is said before the first agent, and a resume can correct it", async () => {
  const box = desk({ files });
  const refused = await box.run("review-chain", { scope: "src/logn.js", fix: "false" });
  expect([refused.exit, box.briefs("security")]).toEqual([1, []]);
  expect(refused.said).toContain('No file, commit or branch here matches "src/logn.js"');

  expect((await box.drive(["resume", refused.run_path, "scope=src/login.js"])).exit).toBe(0);
  expect(box.briefs("security")[0]).toContain("- src/login.js");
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
  /** The files that are listed, or the error. */
  const resolved = async (scope, { fix = true, cwd = "" } = {}) => {
    const options = { cwd: join(box.project, cwd), env: { WFE_RUN: run_path, WFE_STEP: "scope" } };
    const { status, stdout, stderr } = await box.wfe(["scope", `--fix=${fix}`, "--", scope], options);
    return status === 0 ? [...stdout.matchAll(/^- (.*?)(?: \(\+.*)?$/gm)].map(([, path]) => path).join("|") : stderr;
  };
  const refused = (text) => expect.stringContaining(text);
  const cases = [
    ["", "own-modified.txt|own-staged.txt|own-untracked.txt"],
    ["staged", "own-staged.txt"],
    ["HEAD", "b.js"],
    [first, "src/a.js"],
    ["main~1", "app.txt|own-modified.txt|own-staged.txt|src/login.js|src/my notes.txt"],
    ["topic", "b.js|src/a.js"],
    ["elsewhere..HEAD", "b.js|main.txt|src/a.js"],
    ["main.. -- .", "src/a.js", { cwd: "src" }],
    ["elsewhere", "far.txt", { fix: false }],
    ["src/my notes.txt", "src/my notes.txt"],
    ["app.txt，src/*.js", "app.txt|src/a.js|src/login.js"],
    ["sessions", "src/login.js"],
    ["the main loop", ""],
    ["登录功能", ""],
    ["elsewhere", refused("fix=false")],
    ["main", refused("scope=main..HEAD")],
    ["HEAD..HEAD", refused("nothing to review")],
    ["mian", refused('matches "mian"')],
    ["app.txt mian..HEAD", refused('matches "mian..HEAD"')],
    ["--output=pwned", refused("No file")],
  ];

  const found = await Promise.all(cases.map(async ([scope, , options]) => [scope, await resolved(scope, options)]));

  expect(found).toEqual(cases.map((each) => each.slice(0, 2)));
  box.git(["stash", "-u"]);
  expect(await resolved("")).toBe("b.js");
});

test("outside git, a review needs its files named", async () => {
  const box = desk({ files, git: false });
  expect((await box.run("review-chain", {})).said).toContain("Name the files");
  expect((await box.drive(["resume", "review-chain", "scope=src", "fix=false"])).exit).toBe(0);
  expect(box.briefs("design")[0]).toContain(`- ${join(box.project, "src")}`);
});
