import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent, statuses } from "../support/agent.ts";
import { ROOT, sandbox, until } from "../support/sandbox.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n";
const FILES = { "code.txt": LINES, "notes.txt": LINES };
const FIX = "sed -i s/1/fixed/ code.txt";

/** `steps` are the template's, and `scripts` are what each agent does. */
function project(steps, scripts = {}) {
  const box = sandbox();
  const turns = Object.entries(scripts).map(([step, sh]) => [step, [typeof sh === "string" ? { sh } : sh]]);
  scriptAgent(box, Object.fromEntries(turns));
  const withPrompt = (step) => (step.run || step.approval || step.workflow ? step : { prompt_template: "Do", ...step });
  box.template("t", JSON.stringify({ name: "t", steps: steps.map(withPrompt) }));
  const sh = (script, cwd = box.project) =>
    execFileSync("sh", ["-ec", script], { cwd, env: box.env, encoding: "utf8" });
  const name = () =>
    readdirSync(join(box.home, "workflows/runs"))
      .find((file) => file.endsWith(".json"))
      .slice(0, -5);
  return {
    ...box,
    sh,
    name,
    run: (...args) => outcomeOf(box, ["run", "t", ...args]),
    undo: (...args) => outcomeOf(box, ["undo", name(), ...args]),
    diff: async () => (await box.wfe(["diff", name()])).stdout,
    status: () => box.json(["status", name()]),
    log: (...args) => box.git(["log", "--format=%s", ...args]).split("\n"),
    /** HEAD, the index and the files. */
    everything: (cwd) =>
      sh(
        `git status --porcelain=v2 --branch; git ls-files --stage; ls .git | grep -e lock -e wfe || true
        find . -name .git -prune -o -name node_modules -prune -o -printf '%p %m\\n' -type f -exec cksum {} + | sort`,
        cwd,
      ),
  };
}

/** An environment whose `git` runs `script` before each call of `command`. There, `$GIT` is the real git. */
function withGitTrap(box, command, script) {
  const lines = ["#!/bin/sh", `GIT=${box.sh("command -v git")}`, `case "$*" in *${command}*) ${script};; esac`];
  chmodSync(box.write("../bin/git", `${lines.join("\n")}\nexec $GIT "$@"\n`), 0o755);
  return { PATH: `${box.root}/bin:${box.env.PATH}` };
}

const chain = (...ids) => ids.map((id, at) => ({ id, depends_on: ids.slice(at - 1, at) }));
const actions = ({ commits }) => commits.map(({ action, subject }) => `${action} ${subject}`);

test("after wfe commit through prettier, beside the user's edits in the very file, undo brings back the start", async () => {
  const code = [1, 2, 3, 4, 5, 6, 7].map((n) => `const v${n} = ${n};\n`).join("");
  const box = project([{ id: "fix" }, { id: "commit", depends_on: "fix", verify: ["wfe", "commit"] }], {
    fix: `sed -i "s/= 1;/=   'fixed'/" code.js; echo new > new.txt; rm old.txt`,
    commit: { summary: "Fix it" },
  });
  box.repository({ "code.js": code, "old.txt": "old\n", ".gitignore": "node_modules\n" });
  symlinkSync(join(ROOT, "node_modules"), join(box.project, "node_modules"));
  const hook = "#!/bin/sh\nnode_modules/.bin/prettier --write code.js && git add code.js\n";
  chmodSync(box.write(".git/hooks/pre-commit", hook), 0o755);
  box.sh("sed -i s/v4/staged/ code.js; git add code.js; sed -i s/v7/unstaged/ code.js; echo draft > draft.txt");
  const atStart = box.everything();
  expect((await box.run()).status).toBe("completed");
  expect(box.git(["show", "HEAD:code.js"])).toContain('const v1 = "fixed";');
  const [atEnd, diff, runFile] = [box.everything(), await box.diff(), `${box.home}/workflows/runs/${box.name()}.json`];

  const [recorded, planned] = [box.read(runFile), await box.undo("--dry-run")];
  expect(planned).toMatchObject({ files: ["code.js", "new.txt", "old.txt"], cancels: false, kept: [] });
  expect([actions(planned), box.everything(), box.read(runFile)]).toEqual([["removed Fix it"], atEnd, recorded]);
  const { stdout } = await box.wfe(["undo", box.name()]);
  expect(stdout).toContain(`wfe undo ${box.name()} --redo\n`);
  expect([box.everything(), await box.diff()]).toEqual([atStart, ""]);
  expect((await box.wfe(["undo", box.name()], { env: { WFE_LANG: "zh" } })).stdout).toBe("没有可撤销的内容。\n");

  // The run has its own copy of the commit.
  box.sh("git reflog expire --expire=now --all; git gc -q --prune=now");
  expect(actions(await box.undo("--redo"))).toEqual(["restored Fix it"]);
  expect([box.everything(), await box.diff()]).toEqual([atEnd, diff]);
  expect((await box.undo("--redo")).stderr).toContain("There is no undo to take back");
  await box.undo();
  expect(box.everything()).toBe(atStart);
});

