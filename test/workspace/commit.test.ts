import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { journalFile } from "../../src/store/paths.ts";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { DRIVERS } from "../support/drivers.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { CART, editCartAsUser, FIX_CART, realProject, withFix } from "./real-project.ts";

const LINES = Array.from({ length: 20 }, (_, n) => `line ${n + 1}\n`).join("");
const FILES = { a: LINES, b: LINES, "src/c": LINES };
const edited = (changes) => LINES.replace(/line (\d+)/g, (line, n) => changes[n] ?? line);
/** A shell command that replaces a line. */
const put = (file, n, text) => `sed 's/^line ${n}$/${text}/' ${file} > new.tmp; mv new.tmp ${file}`;

const fixAndCommit = (verify = "[wfe, commit]") => `
  name: t
  steps:
    - { id: fix, prompt_template: Fix it }
    - id: commit
      depends_on: fix
      prompt_template: Word the message
      verify: ${verify}
      retry: { max_attempts: 2 }
      on_failure: { goto: fix, max_loops: 1, then: pause }
`;

function project(script, template = fixAndCommit()) {
  const box = sandbox();
  box.template("t", template);
  return {
    ...box,
    agent: scriptAgent(box, { commit: [{ summary: "Fix it" }], ...script }),
    run: (...args) => outcomeOf(box, ["run", "t", ...args]),
    resume: () => outcomeOf(box, ["resume", "run_t"]),
    hook: (name, text) => chmodSync(box.write(`.git/hooks/${name}`, `#!/bin/sh\n${text}\n`), 0o755),
    sh: (script) =>
      execFileSync("sh", ["-ec", script], { cwd: box.project, env: box.env, encoding: "utf8", stdio: "pipe" }),
    status: () => box.git(["status", "--short"]),
    subjects: (...range) => box.git(["log", "--format=%s", ...range]).split("\n"),
    filesOf: (commit) => box.git(["show", "--format=", "--name-only", "--no-renames", commit]).split("\n"),
    show: (name) => `${box.git(["show", name])}\n`,
    scratchClones: () => readdirSync(join(box.userHome, ".local/share/wfe/commits")),
  };
}

test("with husky, lint-staged and prettier, fix-chain commits the fix alone, and undo brings back the start", async () => {
  const box = project({ fix: [{ sh: FIX_CART }] });
  realProject(box);
  const { staged, working } = editCartAsUser(box);
  const versions = () => [box.show("HEAD:cart.js"), box.show(":cart.js"), box.read("cart.js")];
  const outcome = await outcomeOf(box, ["run", "fix-chain", "task=Mend the total", "test=node cart.test.js"]);
  expect(outcome).toMatchObject({ exit: 0, changed: ["cart.js"], uncommitted: [] });
  expect([box.subjects(), versions()]).toEqual([["Fix it", "Start"], [CART, staged, working].map(withFix)]);
  expect([box.status(), box.git(["stash", "list"]), box.scratchClones()]).toEqual(["MM cart.js", "", []]);
  expect(await box.wfe(["undo", outcome.run_path])).toMatchObject({ status: 0 });
  expect([box.subjects(), versions(), box.status()]).toEqual([["Start"], [CART, staged, working], "MM cart.js"]);
});

test("in a worktree, the hooks of the user's tree run, with its node_modules", async () => {
  const box = project({ fix: [{ sh: FIX_CART }] });
  realProject(box);
  const { exit, branch } = await box.run("--worktree");
  expect([exit, box.show(`${branch}:cart.js`), box.read("cart.js")]).toEqual([0, withFix(CART), CART]);
  expect(box.git(["worktree", "list"]).split("\n")).toHaveLength(1);
});

