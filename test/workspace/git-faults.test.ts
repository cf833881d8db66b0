// What goes wrong around git: it cannot answer, it is interrupted, the tree is shared or switched, or the vault moves.
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent, statuses } from "../support/agent.ts";
import { DRIVERS } from "../support/drivers.ts";
import { sandbox, until, WFE } from "../support/sandbox.ts";
import { searchPath } from "../support/search-path.mjs";

const MB = 1024 * 1024;
const GIT = execFileSync("sh", ["-c", "command -v git"], { env: { PATH: searchPath() }, encoding: "utf8" }).trim();

/** A sandbox in which a test can put its own programs into `bin`. */
function project(template, script = {}) {
  const box = sandbox();
  box.env.PATH = `${join(box.root, "bin")}:${box.env.PATH}`;
  box.template("t", template);
  return { box, agent: scriptAgent(box, script) };
}

const filesUnder = (folder) =>
  (existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [])
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
const bytesUnder = (folder) => filesUnder(folder).reduce((sum, file) => sum + statSync(file).size, 0);
const dataFolderOf = (box) => join(box.userHome, ".local/share/wfe");

const CHECKED = `
  steps:
    - { id: fix, prompt_template: Fix it }
    - { id: review, depends_on: fix, access: read, prompt_template: "Review {{ run.diff }} {{ steps.fix.changed | size }}" }
    - { id: commit, depends_on: review, prompt_template: Commit it, verify: [wfe, committed] }`;
const OFF =
  "read steps are not checked for changes; commits are neither made nor checked; run.diff, steps.fix.changed will be empty";
const TWO_STEPS = `
  steps:
    - { id: first, prompt_template: Begin }
    - { id: second, depends_on: first, prompt_template: "Go on from {{ run.changed }}" }`;

test("outside git, a run says once which checks are off, if its template has any", async () => {
  const { box } = project(CHECKED);
  const notice = `${box.project} is not in git, so ${OFF}.\n`;
  const { status, stderr } = await box.wfe(["run", "t"]);
  expect([status, stderr.split("is not in git").length]).toEqual([0, 2]);
  expect(stderr.split("fix started")[0]).toContain(notice);
  for (const args of [["create"], ["session", "start"]]) expect((await box.wfe([...args, "t"])).stderr).toBe(notice);
  expect((await box.wfe(["create", "t"], { env: { WFE_LANG: "zh" } })).stderr).toContain("不在 git 仓库中");

  box.template("plain", 'steps: [{ id: a, prompt_template: "{{ run.id }} run.diff" }]');
  expect((await box.wfe(["create", "plain"])).stderr).toBe("");

  box.repository();
  box.template("inner", `cwd: ${box.userHome}\nsteps: [{ id: look, access: read, prompt_template: Look }]`);
  box.template("outer", "steps: [{ id: nested, workflow: inner }]");
  expect((await box.wfe(["session", "start", "outer"])).stderr).toBe(
    `${box.userHome} is not in git, so read steps are not checked for changes.\n`,
  );
});

test("without git, a run in a repository says so before its first call, and completes", async () => {
  const { box } = project(CHECKED);
  box.repository();
  mkdirSync(join(box.root, "bin"));
  symlinkSync("/bin/sh", join(box.root, "bin/sh"));
  const { status, stderr } = await box.wfe(["run", "t"], { env: { PATH: join(box.root, "bin") } });
  expect(status, stderr).toBe(0);
  expect(stderr.split("fix started")[0]).toContain(
    `${box.project} is a git repository, but git is not installed. So in this run, ${OFF}; wfe diff and wfe undo have no checkpoints.\nInstall git`,
  );
});

test("in another user's repository, a run names the checks that are off and a command that mends it", async (t) => {
  const { box } = project(CHECKED);
  box.repository();
  if (process.getuid() === 0) execFileSync("chown", ["-R", "4321", box.project]);
  else box.env.GIT_TEST_ASSUME_DIFFERENT_OWNER = "1";
  t.skip(spawnSync(GIT, ["status"], { cwd: box.project, env: box.env }).status === 0, "this git trusts every owner");
  const { stderr } = await box.wfe(["create", "t"]);
  expect(stderr).toContain(`Git refuses ${box.project}, because it belongs to another user. So in this run, ${OFF}`);
  expect((await box.wfe(["run", "t", "--worktree"])).stderr).toContain("belongs to another user");
  execFileSync("sh", ["-c", /run: (git config .*)/.exec(stderr)[1]], { env: box.env });
  expect((await box.wfe(["create", "t"])).stderr).toBe("");
});