test("a conflict, another branch or a merge refuses the undo, and later edits survive it", async () => {
  const box = project(chain("fix"), { fix: `${FIX}; echo new > new.txt; git add new.txt` });
  box.repository(FILES);
  await box.run();
  const expectRefusal = async (script, message, cure) => {
    box.sh(script);
    const before = box.everything();
    expect(await box.undo()).toMatchObject({ exit: 1, stderr: expect.stringMatching(message) });
    expect(box.everything()).toBe(before);
    box.sh(cure);
  };
  await expectRefusal("sed -i s/fixed/mine/ code.txt", /same lines.*: code.txt\n/, "sed -i s/mine/fixed/ code.txt");
  await expectRefusal("git switch -qc other", /on the branch other.*switch main\n/s, "git switch -q main");
  await expectRefusal("git rev-parse HEAD > .git/MERGE_HEAD", /merge is in progress/, "rm .git/MERGE_HEAD");
  const inStep = await box.wfe(["undo", box.name()], { env: { WFE_RUN: box.name() } });
  expect(inStep.stderr).toContain("A step cannot steer its own run");

  box.sh("sed -i s/7/mine/ code.txt notes.txt; git add notes.txt");
  expect((await box.undo()).files).toEqual(["code.txt", "new.txt"]);
  expect([box.read("code.txt"), box.git(["status", "--short"])]).toEqual([
    LINES.replace("7", "mine"),
    " M code.txt\nM  notes.txt",
  ]);
  box.sh("sed -i s/4/more/ code.txt");
  await box.undo("--redo");
  expect(box.read("code.txt")).toBe("fixed\n2\n3\nmore\n5\n6\nmine\n");
});

test("a pushed or buried commit is reverted, an amended one comes back, and someone else's stays", async () => {
  const steps = [...chain("amend", "push"), { id: "ask", depends_on: "push", approval: "Go on?" }];
  const box = project([...steps, { id: "last", depends_on: "ask" }], {
    amend: `${FIX}; git commit -qa --amend -m Amended`,
    push: "echo a > a; git add a; git commit -qm Pushed; git push -q origin main; echo left > left.txt",
    last: "echo b > b; git add b; git commit -qm Local",
  });
  box.repository(FILES);
  box.sh(
    "git init -q --bare ../origin; git remote add origin ../origin; echo mine > mine; git add mine; git commit -qm Mine",
  );
  const start = box.git(["rev-parse", "HEAD"]);
  await box.run();
  box.sh("echo typed >> notes.txt; git add -A; git commit -qm Backup");
  await box.wfe(["approve", box.name(), "ask"]);
  await box.wfe(["resume", box.name()]);
  const atEnd = box.everything();

  chmodSync(box.write(".git/hooks/commit-msg", "#!/bin/sh\necho No reverts; exit 1\n"), 0o755);
  expect((await box.undo()).stderr).toMatch(/commit-msg hook refused.*No reverts.*git revert \w+ \w+\n/s);
  expect(box.everything()).toBe(atEnd);
  rmSync(join(box.project, ".git/hooks/commit-msg"));
  const undone = await box.undo();
  expect(actions(undone)).toEqual(["removed Local", "reverted Pushed", "reverted Amended"]);
  expect(undone.kept).toEqual([{ path: "left.txt", reason: "held-by-git" }]);
  expect(box.log()).toEqual(['Revert "Pushed" and 1 more', "Backup", "Pushed", "Amended", "Start"]);
  expect([box.git(["status", "--short"]), box.git(["diff", "--name-only", start])]).toEqual([
    " D left.txt",
    "notes.txt",
  ]);
  await box.undo("--redo");
  expect(box.everything()).toBe(atEnd);

  await box.undo();
  box.git(["push", "-q", "origin", "main"]);
  expect(actions(await box.undo("--redo"))[0]).toBe("reapplied Local");
  expect([box.log("-2"), box.git(["status", "--short"])]).toEqual([
    ['Reapply "Local" and 2 more', 'Revert "Pushed" and 1 more'],
    "",
  ]);
  expect(actions(await box.undo())).toEqual(["reverted Local", "reverted Pushed", "reverted Amended"]);
  expect(box.git(["status", "--short"])).toBe(" D left.txt");
});