test("what is the user's, ignored, too large or named in data.left stays out, and the result says why", async () => {
  const fix = [put("a", 18, "fix"), put("b", 3, "fix"), put("src/c", 2, "fix"), "echo fix >> draft; mv idea moved"];
  const more = "git mv old new; echo more >> new; : > .gitignore; mkdir out; touch out/log; truncate -s 40M video";
  const box = project({
    fix: [{ sh: [...fix, more].join("; ") }],
    commit: [{ summary: "Fix it\n\n#1 was wrong.", data: { left: ["./out/", "src/c", "absent", "."] } }],
  });
  box.repository({ ...FILES, old: "old\n", ".gitignore": ".env\n" });
  box.sh(
    `${put("a", 2, "mine")}; git add a; ${put("b", 2, "mine")}; echo mine > draft; echo idea > idea; echo key > .env`,
  );
  const { exit, steps, uncommitted } = await box.run();
  expect([exit, box.git(["log", "-1", "--format=%B"])]).toEqual([0, "Fix it\n\n#1 was wrong."]);
  expect(box.filesOf("HEAD")).toEqual([".gitignore", "a", "new", "old"]);
  expect([box.show("HEAD:a"), box.show(":a")]).toEqual([edited({ 18: "fix" }), edited({ 2: "mine", 18: "fix" })]);
  expect(box.status()).toBe("M  a\n M b\n M src/c\n?? .env\n?? draft\n?? moved\n?? out/\n?? video");
  expect(uncommitted).toEqual(["b", "draft", "moved", "out/log", "src/c", "video"]);
  expect(steps.commit.result.split("\n").slice(3)).toEqual([
    `Committed as ${box.git(["rev-parse", "--short=7", "HEAD"])}.`,
    "Left uncommitted (the run's lines cannot be told apart from yours): b, draft, moved",
    "Left uncommitted (the commit step chose to leave it out): out/log, src/c",
    "Left uncommitted (too large or unreadable): video",
  ]);
});

test("--whole makes a first commit with the diary that the user began, and with no other note of theirs", async () => {
  const box = project({ fix: [{ sh: "echo run >> 日记.md" }] }, fixAndCommit("[wfe, commit, --whole]"));
  box.sh("git init -q; echo mine > 日记.md; git add .; echo more >> 日记.md; echo mine > other.md");
  expect(await box.run()).toMatchObject({ exit: 0, uncommitted: [] });
  expect([box.subjects(), box.show("HEAD:日记.md"), box.status()]).toEqual([
    ["Fix it"],
    "mine\nmore\nrun\n",
    "?? other.md",
  ]);
});

test.each(DRIVERS)(
  "$name, pre-commit's refusal sends the work back, and commit-msg's asks for a new message",
  async (driver) => {
    const box = project({
      fix: [{ sh: put("a", 2, "TODO") }, { sh: `git checkout -q a; ${put("a", 2, "fix")}` }],
      commit: [{ summary: "Fix it" }, { summary: "Fix it" }, { summary: "fix: it" }],
    });
    box.repository(FILES);
    box.hook("pre-commit", 'if grep -Hn TODO "$PWD/a"; then exit 1; fi');
    box.hook("commit-msg", 'grep -q "^fix: " "$1" || { echo "Begin with fix:" >&2; exit 1; }');
    expect((await driver.start(box, "t")).status).toBe("completed");
    expect(box.agent.steps()).toEqual(["fix", "commit", "fix", "commit", "commit"]);
    const [rework, rewording] = [box.agent.callsOf("fix")[1].brief, box.agent.callsOf("commit")[2].brief];
    expect(rework).toContain(`The pre-commit hook refused the commit:\n${box.project}/a:2:TODO`);
    expect(rework).not.toContain("wfe-outcome");
    expect(rewording).toContain("refused this commit message:\nFix it\n\nThe hook said:\nBegin with fix:");
    expect([box.subjects(), box.status()]).toEqual([["fix: it", "Start"], ""]);
  },
);

