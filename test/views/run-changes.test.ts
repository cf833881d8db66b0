import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { connect } from "../mcp/connect.ts";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { ROOT, sandbox, until, WFE } from "../support/sandbox.ts";
import { hasTmux, terminal } from "../terminal/tmux.ts";

const library = createRequire(__filename)(ROOT);

const sh = (box, script, cwd = box.project, input = undefined) =>
  execFileSync("sh", ["-ec", script], { cwd, env: { ...box.env, WFE }, input, stdio: "pipe", maxBuffer: Infinity });

/** What `wfe diff` writes to a pipe, as bytes. */
const patchOf = (box, args) => sh(box, `node "$WFE" diff ${args}`);

/** The git tree of a folder's working files. */
const filesOf = (box, folder) =>
  sh(box, "export GIT_INDEX_FILE=.git/probe; git add -A; git write-tree; rm .git/probe", folder).toString();

test("a run's patch makes its work again, byte for byte, and holds nothing of the user's", async () => {
  const box = sandbox();
  box.repository({ "shared.txt": "1\n2\n3\n4\n5\n6\n7\n8\n9\n", "old.txt": "moved\n", gone: "x\n", tool: "#!\n" });
  sh(box, "sed -i.bak s/9/mine/ shared.txt; rm shared.txt.bak; echo draft > draft; cp -R . ../copy");
  scriptAgent(box, {
    edit: [
      { sh: "sed -i.bak s/1/one/ shared.txt; rm shared.txt.bak gone; chmod +x tool", outcome: "failed" },
      { sh: String.raw`mv old.txt new.txt; printf '\0\1\377' > data.bin; printf 'caf\351\r\n\33[2J' > "a, b"` },
    ],
    "pages[0]": [{ sh: "seq 100000 > long.txt" }],
    "pages[1]": [{ sh: "echo 页 > 页.md" }],
  });
  box.template(
    "t",
    `
    steps:
      - { id: edit, prompt_template: x, retry: { max_attempts: 2 }, verify: "echo typed > diary" }
      - { id: pages, depends_on: edit, for_each: [a, b], prompt_template: "{{ item }}" }
      - { id: look, depends_on: pages, run: "true" }`,
  );
  const done = await outcomeOf(box, ["run", "t", "-j", "1"]);
  expect(done.exit, done.stderr).toBe(0);
  const name = basename(done.run_path, ".json");
  const changed = ["a, b", "data.bin", "gone", "long.txt", "new.txt", "old.txt", "shared.txt", "tool", "页.md"];
  expect(done).toMatchObject({ branch: "main", commits: [], changed, uncommitted: changed, outside: ["diary"] });
  expect(done.uncommitted_reasons.tool).toBe("no-commit");
  expect(done.stderr.split("\n").slice(-7)).toEqual([
    'Changed 9 files: "a, b", data.bin, gone, long.txt, new.txt and 4 more',
    "Left uncommitted (no step committed it): all of them",
    "Changed meanwhile, not by the run: diary",
    `See the changes: wfe diff ${name}`,
    `Take them back: wfe undo ${name}`,
    `Details: wfe show ${name}`,
    "",
  ]);

  const copy = join(box.root, "copy");
  sh(box, "echo typed > diary; git apply", copy, patchOf(box, name));
  expect(filesOf(box, copy)).toBe(filesOf(box));

  // What the user does once the run has ended is none of its work.
  const whole = patchOf(box, name);
  box.write("tool", "later\n");
  expect(Buffer.from(await library.diff(name, { home: box.home })).equals(whole)).toBe(true);

  const files = (step) =>
    patchOf(box, `${name} '${step}' --stat`)
      .toString()
      .match(/(?<=^ )\S.*?(?= +\|)/gm);
  expect(files("edit")).toEqual(["a, b", "data.bin", "gone", "old.txt => new.txt", "shared.txt", "tool"]);
  expect(files("pages")).toEqual(["long.txt", "页.md"]);
  expect(files("pages[1]")).toEqual(["页.md"]);
  expect(await box.wfe(["diff", name, "look"])).toMatchObject({ status: 0, stdout: "", stderr: "No changes.\n" });
  expect(await box.wfe(["diff", name, "edti"])).toMatchObject({ status: 1, stdout: "" });

  const shown = await box.json(["show", name, "edit", "--json"]);
  expect(shown.attempts.map((attempt) => attempt.changed)).toEqual([
    ["gone", "shared.txt", "tool"],
    ["a, b", "data.bin", "new.txt", "old.txt"],
  ]);
  const page = (await box.wfe(["show", name], { env: { WFE_LANG: "zh" } })).stdout;
  expect(page).toContain("     改动：gone、shared.txt、tool\n");
  expect(page).toContain("\n改动了 9 个文件：");

  const { call } = await connect(box);
  expect((await call("diff", { run: name, step: "pages[1]" })).diff).toContain("+页\n");
  const long = await call("diff", { run: name });
  expect(long.diff).not.toContain("+100000\n");
  expect(JSON.parse(box.read(long.answer_path)).diff).toContain("+100000\n");

  if (!hasTmux) return;
  const screen = await terminal(box);
  screen.enter(`wfe diff ${name} edit`);
  expect(await screen.shows("new mode 100755")).toContain("+caf\ufffd\\r\n+\\u001b[2J");
});

