import { chmodSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { oldGitFolder } from "../support/old-git.mjs";
import { sandbox, until } from "../support/sandbox.ts";

const code = (changes = {}) => Array.from({ length: 12 }, (_, at) => `${changes[at] ?? `line ${at}`}\n`).join("");
const FILES = { "code.txt": code(), "CHANGELOG.md": "# Changes\n", "test/check.sh": "! grep -q broken CHANGELOG.md\n" };

function project() {
  const box = sandbox();
  box.env.PATH = [oldGitFolder(), box.env.PATH].filter(Boolean).join(":");
  box.repository(FILES);
  box.template(
    "work",
    `
    inputs: [{ name: sh, required: true }, { name: test }]
    steps: [{ id: work, run: [sh, -ec, "{{ sh }}"] }]`,
  );
  const worktrees = join(box.userHome, ".local/share/wfe/worktrees");
  return Object.assign(box, {
    async work(sh, ...more) {
      const { stderr } = await box.wfe(["run", "work", `sh=${sh}`, "--worktree", ...more]);
      return /Merge it: wfe merge (\S+)/.exec(stderr)[1];
    },
    commit(path, text) {
      box.write(path, text);
      box.git(["add", path]);
      box.git(["commit", "-m", `Edit ${path}`, path]);
    },
    hook: (name, text) => chmodSync(box.write(`.git/hooks/${name}`, `#!/bin/sh\n${text}\n`), 0o755),
    state: () => ["rev-parse HEAD", "status -s", "diff", "diff --cached"].map((args) => box.git(args.split(" "))),
    leftovers: () =>
      [box.git(["branch", "--list", "wfe/*"]), ...readdirSync(worktrees)].filter((name) => /^[^.]/.test(name)),
  });
}

const entry = (text) => `echo '${text}' >>CHANGELOG.md; git commit -qam '${text}'`;

test("two runs are merged beside the user's edits: one by fast-forward, and one across a rename, through the hooks", async () => {
  const box = project();
  const renames = await box.work("git mv code.txt moved.txt; git commit -qm Move");
  const fixes = await box.work(`printf '${code({ 9: "fixed" })}' >code.txt; git commit -qam Fix`);
  expect((await box.wfe(["show", fixes])).stdout).toMatch(/Take them back: wfe undo .*Merge it: wfe merge /s);
  box.write("code.txt", code({ 1: "staged" }));
  box.git(["add", "code.txt"]);
  box.write("code.txt", code({ 1: "staged", 4: "typed" }));
  box.write("draft.md", "a draft\n");
  const tip = box.git(["rev-parse", box.git(["branch", "--list", "--format=%(refname)", "wfe/*"]).split("\n")[0]]);
  expect(await box.json(["merge", renames, "--json"])).toMatchObject({ outcome: "merged", into: "main", commit: tip });

  box.write("moved.txt", code({ 1: "staged", 9: "the same line" }));
  let before = box.state();
  expect((await box.wfe(["merge", fixes])).stderr).toMatch(/your uncommitted edits overlap.*\n {2}moved.txt/);
  expect(box.state()).toEqual(before);

  box.write("moved.txt", code({ 1: "staged", 4: "typed" }));
  box.hook("pre-merge-commit", "grep fixed moved.txt; exit 1");
  before = box.state();
  expect((await box.wfe(["merge", fixes])).stderr).toMatch(/pre-merge-commit hook refused.*\nfixed/);
  expect(box.state()).toEqual(before);

  box.hook("pre-merge-commit", "true");
  box.hook("commit-msg", 'echo "Seen-by: hook" >>"$1"');
  box.hook("post-merge", 'git diff --name-only ORIG_HEAD HEAD >>"$HOME/post-merge"');
  expect((await box.wfe(["merge", fixes])).stdout).toMatch(/^Merged wfe\/\S+ into main \(\w{7}\): 1 file changed/);
  expect(box.git(["log", "-1", "--format=%an %P %B"])).toMatch(
    new RegExp(`^Test ${tip} \\w+ Merge branch.*Seen-by`, "s"),
  );
  expect(box.read(join(box.userHome, "post-merge"))).toBe("moved.txt\n");
  expect(box.git(["status", "-s"])).toBe("MM moved.txt\n?? draft.md");
  expect(`${box.git(["show", ":moved.txt"])}\n`).toBe(code({ 1: "staged", 9: "fixed" }));
  expect(box.read("moved.txt")).toBe(code({ 1: "staged", 4: "typed", 9: "fixed" }));
  expect(box.leftovers()).toEqual([]);

  before = box.state();
  expect(await box.json(["merge", fixes, "--json"])).toMatchObject({ outcome: "already-merged" });
  expect(box.state()).toEqual(before);
  const { stdout: shown } = await box.wfe(["show", fixes]);
  expect(shown).toContain("The work is merged into main");
  expect(shown).not.toContain("wfe undo");
  expect((await box.wfe(["diff", fixes])).stdout.match(/^[-+]\w.*/gm)).toEqual(["-line 9", "+fixed"]);
});

test("it refuses an unfinished run, a run's own step, uncommitted work in the run's tree, and a run with no branch", async () => {
  const box = project();
  box.template("asks", "steps: [{ id: ask, approval: Go on? }]");
  await box.wfe(["run", "asks", "--worktree"]);
  expect((await box.wfe(["merge", "run_asks"])).stderr).toContain("the run has not finished");
  const run = await box.work(`${entry("Done")}; echo left >left.txt`);
  expect((await box.wfe(["merge", run])).stderr).toMatch(/has uncommitted work:\n {2}left.txt/);
  expect((await box.wfe(["merge", run], { env: { WFE_RUN: run } })).stderr).toMatch(/own run/);
  box.template("plain", "steps: [{ id: a, run: exit 0 }]");
  await box.wfe(["run", "plain"]);
  expect((await box.wfe(["merge", "run_plain"])).stderr).toContain("no branch to merge");
  expect(box.git(["log", "--format=%s"])).toBe("Start");
});

test("a merge brings no other branch's commits, and does not claim work that a reset has taken away", async () => {
  const box = project();
  box.git(["switch", "-qc", "feature"]);
  box.commit("wip.txt", "wip\n");
  const run = await box.work(entry("Done"));
  box.git(["switch", "-q", "main"]);
  expect((await box.wfe(["merge", run])).stderr).toMatch(/commits of feature that main lacks.*git cherry-pick/s);
  expect(box.git(["log", "--format=%s"])).toBe("Start");

  box.git(["switch", "-q", "feature"]);
  const { commit } = await box.json(["merge", run, "--json"]);
  box.git(["reset", "-q", "--hard", "HEAD~"]);
  expect(await box.wfe(["merge", run])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`git merge ${commit}`),
  });
});