test("a run that writes is told of another that writes in its tree, and prune leaves no trace of either", async () => {
  const { box } = project(TWO_STEPS);
  box.repository();
  box.write("large.bin", Buffer.alloc(2 * MB));
  box.template("reader", "steps: [{ id: look, access: read, prompt_template: Look }]");
  const create = async (name) => {
    const { stdout, stderr } = await box.wfe(["create", name]);
    return { name: basename(JSON.parse(stdout).run_path, ".json"), stderr };
  };
  const [reader, first, second] = [await create("reader"), await create("t"), await create("t")];
  expect([first.stderr, (await box.wfe(["run", "reader"])).stderr.includes("Another")]).toEqual(["", false]);
  expect(second.stderr).toContain(`Another unfinished run writes in ${box.project} too: ${first.name}. `);
  expect((await box.wfe(["run", "t", "--worktree"])).stderr).not.toContain("Another");
  for (const { name } of [reader, first, second]) await box.wfe(["cancel", name]);
  expect((await box.wfe(["run", "t"])).stderr).not.toContain("Another");

  expect(bytesUnder(dataFolderOf(box))).toBeGreaterThan(2 * MB);
  await box.wfe(["prune", "--days", "0"]);
  expect([...filesUnder(box.home), ...filesUnder(dataFolderOf(box))].filter((file) => file.includes("run_"))).toEqual(
    [],
  );
});

/** A vault that is a repository, with a run that waits for an approval after it has changed a note and a large file. */
async function waitingInVault(repository) {
  const { box, agent } = project(
    `
    cwd: "{{ run.home }}"
    inputs: [{ name: folder, default: "{{ run.home }}/notes" }]
    steps:
      - { id: first, prompt_template: Begin }
      - { id: ok, depends_on: first, approval: Go on? }
      - { id: second, depends_on: ok, prompt_template: "In {{ folder }}: {{ run.changed }} {{ run.diff }}" }`,
    {
      first: [{ sh: "echo first >> note.md; seq 300000 > numbers.txt; echo 1 >> old.txt" }],
      second: [{ sh: "echo second >> note.md; echo 0 >> numbers.txt; : > .gitignore" }],
    },
  );
  box.write(join(box.home, "note.md"), "note\n");
  box.write(join(box.home, ".gitignore"), ".env\n");
  box.repository({}, join(box.home, repository));
  box.write(join(box.home, ".env"), "SECRET\n");
  box.write(join(box.home, "draft.md"), "draft\n");
  box.write(join(box.home, "old.txt"), "old\n".repeat(MB));
  const { run_path } = await outcomeOf(box, ["run", "t"], { cwd: box.home });
  return { box, agent, name: basename(run_path, ".json") };
}

test.each([
  ["everything", ".."],
  ["no large objects", "."],
  ["only the run file", "."],
])("a run goes on in a vault that was synced to another path, with %s", async (what, repository) => {
  const { box, agent, name } = await waitingInVault(repository);
  const home = join(box.root, "other machine/mem");
  renameSync(dirname(box.home), dirname(home));
  if (what !== "everything") rmSync(dataFolderOf(box), { recursive: true });
  if (what === "only the run file") rmSync(join(home, "workflows/runs/.wfe"), { recursive: true });
  box.env.WFE_HOME = home;

  await box.wfe(["approve", name, "ok"]);
  const end = await outcomeOf(box, ["resume", name, "--reload"]);
  expect([end.status, agent.steps()], end.stderr).toEqual(["completed", ["first", "second"]]);
  expect(end.stderr).not.toMatch(/checkpoint|reloaded|error/);
  const [{ cwd, brief }] = agent.callsOf("second");
  expect([cwd, brief]).toEqual([home, expect.stringContaining(`In ${home}/notes: `)]);
  expect(brief.includes("+first")).toBe(true);
  // Which files git ignored at the start is kept in the run's folder.
  const changed = end.changed
    .map((path) => basename(path))
    .filter((path) => what !== "only the run file" || path !== ".env");
  expect(changed).toEqual([
    ".gitignore",
    "note.md",
    "numbers.txt",
    ...(what === "only the run file" ? [] : ["old.txt"]),
  ]);
  const diff = (await box.wfe(["diff", name])).stdout;
  expect([diff.includes("+first\n+second\n"), /^\[wfe: this machine lacks .*: old.txt]$/m.test(diff)]).toEqual([
    true,
    what === "no large objects",
  ]);
  expect(box.read(join(home, `workflows/runs/${name}.json`))).not.toContain(box.home);
  await box.wfe(["prune", "--days", "0"]);
  expect(bytesUnder(dataFolderOf(box))).toBe(0);
});