test("the summary names the commits that the run made and kept, also to notify, and outlives its worktree and branch", async () => {
  const box = sandbox();
  box.repository();
  const told = join(box.root, "told.json");
  const commit = String.raw`echo a > a; git add a; git commit -qm First; git commit -q --amend -m "$(printf 'Add \33[31ma')"`;
  scriptAgent(box, { a: [{ sh: commit }] }, { notify: ["sh", "-c", `cat > ${told}`] });
  box.template("t", "steps: [{ id: a, prompt_template: x }]");
  const done = await outcomeOf(box, ["run", "t", "--worktree"]);
  const [name, id] = [basename(done.run_path, ".json"), box.git(["rev-parse", done.branch])];
  const work = { commits: [id], changed: ["a"], uncommitted: [], outside: [] };
  expect(done).toMatchObject(work);
  expect(done.stderr).toContain(`\nCommitted: ${id.slice(0, 7)} Add a\n`);
  expect(JSON.parse(box.read(told))).toMatchObject({ ...work, summary: expect.stringContaining("Changed 1 file: a") });

  sh(box, `git merge --squash ${done.branch}; git commit -m Squashed; git branch -D ${done.branch}`);
  expect(await box.json(["show", name, "--json"])).toMatchObject(work);
  sh(box, "git reflog expire --expire=now --all; git gc --prune=now");
  expect(await box.wfe(["diff", name])).toMatchObject({ stdout: expect.stringMatching(/\n\+a\n$/), stderr: "" });

  rmSync(box.project, { recursive: true });
  const options = { cwd: box.root };
  const orphan = await outcomeOf(box, ["show", name], options);
  expect(orphan).toMatchObject({ exit: 0, status: "completed", changed: [] });
  expect(orphan.stderr).toContain("What the run changed is unknown");
  expect(await box.wfe(["diff", name], options)).toMatchObject({ status: 1, stdout: "" });
});

test("a patch is for one repository, and says where else the run worked; outside git there is none", async () => {
  const box = sandbox();
  const other = join(box.root, "other");
  box.repository(undefined, other);
  box.template("inner", `{ cwd: ${other}, steps: [{ id: write, run: "echo there > there" }] }`);
  box.template("plain", 'steps: [{ id: write, run: "true" }]');
  box.template("outer", 'steps: [{ id: a, run: "echo $$ > here" }, { id: b, depends_on: a, workflow: inner }]');

  const plain = await outcomeOf(box, ["run", "plain"]);
  expect(plain).toMatchObject({ branch: null, commits: [], changed: [], uncommitted: [], outside: [] });
  expect(await box.wfe(["diff", "plain"])).toMatchObject({ status: 1, stderr: expect.stringContaining("git init") });
  expect(await library.summary("plain", { home: box.home })).toBeNull();

  box.repository();
  const done = await outcomeOf(box, ["run", "outer"]);
  expect(done.changed).toEqual(["here", join(other, "there")]);
  const own = await box.wfe(["diff", "outer"]);
  expect(own.stdout.match(/^diff .*/gm)).toEqual(["diff --git a/here b/here"]);
  expect(own.stderr).toBe(`There are also changes in ${other}: wfe diff ${basename(done.run_path, ".json")} b\n`);
  const nested = await box.wfe(["diff", "outer", "b"]);
  expect(nested.stdout.match(/^diff .*/gm)).toEqual(["diff --git a/there b/there"]);
  expect(nested.stderr).toBe(`These changes are in ${other}.\n`);
});