test("a hook that fixes files and refuses gets another try, and a file where it meets the user's lines is left", async () => {
  const box = project({ fix: [{ sh: `${put("a", 18, "fix")}; ${put("b", 18, "fix")}` }] });
  box.repository(FILES);
  box.sh(put("b", 2, "mine"));
  const format = `for f in $(git diff --cached --name-only); do ${put("$f", 2, "formatted")}; done; git diff --quiet`;
  box.hook("pre-commit", format);
  expect(await box.run()).toMatchObject({ exit: 0, uncommitted: ["b"] });
  expect([box.filesOf("HEAD"), box.status()]).toEqual([["a"], " M b"]);
  expect([box.read("a"), box.read("b")]).toEqual([
    edited({ 2: "formatted", 18: "fix" }),
    edited({ 2: "mine", 18: "fix" }),
  ]);
});

test("git's own errors pause the run, and each resume goes on without the agent", async () => {
  const box = project({ fix: [{ sh: put("b", 2, "fix") }] });
  box.repository(FILES);
  box.sh(`git checkout -qb other; ${put("a", 2, "theirs")}; git commit -qam Theirs; git checkout -q main`);
  box.sh(`${put("a", 2, "ours")}; git commit -qam Ours; ! git merge -q other`);
  const pausesWith = async (outcome, text) => {
    expect(await outcome).toMatchObject({ exit: 3, stderr: expect.stringContaining(text) });
    expect((await outcome).stderr).not.toContain("reset");
  };
  await pausesWith(box.run(), "A git merge is in progress");
  box.sh("git checkout -q --ours a; git add a; git commit -qm Merge; git checkout -qb elsewhere");
  await pausesWith(box.resume(), "the branch elsewhere");
  box.sh("git checkout -q main; git config --global --remove-section user; git config user.useConfigOnly true");
  await pausesWith(box.resume(), "Please tell me who you are");
  box.hook("pre-commit", "no-such-linter");
  // The identity and the key are set for this folder alone, as people do for their work's repositories.
  box.sh(`ssh-keygen -q -t ed25519 -N "" -f ~/key; git config --global includeIf.gitdir:$PWD/.path ~/work`);
  box.write(
    "../user/work",
    `[user]\nname = Worker\nemail = w@example.invalid\nsigningKey = ${box.userHome}/key\n[gpg]\nformat = ssh\n[commit]\ngpgSign\n`,
  );
  await pausesWith(box.resume(), "The pre-commit hook could not run");
  box.hook("pre-commit", "true");
  expect(await box.resume()).toMatchObject({ exit: 0, steps: { commit: { attempts: 1 } } });
  expect([box.agent.steps(), box.filesOf("HEAD")]).toEqual([["fix", "commit"], ["b"]]);
  expect(box.git(["cat-file", "commit", "HEAD"])).toMatch(
    /^author Worker .*\ncommitter Worker .*\ngpgsig -----BEGIN SSH/m,
  );
});

test("a post-commit hook pushes the real branch, with the content of its LFS files", async () => {
  const box = project({ fix: [{ sh: "echo picture > new.bin" }] });
  box.sh("git init -q; git lfs install --local; git lfs track '*.bin'; echo old > old.bin");
  box.repository(FILES);
  box.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main");
  box.hook("pre-commit", "grep -q old old.bin && grep -q picture new.bin && git diff --quiet origin/main HEAD");
  box.hook("post-commit", "git push -q");
  const { exit, stderr } = await box.run();
  expect(exit, stderr).toBe(0);
  expect([box.subjects("origin/main"), box.status()]).toEqual([["Fix it", "Start"], ""]);
  expect(box.show("HEAD:new.bin")).toContain("oid sha256:");
  expect(box.sh("cat $(find ../remote/lfs/objects -type f) | sort")).toBe("old\npicture\n");
});

test("work that an auto-commit takes while the hooks run is done", async () => {
  const box = project({ fix: [{ sh: `${put("a", 3, "fix")}; ${put("src/c", 3, "fix")}` }] });
  box.repository(FILES);
  box.sh(put("a", 2, "mine"));
  box.hook("pre-commit", `env -u GIT_INDEX_FILE git -C ${box.project} commit -qam Backup --no-verify; true`);
  const outcome = await box.run();
  expect(outcome).toMatchObject({ exit: 0, uncommitted: [], commits: [] });
  expect(outcome.steps.commit.result).toContain("already committed");
  expect([box.subjects(), box.status()]).toEqual([["Backup", "Start"], ""]);
});