test("six untracked files of 25 MB put nothing large inside the vault", async () => {
  const { box } = project(TWO_STEPS, { first: [{ sh: "echo more >> 0.bin" }] });
  box.repository(undefined, box.home);
  const content = randomBytes(25 * MB);
  for (let number = 0; number < 6; number++) box.write(join(box.home, `${number}.bin`), content.subarray(number));
  const before = bytesUnder(box.home);
  expect(await outcomeOf(box, ["run", "t"], { cwd: box.home })).toMatchObject({ exit: 0, changed: ["0.bin"] });
  expect(bytesUnder(box.home) - before).toBeLessThan(MB);
});

const hasLfs = spawnSync("git", ["lfs", "version"]).status === 0;

test("LFS files come back whole from a checkpoint, are committed whole, and stay out of the vault until then", async (t) => {
  t.skip(!hasLfs && !process.env.CI, "git-lfs is not installed");
  const { box } = project(TWO_STEPS, { first: [{ sh: "rm large.bin; echo other > small.bin" }] });
  const [git, inVault] = [(...args) => box.git(args, box.home), { cwd: box.home }];
  box.repository({ ".gitattributes": "*.bin filter=lfs -text\n" }, box.home);
  git("lfs", "install");
  const files = { "large.bin": randomBytes(3 * MB), "small.bin": randomBytes(2000) };
  for (const [name, content] of Object.entries(files)) box.write(join(box.home, name), content);
  const { run_path } = await outcomeOf(box, ["run", "t"], inVault);
  expect(bytesUnder(box.home)).toBeLessThan(MB);
  git("lfs", "prune");
  const undone = await box.wfe(["undo", run_path]);
  expect(undone.status, undone.stderr).toBe(0);
  for (const [name, content] of Object.entries(files))
    expect(readFileSync(join(box.home, name)).equals(content), name).toBe(true);

  box.template("add", "steps: [{ id: add, prompt_template: Add it, verify: [wfe, commit] }]");
  scriptAgent(box, { add: [{ sh: "seq 300000 > new.bin" }] });
  const added = await outcomeOf(box, ["run", "add"], inVault);
  expect(added.status, added.stderr).toBe("completed");
  const content = box.read(join(box.home, "new.bin"));
  await box.wfe(["prune", "--days", "0"]);
  rmSync(join(box.home, "new.bin"));
  git("checkout", "new.bin");
  expect([git("show", "HEAD:new.bin"), box.read(join(box.home, "new.bin")) === content]).toEqual([
    expect.stringContaining("oid sha256:"),
    true,
  ]);
});