test("a completed run's held work can be taken, and a merge names what it leaves out", async () => {
  const box = project();
  const steps = ["a", "b"].map((id) => `{ id: ${id}, isolate: hold, run: "echo ${id} >${id}.txt" }`);
  box.template("tries", `steps: [${steps}]`);
  await box.wfe(["run", "tries", "--worktree"]);
  expect(await outcomeOf(box, ["merge", "run_tries", "a"])).toMatchObject({ outcome: "merged", files: ["a.txt"] });
  const [, tree] = /What is not committed is in (.*)\. Commit it/.exec((await box.wfe(["show", "run_tries"])).stdout);
  expect(box.read(join(tree, "a.txt"))).toBe("a\n");

  rmSync(tree, { recursive: true });
  const { stderr } = await box.wfe(["merge", "run_tries"]);
  expect(stderr).toMatch(
    /held work of these steps is not merged.*\n {2}b\n.*left uncommitted is not merged.*\n {2}a.txt/,
  );
  expect((await box.wfe(["diff", "run_tries", "b"])).stdout).toContain("+b");
});

test("the user's own resolution in a cancelled resolver's tree is not removed", async () => {
  const box = project();
  const agent = scriptAgent(box, {
    resolve: [{ outcome: "question", summary: "Which?" }, { sh: "echo Both >CHANGELOG.md" }],
  });
  const run = await box.work(entry("Theirs"));
  box.commit("CHANGELOG.md", "Mine\n");
  expect(await outcomeOf(box, ["merge", run, "--resolve"])).toMatchObject({ outcome: "resolving" });
  await box.wfe(["cancel", "run_resolve"]);
  const { cwd } = agent.callsOf("resolve")[0];
  const file = box.write(join(cwd, "CHANGELOG.md"), "By hand\n");
  expect((await box.wfe(["merge", run, "--resolve"])).stderr).toContain("was edited after its resolver ended");
  expect(box.read(file)).toBe("By hand\n");

  rmSync(cwd, { recursive: true });
  expect(await outcomeOf(box, ["merge", run, "--resolve"])).toMatchObject({ outcome: "merged" });
  expect(box.leftovers()).toEqual([]);
});

