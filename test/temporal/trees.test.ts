import { chmodSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { until } from "../support/sandbox.ts";
import { authorityOf, endsOf, team, temporal, test } from "../support/temporal.ts";

// With one job each, two steps that run at once are on two workers.
const crew = team();
let workers = [];
beforeAll(async () => {
  workers = temporal ? await Promise.all(["a", "b"].map((name) => crew.hire({ name, jobs: 1 }))) : [];
});

const workerOf = ({ cwd }) => workers.findIndex(({ home }) => cwd.startsWith(home));

const changedLines = (patch) => patch.split("\n").filter((line) => /^[+-](?![+-])/.test(line));

/** Turns for steps that do their `sh`, and end only once all have begun. */
const together = (box, turns) =>
  Object.fromEntries(
    Object.entries(turns).map(([step, sh], at, all) => [
      step,
      [{ sh: `${sh} && touch ${box.root}/${step}`, waitFor: `${box.root}/${all[(at + 1) % all.length][0]}` }],
    ]),
  );

test("fix-chain completes on two workers that share only the remote, with one audit rejected", async () => {
  const box = crew.client({ "sum.js": "a - b\n", "notes.txt": "old\n" });
  box.write("notes.txt", "my own unfinished thought\n");
  box.write(join(box.home, "agents/Auditor/shin/WhoAmI.md"), "You trust nobody.\n");
  box.template("hog", "steps: [{ id: hog, prompt_template: Wait }]");
  const gate = (name) => join(box.root, name);
  crew.script({
    hog: [{ waitFor: gate("first") }, { waitFor: gate("second") }],
    fix: [{ sh: "echo 'a * b' > sum.js", waitFor: gate("fix") }, { sh: "echo 'a + b' > sum.js" }],
    audit: [{ outcome: "rejected", summary: "sum.js:1 multiplies" }, {}],
    docs: [{ sh: "echo 'Sums add.' > CHANGELOG.md" }],
    commit: [{ sh: "git add sum.js CHANGELOG.md && git commit -qm 'Make sums add'" }],
  });
  // Other runs take first one worker and then the other, so that the chain must change machines.
  const firstHog = await box.detach("hog");
  await until(() => crew.callsOf("hog").length === 1);
  const run = await box.detach("fix-chain", "task=sums subtract", "test=! grep -e - sum.js");
  await until(() => crew.callsOf("fix").length === 1);
  const secondHog = await box.detach("hog");
  await until(async () => (await box.wfe(["status", secondHog])).stderr === "");
  box.write(gate("fix"), "");
  await until(() => crew.callsOf("hog").length === 2);
  box.write(gate("first"), "");
  await box.reaches(run, "completed");
  box.write(gate("second"), "");
  // A hog whose gate or remote is removed first would keep its worker from the next test.
  await Promise.all([firstHog, secondHog].map((hog) => box.reaches(hog, "completed")));

  expect(endsOf(run)).toMatchObject({ fix: ["completed", "completed"], audit: ["rejected", "completed"] });
  const [fixes, audits] = [crew.callsOf("fix"), crew.callsOf("audit")];
  expect([fixes[0], crew.callsOf("commit")[0]].map(workerOf).sort()).toEqual([0, 1]);
  expect(audits[0].brief).toContain("You trust nobody.");
  expect(audits[0].brief).toContain("+a * b");
  expect(audits[0].brief).not.toContain("unfinished thought");
  expect(fixes[1].brief).toContain("sum.js:1 multiplies");
  const { branch } = authorityOf(run).tree;
  expect(box.git(["log", "--format=%an: %s", branch], box.remote)).toBe("Worker: Make sums add\nTest: Start");
  expect(["sum.js", "CHANGELOG.md", "notes.txt"].map((file) => box.onBranch(file, branch))).toEqual([
    "a + b",
    "Sums add.",
    "old",
  ]);
  expect(box.git(["status", "--short"])).toBe(" M notes.txt");
  expect(box.git(["for-each-ref", "--format=%(refname)"])).toBe("refs/heads/main");
});

test("wfe commit on a worker takes the fix alone, runs tracked hooks, and names the hooks that the clone lacks", async () => {
  const lines = (first, last) => `${first}\n\n\n${last}\n`;
  const box = crew.client({
    "sum.js": lines("a - b", "end"),
    ".gitignore": "commit-msg\n",
    "hooks/pre-commit": "#!/bin/sh\nif git grep --cached -n TODO sum.js; then exit 1; fi\n",
  });
  box.write("hooks/commit-msg", "#!/bin/sh\n");
  for (const name of ["pre-commit", "commit-msg"]) chmodSync(join(box.project, "hooks", name), 0o755);
  box.git(["commit", "-am", "Check commits"]);
  box.git(["config", "core.hooksPath", "hooks"]);
  box.write("sum.js", lines("a - b", "my own line"));
  crew.script({
    fix: [{ sh: "sed -i '1s/.*/a + b # TODO/' sum.js && echo x > debug.txt" }, { sh: "sed -i 's/ # TODO//' sum.js" }],
    commit: [{ summary: "Make sums add", data: { left: ["debug.txt"] } }],
  });
  const { exit, stderr, steps, run_path } = await outcomeOf(box, [
    "run",
    "fix-chain",
    "task=sums",
    "test=true",
    "--temporal",
  ]);
  expect(exit, stderr).toBe(0);
  expect(endsOf(run_path).commit).toEqual(["rejected", "completed"]);
  expect(crew.callsOf("fix")[1].brief).toContain("sum.js:1:a + b # TODO");
  expect(steps.commit.result).toMatch(/not installed in the worker's clone: commit-msg$/);

  const [branch] = box.branches();
  expect(box.git(["log", "-2", "--format=%s", "--name-only", branch], box.remote)).toMatch(
    /^Uncommitted work of .*\n\ndebug.txt\nMake sums add\n\nsum.js$/,
  );
  expect(`${box.onBranch("sum.js")}\n`).toBe(lines("a + b", "end"));
  expect(await box.json(["show", run_path, "--json"])).toMatchObject({
    commits: [box.git(["rev-parse", `${branch}~`], box.remote)],
    changed: ["debug.txt", "sum.js"],
    uncommitted_reasons: { "debug.txt": "reported" },
  });
  expect(box.git(["log", "-1", "--format=%s"])).toBe("Check commits");

  // A result of this length is kept in a file.
  box.template("long", "steps: [{ id: commit, run: git commit -q --allow-empty -m Empty && seq 10000 }]");
  const long = await outcomeOf(box, ["run", "long", "--temporal"]);
  expect(long.steps.commit.result, long.stderr).toMatch(/\n10000\s+Committed without .*: commit-msg$/);
  expect(readFileSync(join(box.project, "sum.js"), "utf8")).toBe(lines("a - b", "my own line"));
});

test("a step sees what parallel steps did elsewhere: committed, staged, loose, or in run.dir", async () => {
  const box = crew.client({ "sub/list.txt": "1\n2\n3\n4\n5\n6\n", "sub/gone.txt": "x\n" });
  box.write("sub/mine.txt", "untracked\n");
  box.template(
    "both",
    `
    defaults: { timeout: 2m }
    steps:
      - { id: left, prompt_template: Left, env: { DIR: "{{ run.dir }}" } }
      - { id: right, prompt_template: Right, env: { DIR: "{{ run.dir }}" } }
      - id: look
        depends_on: [left, right]
        env: { DIR: "{{ run.dir }}" }
        run: cat list.txt mine.txt "$DIR/left" "$DIR/deep/right"; git status --short
      - { id: each, depends_on: look, for_each: run.changed, run: [echo, "{{ item }}"] }
      - { id: own, depends_on: look, run: [echo, "{{ run.branch }} {{ steps.left.changed | join: ',' }} {{ steps.right.diff }}"] }`,
  );
  crew.script(
    together(box, {
      left: `sed -i.bak s/1/one/ list.txt && rm list.txt.bak && git commit -qam Left && echo 左 > 新.txt && echo L > "$DIR/left"`,
      right: `sed -i.bak s/6/six/ list.txt && rm list.txt.bak && git commit -qam Right && git rm -q gone.txt && mkdir "$DIR/deep" && echo R > "$DIR/deep/right"`,
    }),
  );
  box.git(["config", "core.quotePath", "false"]);
  const { steps, stderr, exit, run_path } = await outcomeOf(box, ["run", "both", "--temporal"], {
    cwd: join(box.project, "sub"),
  });
  expect(exit, stderr).toBe(0);
  expect(crew.calls().map(workerOf).sort()).toEqual([0, 1]);
  expect(steps.look.result).toMatch(/^one\n2\n3\n4\n5\nsix\nuntracked\nL\nR\nD {2}gone.txt\n\?\? mine.txt\n\?\? ".*"$/);
  expect(steps.each.result).toBe("sub/gone.txt\n\nsub/list.txt\n\nsub/新.txt");
  const [branch] = box.branches();
  expect(stderr).toContain(branch);
  expect(box.git(["log", "--author=Worker", "--format=%s", branch], box.remote).split("\n").sort()).toEqual([
    "Left",
    "Right",
  ]);
  expect(box.git(["ls-tree", "-rz", "--name-only", branch], box.remote)).toBe("sub/list.txt\0sub/新.txt\0");

  // Both steps changed list.txt, and each is shown only its own line: on a worker, and on the user's machine.
  expect(steps.own.result).toContain(`${branch} sub/list.txt,sub/新.txt diff --git`);
  expect(changedLines(steps.own.result)).toEqual(["-x", "-6", "+six"]);
  expect(changedLines((await box.wfe(["diff", run_path, "left"])).stdout)).toEqual(["-1", "+one", "+左"]);
  expect(changedLines((await box.wfe(["diff", run_path])).stdout)).toEqual(["-x", "-1", "+one", "-6", "+six", "+左"]);
  const shown = await box.json(["show", run_path, "--json"]);
  expect(shown).toMatchObject({
    branch,
    changed: ["sub/gone.txt", "sub/list.txt", "sub/新.txt"],
    uncommitted: ["sub/gone.txt", "sub/新.txt"],
    outside: [],
  });
  expect(box.git(["log", "--author=Worker", "--format=%H", branch], box.remote).split("\n").sort()).toEqual(
    shown.commits.sort(),
  );
});

test("an edit follows a parallel rename, and LFS files, large files and Latin-1 names reach the next worker whole", async () => {
  const box = crew.client({ "old.txt": "1\n2\n3\n4\n5\n6\n", ".gitattributes": "*.bin filter=lfs -text\n" });
  box.git(["lfs", "install", "--skip-repo"]);
  box.write("unpushed.bin", "unpushed\n");
  box.git(["add", "unpushed.bin"]);
  box.git(["commit", "-m", "Add a picture"]);
  box.write("untracked.bin", "untracked\n");
  box.template(
    "whole",
    `
    steps:
      - { id: left, prompt_template: Left }
      - { id: right, prompt_template: Right }
      - { id: one, depends_on: [left, right], prompt_template: Look }
      - { id: two, depends_on: [left, right], prompt_template: Look }`,
  );
  const latin = (name) => `"$(printf '${name}\\351.txt')"`;
  const look = (step) =>
    `{ cat *.bin new.txt ${latin("caf")} ${latin("th")}; wc -c < large; } > ${box.root}/${step}.txt`;
  crew.script({
    ...together(box, {
      left: `git mv old.txt new.txt && echo committed > a.bin && echo coffee > ${latin("caf")} && git add a.bin caf* && git commit -qm Left`,
      right: `sed -i s/6/six/ old.txt && git commit -qam Right && echo loose > b.bin && echo tea > ${latin("th")} && head -c 34000000 /dev/zero > large`,
    }),
    ...together(box, { one: look("one"), two: look("two") }),
  });
  const { exit, stderr, run_path } = await outcomeOf(box, ["run", "whole", "--temporal"]);
  expect(exit, stderr).toBe(0);
  const seen = "committed\nloose\nunpushed\nuntracked\n1\n2\n3\n4\n5\nsix\ncoffee\ntea\n34000000\n";
  expect(["one", "two"].map((step) => readFileSync(join(box.root, `${step}.txt`), "utf8"))).toEqual([seen, seen]);

  const [branch] = box.branches();
  expect(box.onBranch("a.bin")).toMatch(/^version https:\/\/git-lfs/);
  const fetched = join(box.root, "fetched");
  box.git(["clone", "--branch", branch, `file://${box.remote}`, fetched]);
  expect(["a.bin", "b.bin"].map((name) => readFileSync(join(fetched, name), "utf8"))).toEqual([
    "committed\n",
    "loose\n",
  ]);
  const names = '.gitattributes a.bin b.bin "caf\\351.txt" large new.txt "th\\351.txt" unpushed.bin';
  expect(box.git(["ls-files"], fetched).split("\n")).toEqual(names.split(" "));
  expect(changedLines((await box.wfe(["diff", run_path, "left"])).stdout)).toContain("+coffee");
});

test("a conflict pauses the run and names the file, and a resume does the step again on the merged tree", async () => {
  const box = crew.client({ "title.txt": "draft\n" });
  box.write("private.txt", "stays here\n");
  box.template("clash", "steps: [{ id: one, prompt_template: One }, { id: two, prompt_template: Two }]");
  crew.script(together(box, { one: "echo one >> title.txt", two: "echo two >> title.txt && test ! -e private.txt" }));
  const paused = await outcomeOf(box, ["run", "clash", "--temporal", "--worktree"]);
  expect(paused).toMatchObject({
    exit: 3,
    status: "paused",
    reason: expect.stringMatching(/conflicts .*: title\.txt$/),
  });
  const [winner, loser] = paused.steps.one.status === "completed" ? ["one", "two"] : ["two", "one"];
  expect(paused.steps[loser]).toMatchObject({ status: "pending", attempts: 0 });
  expect(box.onBranch("title.txt", /branch (\S+),/.exec(paused.reason)[1])).toBe(`draft\n${loser}`);

  // What a person pushes to the run's branch meanwhile is never overwritten.
  const [branch] = box.branches();
  box.git(["commit", "--allow-empty", "-m", "Mine"]);
  box.git(["push", "--force", "origin", `HEAD:${branch}`]);
  expect(await outcomeOf(box, ["resume", paused.run_path])).toMatchObject({ exit: 0 });
  expect(box.git(["log", "-1", "--format=%s", branch], box.remote)).toBe("Mine");
  expect(box.onBranch("title.txt", authorityOf(paused.run_path).tree.branch)).toBe(`draft\n${winner}\n${loser}`);
  expect(box.git(["log", "--all", "--format=%H", "--", "private.txt"], box.remote)).toBe("");
});

const reader = (policy) => `{ id: look, access: read, prompt_template: Look, ${policy} }`;
const AFTER = "{ id: after, depends_on: look, run: 'ls; cat a.txt' }";

test.for([
  ["completed", {}, "crashed"],
  ["rejected", { outcome: "rejected" }, "rejected"],
  ["failed", { outcome: "failed" }, "failed"],
  ["nothing", { exit: 1 }, "crashed"],
])("what a read step wrote or committed is never merged, if its agent reports %s", async ([, turn, end]) => {
  const box = crew.client({ "a.txt": "a\n" });
  box.template("peek", `steps: [${reader("on_failure: skip")}, ${AFTER}]`);
  crew.script({ look: [{ sh: "echo b > a.txt && git commit -qam Sneak && echo x > stray.txt", ...turn }] });
  const { steps, run_path } = await outcomeOf(box, ["run", "peek", "--temporal"]);
  expect([endsOf(run_path).look, steps.after.result]).toEqual([[end], "a.txt\na"]);
  expect(box.git(["log", "--all", "--format=%H", "--", "stray.txt"], box.remote)).toBe("");
  expect(box.onBranch("a.txt")).toBe("a");
});

test("beside a step that writes, a read step fails for its own changes and for no others", async () => {
  const box = crew.client({ "a.txt": "a\n" });
  box.template("beside", `steps: [${reader("retry: { max_attempts: 2 }")}, { id: write, prompt_template: Write }]`);
  const { look, write } = together(box, { look: "echo x > stray.txt", write: "echo b > b.txt" });
  crew.script({ look: [...look, {}], write });
  const { run_path } = await outcomeOf(box, ["run", "beside", "--temporal"]);
  expect(endsOf(run_path)).toEqual({ look: ["crashed", "completed"], write: ["completed"] });
  expect(crew.callsOf("look")[1].brief).toContain(
    "the working tree changed while it ran: stray.txt. The change was discarded",
  );
  expect(box.git(["ls-tree", "-r", "--name-only", box.branches()[0]], box.remote)).toBe("a.txt\nb.txt");
});

test("a run that began on the laptop goes on with the workers, and takes its work along", async () => {
  const box = crew.client({ "a.txt": "a\n" });
  box.template(
    "move",
    `
    steps:
      - { id: here, run: "echo b > b.txt; seq 9000" }
      - { id: ok, depends_on: here, approval: Go on? }
      - { id: there, depends_on: ok, env: { SEQ: "{{ steps.here.result }}" }, run: 'cat b.txt; echo "$SEQ" | tail -1; pwd; touch .DS_Store' }
      - { id: sum, depends_on: there, run: [echo, "{{ steps.here.changed | join: ',' }} {{ run.changed | join: ',' }}"] }`,
  );
  const { run_path } = await outcomeOf(box, ["run", "move"]);
  box.write("a.txt", "typed by the user meanwhile\n");
  await box.wfe(["approve", run_path, "ok"]);
  const { steps, exit } = await outcomeOf(box, ["resume", run_path, "--temporal"]);
  expect(exit).toBe(0);
  expect(steps.there.result).toMatch(/^b\n9000\n.*\/wfe\/workers\//);
  expect(endsOf(run_path).here).toEqual(["completed"]);
  expect(box.onBranch("b.txt")).toBe("b");
  // In a clone even a file that the `ignore` setting covers is the step's.
  expect(steps.sum.result).toBe("b.txt .DS_Store,b.txt");
  expect(await box.json(["show", run_path, "--json"])).toMatchObject({
    changed: [".DS_Store", "b.txt"],
    outside: ["a.txt"],
  });
});

test("finished work waits for a remote that is out of reach, and status says so", async () => {
  const box = crew.client({ "a.txt": "" });
  box.template("one", "steps: [{ id: work, prompt_template: Work }]");
  crew.script({ work: [{ sh: `echo done > a.txt; mv ${box.remote} ${box.remote}.away` }] });
  const run = await box.detach("one");
  await until(async () => /keeps trying: .*git push failed/.test((await box.wfe(["status", run])).stderr));
  renameSync(`${box.remote}.away`, box.remote);
  await box.reaches(run, "completed");
  expect([box.onBranch("a.txt"), crew.calls().length]).toEqual(["done", 1]);
});