test("after an auto-commit and push in mid-edit, the rest is committed, and nobody is blamed", async () => {
  const autoCommit = "git add -A; git commit -qm Backup; git push -q";
  const box = project({ fix: [{ sh: `echo one | tee -a a >> new; ${autoCommit}; echo two | tee -a a >> new` }] });
  box.repository(FILES);
  box.sh("git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main; echo mine >> a");
  const { exit, steps, uncommitted } = await box.run();
  expect([exit, uncommitted, box.agent.steps()]).toEqual([0, [], ["fix", "commit"]]);
  expect(steps.commit.result).toMatch(/committed and pushed .*: a$/);
  expect([box.subjects(), box.filesOf("HEAD"), box.status()]).toEqual([
    ["Fix it", "Backup", "Start"],
    ["a", "new"],
    "",
  ]);
});

test("a kill inside lint-staged loses nothing, and one after the commit makes no second", async () => {
  const box = project({ fix: [{ sh: FIX_CART }] });
  realProject(box);
  const stopOnce = (name) => `test -e ~/${name} || { touch ~/${name}; sleep 60; }\n`;
  box.write("stop.sh", stopOnce("linting"));
  box.write("package.json", JSON.stringify({ "lint-staged": { "*.js": ["prettier --write", "sh stop.sh"] } }));
  box.write(".husky/post-commit", stopOnce("committed"));
  box.sh("git add -A; HUSKY=0 git commit -qm Hooks");
  const { staged, working } = editCartAsUser(box);
  const killAt = async (name, args) => {
    const { child, done } = box.start(args);
    await until(() => box.exists(join(box.userHome, name)));
    // The resume ends the processes that the driver has left behind.
    child.kill("SIGKILL");
    await done;
  };
  await killAt("linting", ["run", "t"]);
  expect([box.show(":cart.js"), box.read("cart.js")]).toEqual([staged, expect.stringContaining("?? null")]);
  await killAt("committed", ["resume", "run_t"]);
  expect(await box.resume()).toMatchObject({ exit: 0, commits: [box.git(["rev-parse", "HEAD"])] });
  expect([box.subjects(), box.agent.steps()]).toEqual([
    ["Fix it", "Hooks", "Start"],
    ["fix", "commit"],
  ]);
  expect([box.show(":cart.js"), box.read("cart.js"), box.scratchClones()]).toEqual([
    withFix(staged),
    withFix(working),
    [],
  ]);
});

test("a command step and an agent's shell commit too, also in a nested workflow's repository", async () => {
  // The agent's `wfe commit` gets a stdin that never ends.
  const box = project(
    { "sub/fix": [{ sh: `${put("a", 2, "fix")}; mkfifo ~/open; wfe commit -m Inner 0<> ~/open >&2` }] },
    `
    name: t
    steps:
      - { id: edit, run: "echo one > new" }
      - { id: first, depends_on: edit, run: [wfe, commit, -m, First, -m, Because] }
      - { id: again, depends_on: first, run: "rm new; echo two > other; wfe commit -m Second; wfe commit -m Third" }
      - { id: sub, depends_on: again, workflow: inner }
    `,
  );
  const inner = join(box.root, "inner");
  box.template(
    "inner",
    `{ name: inner, cwd: ${inner}, steps: [{ id: fix, prompt_template: Fix, verify: [wfe, committed] }] }`,
  );
  box.repository(FILES);
  box.repository(FILES, inner);
  const { exit, steps, commits } = await box.run();
  expect([exit, commits.length, steps.first.result]).toEqual([0, 3, expect.stringMatching(/^Committed as \w{7}\.$/)]);
  expect([box.subjects(), box.filesOf("HEAD"), box.status()]).toEqual([
    ["Second", "First", "Start"],
    ["new", "other"],
    "",
  ]);
  expect([box.git(["log", "-1", "--format=%s"], inner), box.git(["status", "--short"], inner)]).toEqual(["Inner", ""]);
});