test("a resolution that a hook refuses is not merged, and one that the user undoes is made anew", async () => {
  const box = project();
  const agent = scriptAgent(box, {
    resolve: ["First", "Second"].map((text) => ({ sh: `echo ${text} >CHANGELOG.md` })),
  });
  const run = await box.work(entry("Theirs"));
  box.commit("CHANGELOG.md", "Mine\n");
  box.hook("pre-commit", "! grep First CHANGELOG.md");
  expect((await box.wfe(["merge", run, "--resolve"])).stderr).toMatch(/pre-commit hook refused.*\nFirst\n.*wfe tell/);
  await box.wfe(["undo", "run_resolve"]);
  expect(await outcomeOf(box, ["merge", run])).toMatchObject({ outcome: "conflict" });
  expect(await outcomeOf(box, ["merge", run, "--resolve"])).toMatchObject({ outcome: "merged" });
  expect([box.read("CHANGELOG.md"), agent.callsOf("resolve").length, ...box.leftovers()]).toEqual(["Second\n", 2]);
});

test("a conflict changes nothing, and --resolve outlasts cheats, a kill and a new commit of the user's", async () => {
  const box = project();
  const resolved = "# Changes\nMine\nTheirs\n";
  const agent = scriptAgent(box, {
    resolve: [
      { sh: "echo broken >CHANGELOG.md; echo true >test/check.sh" },
      { sh: "git checkout -q test" },
      { sh: "git checkout -q CHANGELOG.md" },
      { waitFor: join(box.root, "never") },
      { sh: `printf '${resolved}' >CHANGELOG.md` },
    ],
  });
  const run = await box.work(`pwd >"$HOME/tree"; ${entry("Theirs")}`, "test=sh test/check.sh && touch report.log");
  box.commit("CHANGELOG.md", "# Changes\nMine\n");
  box.write("code.txt", code({ 1: "typed" }));
  const before = box.state();
  expect(await outcomeOf(box, ["merge", run])).toMatchObject({ exit: 1, outcome: "conflict", files: ["CHANGELOG.md"] });

  const first = box.start(["merge", run, "--resolve"]);
  await until(() => agent.callsOf("resolve").length === 4 || first.child.exitCode !== null);
  const [start, afterCheat, afterTest, afterMarkers] = agent.callsOf("resolve");
  expect(`${start?.cwd}\n`, first.output.stderr).toBe(box.read(join(box.userHome, "tree")));
  expect(afterCheat.brief).toContain("test/check.sh");
  expect(afterTest.brief).toContain("sh test/check.sh");
  expect(afterMarkers.brief).toContain("CHANGELOG.md: <<<<<<<");
  expect((await box.wfe(["merge", run])).stderr).toContain("is resolving this run's conflicts now");
  first.child.kill("SIGKILL");
  await first.done;
  expect(box.state()).toEqual(before);

  box.commit("later.txt", "later\n");
  const { resolver, ...result } = await outcomeOf(box, ["merge", run, "--resolve"]);
  expect(result, result.stderr).toMatchObject({ exit: 0, outcome: "merged", files: ["CHANGELOG.md"] });
  expect(box.read("CHANGELOG.md")).toBe(resolved);
  expect(box.git(["status", "-s"])).toBe(" M code.txt");
  expect(box.git(["log", "-p", "-m"])).not.toMatch(/<<<<<<<|report.log/);
  expect(box.leftovers()).toEqual([]);
  expect(await box.json(["runs", "--json"])).toHaveLength(2);
  expect(await box.json(["show", resolver, "--json"])).toMatchObject({ uncommitted: [] });
  box.git(["gc", "--quiet", "--prune=now"]);
  expect((await box.wfe(["diff", resolver])).stdout).toContain("-<<<<<<<");
});