test("with a step, its joint owners and all behind them become pending, and a later commit holds only the new work", async () => {
  const wait = (file) => `until [ -e ${file} ]; do sleep 0.05; done`;
  const box = project(
    [
      { id: "first" },
      { id: "left", depends_on: "first", run: `echo left > left; ${wait("right")}` },
      { id: "right", depends_on: "first", run: `echo right > right; ${wait("left")}` },
      { id: "commit", depends_on: ["left", "right"], verify: ["wfe", "commit"] },
    ],
    { first: FIX },
  );
  box.repository(FILES);
  const { steps } = await box.run();
  expect(await box.undo("left")).toMatchObject({
    files: ["code.txt", "left", "right"],
    steps: ["left", "right", "commit"],
  });
  expect([box.log(), box.git(["status", "--short"])]).toEqual([["Start"], " M code.txt"]);
  expect(statuses(await box.status())).toEqual({
    first: "completed",
    left: "pending",
    right: "pending",
    commit: "pending",
  });
  expect(await box.undo()).toMatchObject({ files: ["code.txt"], cancels: true });
  await box.undo("--redo");
  await box.undo("--redo");
  expect(await box.status()).toMatchObject({ status: "completed", steps: { left: { result: steps.left.result } } });

  await box.undo("right");
  expect((await outcomeOf(box, ["resume", box.name(), "--skip", "left", "--skip", "right"])).status).toBe("completed");
  expect([box.git(["show", "--format=", "--name-only"]), box.git(["status", "--short"])]).toEqual(["code.txt", ""]);
  expect((await box.undo("--redo")).exit).toBe(1);
});

test("an undo waits for the driver, and after a kill it leaves what may be the user's", async () => {
  const box = project(chain("first", "slow"), {
    first: "echo a > a; git add a; git commit -qm Root",
    slow: { sh: "touch ../begun", waitFor: "never" },
  });
  box.git(["init"]);
  const { child, done } = box.start(["run", "t"]);
  await until(() => box.exists("../begun"));
  expect((await box.undo()).stderr).toContain(`wfe (pid ${child.pid}) is at work`);
  child.kill("SIGKILL");
  await done;
  box.write("mine", "typed after the kill\n");
  const undone = await box.undo();
  expect(undone).toMatchObject({ cancels: true, kept: [{ path: "mine", reason: "unknown-author" }] });
  expect(box.git(["status", "--short", "--branch"])).toBe("## No commits yet on main\n?? mine");
  await box.undo("--redo");
  expect([box.log(), statuses(await box.status())]).toEqual([["Root"], { first: "completed", slow: "pending" }]);
});