test("outside git and with nothing to commit it passes; outside a step it is refused", async () => {
  const box = project({});
  expect((await box.run()).steps.commit.result).toBe("Fix it\nNot committed: this is no git repository.");
  box.repository(FILES);
  box.sh(put("a", 2, "mine"));
  const { steps, run_path } = await box.run();
  expect([steps.commit.result, box.status()]).toEqual(["Fix it\nThere was nothing to commit.", " M a"]);
  expect(await box.wfe(["commit", "-m", "x"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("inside a step"),
  });
  const withoutMessage = await box.wfe(["commit"], { env: { WFE_RUN: run_path } });
  expect(withoutMessage).toMatchObject({ status: 2, stderr: expect.stringContaining("-m") });
});

test("wfe committed asks nobody to commit another run's file", async () => {
  const [waiting, go] = ["$HOME/waiting", "$HOME/go"];
  const box = project(
    {
      fix: [
        {
          sh: `${put("a", 2, "fix")}; git commit -qm Fix a; touch ${waiting}; until [ -e ${go} ]; do sleep 0.05; done`,
        },
      ],
      write: [{ sh: put("b", 2, "other") }],
    },
    fixAndCommit("[wfe, committed]"),
  );
  box.template("other", "{ name: other, steps: [{ id: write, prompt_template: Write }] }");
  box.repository(FILES);
  const first = box.run();
  await until(() => box.exists(join(box.userHome, "waiting")));
  expect((await box.wfe(["run", "other"])).status).toBe(0);
  box.sh(`touch ${go}`);
  expect(await first).toMatchObject({ exit: 0, steps: { commit: { attempts: 1 } } });
  expect(box.status()).toBe(" M b");
});

test("in another clone, wfe committed does not miss the user's work, and still checks the run's", async () => {
  const box = project({});
  box.repository(FILES);
  box.sh(`${put("a", 2, "mine")}; ${put("b", 2, "mine")}; echo mine > new; git clone -q . ../clone`);
  const env = { WFE_RUN: (await box.run()).run_path };
  const check = async (script, left) => {
    box.sh(`cd ../clone; ${script}`);
    const input = JSON.stringify({ data: { left } });
    const { stdout, stderr } = await box.wfe(["committed"], { env, input, cwd: join(box.root, "clone/src") });
    return (stdout + stderr).split("\n")[0];
  };
  expect(await check(`${put("b", 2, "fix")}; ${put("src/c", 2, "fix")}`)).toBe(
    "Changed by the run, but not committed: b, src/c",
  );
  expect(await check("true", ["c", join(box.root, "clone/b")])).toBe("wfe-note: Left uncommitted: b, src/c");
  expect(await check("git commit -qam Fix")).toBe("");
  expect(await check("cp ../project/new .; git add new; git commit -qm New")).toMatch(/user had not committed: new$/);
});

test("a run of format 1 commits all that differs from its baseline", async () => {
  const box = project({ fix: [{ sh: put("a", 18, "fix") }], commit: [{ outcome: "failed" }] });
  box.repository(FILES);
  box.sh(put("a", 2, "mine"));
  const { run_path } = await box.run();
  const stored = JSON.parse(box.read(run_path));
  const { index: _index, branch: _branch, ...baseline } = stored.state.baseline;
  box.write(run_path, JSON.stringify({ ...stored, format: 1, state: { ...stored.state, baseline, trees: undefined } }));
  rmSync(journalFile(run_path));
  box.agent.rewrite({ commit: [{ summary: "Fix it" }] });
  expect(await box.resume()).toMatchObject({ exit: 0, uncommitted: [] });
  expect(JSON.parse(box.read(run_path)).state.baseline.index).toBeUndefined();
  expect([box.show("HEAD:a"), box.read("a")]).toEqual([edited({ 18: "fix" }), edited({ 2: "mine", 18: "fix" })]);
});