/** Runs `wfe` as a terminal's foreground job, and presses Ctrl-C while git runs `command` after the agent has made `armed`. */
async function interruptGit(box, command) {
  const [armed, stuck] = [join(box.userHome, "armed"), join(box.userHome, "stuck")];
  const hang = `case " $* " in *" ${command} "*) if rm ${armed} 2>/dev/null; then : > ${stuck}; exec sleep 600; fi;; esac`;
  chmodSync(box.write(join(box.root, "bin/git"), `#!/bin/sh\n${hang}\nexec ${GIT} "$@"\n`), 0o755);
  const child = spawn(process.execPath, [WFE, "run", "t"], {
    cwd: box.project,
    env: box.env,
    detached: true,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const [closed, stderr] = [once(child, "close"), child.stderr.toArray()];
  await until(() => existsSync(stuck));
  process.kill(-child.pid, "SIGINT");
  const [{ path }] = await closed.then(() => box.json(["runs", "--json"]));
  return { exit: child.exitCode, stderr: (await stderr).join(""), path };
}

const FIX_AND_REVIEW = `
  steps:
    - { id: fix, prompt_template: Fix it }
    - { id: review, depends_on: fix, when: run.changed.size > 0, prompt_template: Review it, on_failure: skip }`;

test.each([
  ["evaluates a condition", "diff-tree"],
  ["takes a checkpoint", "status"],
])("Ctrl-C while git %s is an interruption, and loses nothing", async (_, command) => {
  const { box, agent } = project(FIX_AND_REVIEW, { fix: [{ sh: "echo fixed > code.txt; touch ~/armed" }] });
  box.repository();
  const { exit, stderr, path } = await interruptGit(box, command);
  expect([exit, statuses(await box.json(["status", path]))], stderr).toEqual([
    130,
    { fix: "completed", review: "pending" },
  ]);
  expect(stderr).not.toContain("checkpoint");
  box.write("mine.txt", "typed during the break\n");
  const end = await outcomeOf(box, ["resume", path]);
  expect(end).toMatchObject({ status: "completed", changed: ["code.txt"], outside: ["mine.txt"] });
  expect(agent.steps()).toEqual(["fix", "review"]);
});

const SWITCHED = /cannot go on: The run works on the branch feature, and the working tree is now on the branch main\./;

function onFeature() {
  const { box, agent } = project(
    `
    steps:
      - { id: fix, prompt_template: Fix it, on_failure: pause }
      - { id: commit, depends_on: fix, run: git commit -qam Fix }`,
    { fix: [{ outcome: "failed" }, { sh: "echo fixed > README.md" }] },
  );
  box.repository();
  box.git(["switch", "-c", "feature"]);
  const commitsOn = (branch) => box.git(["log", "--format=%s", branch]).split("\n");
  return { box, agent, commitsOn };
}

test.each(DRIVERS)("a run that is resumed on another branch pauses and names both, $name", async (driver) => {
  const { box, agent, commitsOn } = onFeature();
  await driver.start(box, "t");
  const [{ path }] = await box.json(["check"]);
  box.git(["switch", "main"]);
  const { status, reason } = await driver.resume(box, path);
  expect([status, reason, agent.steps()]).toEqual(["paused", expect.stringMatching(SWITCHED), ["fix"]]);
  const shown = await box.wfe(["show", path]);
  expect(shown.stdout + shown.stderr).not.toMatch(/unavailable/i);
  execFileSync("sh", ["-c", /git -C .*/.exec(reason)[0]], { env: box.env, stdio: "ignore" });
  expect((await driver.resume(box, path)).status).toBe("completed");
  expect([commitsOn("main"), commitsOn("feature")]).toEqual([["Start"], ["Fix", "Start"]]);
});

test("a script that drives a run is given no step on another branch, and is told why", async () => {
  const { box, commitsOn } = onFeature();
  const path = (await box.json(["create", "t"])).run_path;
  box.git(["switch", "main"]);
  const next = await box.wfe(["next", path]);
  expect([JSON.parse(next.stdout), next.stderr]).toEqual([[], expect.stringMatching(SWITCHED)]);
  const refused = await box.wfe(["update", path, "fix", "running"]);
  expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining("now on the branch main")]);
  expect((await box.json(["status", path])).status).toBe("paused");
  box.git(["switch", "feature"]);
  await box.json(["update", path, "fix", "running"]);
  box.write("README.md", "fixed\n");
  await box.json(["update", path, "fix", "completed"]);
  await box.json(["next", path]);
  expect([commitsOn("main"), commitsOn("feature")]).toEqual([["Start"], ["Fix", "Start"]]);
});

const OVERLOOKED = { "in/a.txt": "a\n", "out/b.txt": "b\n", "out/c.txt": "c\n", "out/d.txt": "d\n" };

test.each([
  ["a sparse checkout", "git sparse-checkout set --cone in", "git rm -q --sparse out/c.txt"],
  [
    "a sparse index",
    "git sparse-checkout init --cone --sparse-index; git sparse-checkout set in",
    "git rm -q --sparse out/c.txt",
  ],
  ["assume-unchanged", "git update-index --assume-unchanged out/*", "rm out/c.txt"],
  [
    "skip-worktree",
    "git sparse-checkout set in; git sparse-checkout disable; git update-index --skip-worktree out/*",
    "rm out/c.txt",
  ],
])("changes that git overlooks under %s are seen, and undone", async (_, setUp, remove) => {
  const sh = `${remove}; mkdir -p out; echo changed > out/b.txt; echo new > out/new.txt`;
  const { box } = project(TWO_STEPS, { first: [{ sh }] });
  box.repository(OVERLOOKED);
  const shell = (script) => execFileSync("sh", ["-ec", script], { cwd: box.project, env: box.env, encoding: "utf8" });
  shell(setUp);
  const listing = () => shell("git status --short; git ls-files -s; cat in/a.txt");
  const before = listing();
  const end = await outcomeOf(box, ["run", "t"]);
  expect(end.changed, end.stderr).toEqual(["out/b.txt", "out/c.txt", "out/new.txt"]);
  expect((await box.wfe(["diff", end.run_path])).stdout.match(/^[-+]\w+$/gm)).toEqual(["-b", "+changed", "-c", "+new"]);
  const undone = await box.wfe(["undo", end.run_path]);
  expect([undone.status, listing(), box.exists("out/new.txt")], undone.stderr).toEqual([0, before, false]);
  expect(box.exists("out/b.txt") ? box.read("out/b.txt") : "b\n").toBe("b\n");
});