test("a worktree run is undone on its branch after its tree is gone, and a nested workflow in its other repository", async () => {
  const verify = "echo by-verify > notes.txt; git add notes.txt";
  const steps = [
    { id: "fix", verify },
    { id: "save", depends_on: "fix", run: "git commit -qam Fix" },
  ];
  const box = project([...steps, { id: "nested", depends_on: "save", workflow: "inner" }], { fix: FIX });
  const other = join(box.root, "other");
  box.template("inner", JSON.stringify({ name: "inner", cwd: other, steps: [{ id: "edit", run: FIX }] }));
  box.repository(FILES);
  box.repository(FILES, other);
  const atStart = [box.everything(), box.everything(other)];
  await box.run("--worktree");
  const [branch, diff] = [box.git(["branch", "--list", "--format=%(refname:short)", "wfe/*"]), await box.diff()];
  box.git(["branch", "merged", branch]);
  const expected = { files: ["code.txt", "notes.txt", join(other, "code.txt")], branches: ["merged"] };
  expect(await box.undo("--dry-run")).toMatchObject(expected);
  expect(await box.undo()).toMatchObject(expected);
  expect([box.log(branch), await box.diff(), box.everything(other)]).toEqual([["Start"], "", atStart[1]]);
  await box.undo("--redo");
  expect([box.log(branch), await box.diff(), box.everything()]).toEqual([["Fix", "Start"], diff, atStart[0]]);
  expect(box.git(["worktree", "list"]).split("\n")).toHaveLength(1);
  box.git(["switch", "-q", branch]);
  expect((await box.undo()).stderr).toContain(`is checked out in ${box.project}.`);
  box.sh(`git switch -q main; git branch -qD ${branch}`);
  expect((await box.undo("--dry-run")).stderr).toMatch(/no longer exists.*git revert/s);
});

test("an auto-commit in the middle of an undo makes it start over, and other programs' files do not block it", async () => {
  const box = project(chain("fix"), { fix: `${FIX}; git commit -qam Fix` });
  box.repository(FILES);
  box.write("notes.txt", "rewritten\n");
  await box.run();
  box.write("notes.txt", "rewritten again\n");
  const env = withGitTrap(box, "unpack-objects", "mkdir ../once 2>/dev/null && $GIT commit -qam Backup");
  expect(actions(await outcomeOf(box, ["undo", box.name()], { env }))).toEqual(["reverted Fix"]);
  expect([box.log(), box.git(["status", "--short"])]).toEqual([['Revert "Fix"', "Backup", "Fix", "Start"], ""]);
  expect([box.read("code.txt"), box.read("notes.txt")]).toEqual([LINES, "rewritten again\n"]);
});

test("a killed undo is finished or dropped by the next command, which keeps what the user has typed since", async () => {
  const box = project(chain("fix"), { fix: `${FIX}; sed -i s/1/fixed/ notes.txt; git commit -qam Fix` });
  box.repository(FILES);
  await box.run();
  const atEnd = box.everything();
  /** Kills the undo just before or just after HEAD moves. */
  const killedUndo = async (moves) => {
    const env = withGitTrap(box, "update-ref", `${moves ? '$GIT "$@";' : ""} kill -9 $PPID; exit`);
    const { signal } = await box.wfe(["undo", box.name()], { env });
    expect([signal, box.exists(".git/index.lock")]).toEqual(["SIGKILL", true]);
  };
  await killedUndo(false);
  await box.wfe(["cancel", box.name()]);
  expect(box.everything()).toBe(atEnd);

  await killedUndo(true);
  box.sh("sed -i s/7/typed/ code.txt; sed -i s/fixed/typed/ notes.txt");
  expect((await box.wfe(["cancel", box.name()])).stderr).toMatch(/left as they are.*\n {2}notes.txt\n/);
  expect([box.read("code.txt"), box.read("notes.txt")]).toEqual([
    LINES.replace("7", "typed"),
    LINES.replace("1", "typed"),
  ]);
  expect([box.log(), box.git(["status", "--short"])]).toEqual([["Start"], " M code.txt\n M notes.txt"]);
  expect([await box.diff(), box.exists(".git/index.lock")]).toEqual(["", false]);
});

test("without checkpoints, an undo says why and what to do instead", async () => {
  const box = project(chain("fix"), { fix: "echo a > a" });
  await box.run();
  expect(await box.undo()).toMatchObject({ exit: 1, stderr: expect.stringMatching(/not work in a git.*git init/s) });

  rmSync(join(box.home, "workflows/runs"), { recursive: true });
  rmSync(join(box.project, "a"));
  box.repository();
  await box.run();
  rmSync(join(box.home, "workflows/runs/.wfe"), { recursive: true });
  // An unchanged tree would give the lost checkpoint again.
  box.write("mine", "typed since");
  expect(await box.undo()).toMatchObject({ exit: 1, stderr: expect.stringMatching(/folder was lost.*git apply -R/s) });
  expect(box.exists("a")).toBe(true);
});