test("what changed after a kill is in no patch, and a cancel names it as left out", async () => {
  const box = sandbox();
  box.repository();
  const release = join(box.root, "release");
  scriptAgent(box, { a: [{ sh: "echo ? > whose", waitFor: release }, { sh: "echo a > a" }] });
  box.template("t", "steps: [{ id: a, prompt_template: x }, { id: ok, depends_on: a, approval: Go? }]");
  const { child, done } = box.start(["run", "t"]);
  await until(() => box.exists("whose"));
  child.kill("SIGKILL");
  box.write(release, "");
  await done;
  const resumed = await outcomeOf(box, ["resume"]);
  expect(resumed).toMatchObject({ changed: ["a"], uncommitted_reasons: { a: "no-commit", whose: "unknown-author" } });
  const { stdout, stderr } = await box.wfe(["diff", resumed.run_path]);
  expect(stdout.match(/^diff .*/gm)).toEqual(["diff --git a/a b/a"]);
  expect(stderr).toMatch(/^Left out.* killed.*: whose\n$/);
  expect((await box.wfe(["cancel", resumed.run_path])).stderr).toMatch(/^Changed 1 file: a\n.*killed.*: whose\n/ms);
});

test("without the run's folder, the patch says what it can no longer know", async () => {
  const box = sandbox();
  box.repository();
  box.write("draft", "mine\n");
  box.template("t", 'steps: [{ id: a, run: "echo a > a" }]');
  const { run_path } = await outcomeOf(box, ["run", "t"]);
  rmSync(join(box.home, "workflows/runs/.wfe"), { recursive: true });
  const { stdout, stderr } = await box.wfe(["diff", run_path]);
  expect(stdout.match(/^diff .*/gm)).toEqual(["diff --git a/a b/a"]);
  expect(stderr).toMatch(/checkpoints are missing.*\nLeft out.* snapshot is lost.*: draft\n$/);
});

test("an agent that drives a run is told its summary at the end, and MCP and the library can undo it", async () => {
  const box = sandbox();
  box.repository();
  box.template("t", "steps: [{ id: a, prompt_template: x }]");
  const { call } = await connect(box);
  const { run_path: run, dispatch } = await call("start", { template: "t", cwd: box.project });
  box.write("two\nlines", "text\n");
  const { message } = await call("report", { ticket: dispatch[0].ticket, outcome: "completed", summary: "" });
  expect(message).toContain('\nChanged 1 file: "two\\nlines"\n');
  expect((await box.json(["session", "next", run])).message).toBe(message);
  expect(await call("summary", { run })).toMatchObject({ changed: ["two\nlines"], uncommitted: ["two\nlines"] });
  expect(await library.summary(run, { home: box.home })).toEqual({
    branch: "main",
    commits: [],
    changed: ["two\nlines"],
    uncommitted: [{ path: "two\nlines", reason: "no-commit" }],
    outside: [],
    held: [],
    checks: [],
    claimed: ["a"],
    forbidden: [],
    accepted: [],
  });

  expect(await call("undo", { run, dry_run: true })).toMatchObject({ files: ["two\nlines"] });
  expect(box.exists("two\nlines")).toBe(true);
  await call("undo", { run });
  expect(box.exists("two\nlines")).toBe(false);
  expect(await call("summary", { run })).toMatchObject({
    changed: [],
    message: expect.stringMatching(/\nThe run's changes were undone.$/),
  });
  expect((await call("diff", { run, step: "a" })).diff).toBe("");
  expect(await library.undo(run, { home: box.home, redo: true })).toMatchObject({ files: ["two\nlines"] });
  expect(box.read("two\nlines")).toBe("text\n");
  expect((await call("summary", { run })).message).toMatch(/^Changed 1 file/m);
});

test("work that a commit step left out is told wherever the run is called completed", async () => {
  const box = sandbox();
  box.repository({ both: "start\n" });
  box.write("both", "mine\n");
  scriptAgent(box, { fix: [{ sh: "echo theirs > both; echo a > a" }], commit: [{ summary: "Add a" }] });
  box.template(
    "t",
    `
    steps:
      - { id: fix, prompt_template: x }
      - { id: commit, depends_on: fix, prompt_template: x, verify: [wfe, commit] }`,
  );
  const done = await outcomeOf(box, ["run", "t"]);
  expect(done).toMatchObject({
    exit: 0,
    commits: [box.git(["rev-parse", "HEAD"])],
    changed: ["a", "both"],
    uncommitted_reasons: { both: "mixed" },
    left_uncommitted: 1,
  });
  expect(done.stderr).toContain(" completed, with 1 file left uncommitted (");
  expect(done.stderr).toContain("\nLeft uncommitted (the run's lines cannot be told apart from yours): both\n");
  expect((await box.wfe(["runs"])).stdout).toMatch(/completed.*\n {2}└ 1 file left uncommitted\n$/);
  expect((await box.wfe(["show", done.run_path])).stdout).toContain("completed · 1 file left uncommitted");

  if (!hasTmux) return;
  const screen = await terminal(box, { columns: 100 });
  screen.enter("wfe show t_ --watch");
  expect(await screen.shows("Details:")).toMatch(/completed · 1 file left uncommitted.*\nChanged 2 files: a, both\n/s);
});
