import { appendFileSync, readdirSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRunWork } from "../../src/changes/run-work.ts";
import { changedByRun, shortDiffOfRun } from "../../src/changes/work-variables.ts";
import { changedSince, fingerprint } from "../../src/workspace/changes-since-baseline.ts";
import { git } from "../../src/workspace/git.ts";
import { gitSandbox, ODD_NAMES } from "./git-sandbox.ts";

const FILES = { "a.txt": "a\n", "b.txt": "b\n", "src/c.txt": "c\n", ".gitignore": "*.log\n" };

/** The work of a run without checkpoints, which owns all that differs from its baseline. */
function workSince({ baseline, runsFolder }) {
  const run = { baseline: { ...baseline, index: undefined }, home: runsFolder, createdAt: new Date().toISOString() };
  return readRunWork({ path: join(runsFolder, "run_test.json"), run });
}

const changedFiles = async (context) => changedByRun(await workSince(context));
const diffSince = async (context) => shortDiffOfRun(await workSince(context));

function contentsOf(folder) {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name))
    .map((file) => [file, readFileSync(file, "base64")]);
}

test("the run's changes are told from the user's, committed or not", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  box.sh("echo user >> a.txt; echo draft > draft.txt; git mv b.txt moved.txt");
  const context = await box.begin(join(box.project, "src"));
  expect(context.baseline).toMatchObject({ root: box.project, head: box.git(["rev-parse", "HEAD"]) });
  expect(context.baseline.dirty).toEqual(["a.txt", "b.txt", "draft.txt", "moved.txt"]);
  expect([await changedFiles(context), await diffSince(context)]).toEqual([[], ""]);

  box.sh("echo run >> a.txt; echo new > new.txt; echo x > x.log; git rm -q src/c.txt; git commit -qm Remove src/c.txt");
  expect(await changedFiles(context)).toEqual(["a.txt", "new.txt", "src/c.txt"]);
  expect((await diffSince(context)).match(/^[-+]\w+$/gm)).toEqual(["+run", "+new", "-c"]);
});

test("no byte in .git changes and no hook runs, whatever a calling hook exported and despite a stale lock", async () => {
  const box = gitSandbox({ GIT_DIR: "/nowhere", GIT_INDEX_FILE: "/nowhere", GIT_LITERAL_PATHSPECS: "1" });
  box.repository(FILES);
  box.sh(`
    echo stashed >> b.txt; git stash -q
    echo staged >> a.txt; git add a.txt; echo more >> a.txt; echo draft > draft.txt
    git update-index --split-index
    printf '#!/bin/sh\\ntouch "$HOME/hook-ran"\\n' > .git/hooks/post-index-change; chmod +x .git/hooks/post-index-change
    git config core.fsmonitor .git/hooks/post-index-change; git config diff.external .git/hooks/post-index-change
    git config core.splitIndex true; git config color.ui always; git config status.showUntrackedFiles no
    touch .git/index.lock`);
  const before = contentsOf(join(box.project, ".git"));
  const context = await box.begin();
  box.write("new.txt", "new\n");
  expect(context.baseline.dirty).toEqual(["a.txt", "draft.txt"]);
  expect(await diffSince(context)).toMatch(/^diff --git a\/new.txt b\/new.txt\n.*\n\+new\n$/s);
  expect(contentsOf(join(box.project, ".git"))).toEqual(before);
  expect(box.exists(join(box.userHome, "hook-ran"))).toBe(false);
});

test("the snapshot outlives a hard reset and garbage collection", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  box.sh("echo staged >> a.txt; git add a.txt; echo popped >> src/c.txt; git stash -q; git stash pop -q --index");
  const context = await box.begin();
  box.sh("git reset -q --hard; git reflog expire --expire=now --all; git gc -q --prune=now");
  expect((await diffSince(context)).match(/^[-+]\w+$/gm)).toEqual(["-staged", "-popped"]);
});

test("there is no baseline outside git, or without git", async () => {
  const box = gitSandbox();
  expect((await box.begin()).baseline).toBeUndefined();
  box.repository();
  process.env.PATH = box.home;
  expect((await box.begin()).baseline).toBeUndefined();
});

test("a damaged index is reported in git's words", async () => {
  const box = gitSandbox();
  box.repository();
  box.write(".git/index", "not an index, and long enough to be taken for one");
  await expect(box.begin()).rejects.toThrow(/git status failed in .*index file corrupt/s);
});

test.each([
  ["empty", "true", []],
  ["with files", "echo a > a.txt; echo b > b.txt; git add b.txt", ["a.txt", "b.txt"]],
])("a repository without a commit, %s", async (_, script, dirty) => {
  const box = gitSandbox();
  box.sh(`git init -q; ${script}`);
  const context = await box.begin();
  expect(context.baseline).toMatchObject({ head: null, dirty });
  box.write("new.txt", "new\n");
  expect(await changedFiles(context)).toEqual(["new.txt"]);
});

test("odd file names stay as they are, in a folder with an odd name", async () => {
  const box = gitSandbox();
  const folder = join(box.root, "项目 a:b");
  box.repository(FILES, folder);
  for (const name of ODD_NAMES) box.write(join(folder, name), "user\n");
  const context = await box.begin(folder);
  expect(context.baseline.dirty).toEqual([...ODD_NAMES].sort());
  for (const name of ODD_NAMES) appendFileSync(join(folder, name), "run\n");
  expect((await changedFiles(context)).sort()).toEqual([...ODD_NAMES].sort());
  expect(await diffSince(context)).toContain("+++ b/说明 文档.md");
});

test("a linked worktree reached through a symbolic link is a tree of its own", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  box.sh("git worktree add -q ../linked; echo main >> a.txt; echo user >> ../linked/b.txt");
  symlinkSync(join(box.root, "linked/src"), join(box.root, "link"));
  const context = await box.begin(join(box.root, "link"));
  expect(context.baseline).toMatchObject({ root: join(box.root, "linked"), dirty: ["b.txt"] });
  box.sh("echo main >> src/c.txt; echo run > ../linked/new.txt");
  expect(await changedFiles(context)).toEqual(["new.txt"]);
});

test("a submodule counts by its commit, and a nested repository without one is passed over", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  box.repository(FILES, join(box.root, "library"));
  box.sh(`git -c protocol.file.allow=always submodule -q add ../library; git commit -qm Library
    git init -q nested; echo n > nested/n.txt; echo user >> library/a.txt`);
  const context = await box.begin();
  expect(await changedFiles(context)).toEqual([]);
  expect((await box.begin(join(box.project, "library"))).baseline.dirty).toEqual(["a.txt"]);
  box.sh("git -C library commit -qam More; echo run > new.txt");
  expect(await changedFiles(context)).toEqual(["library", "new.txt"]);
});

test("a merge in conflict, and a file that became a folder, are recorded", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  box.sh(`git checkout -qb side; echo side > a.txt; git commit -qam Side; git checkout -q main
    echo main > a.txt; git commit -qam Main; git merge side || true; rm b.txt; mkdir b.txt; echo in > b.txt/in`);
  const context = await box.begin();
  expect(context.baseline.dirty).toEqual(["a.txt", "b.txt", "b.txt/in"]);
  box.write("a.txt", "resolved\n");
  expect(await changedFiles(context)).toEqual(["a.txt"]);
});

test.each([
  ["untracked", "true"],
  ["tracked", "git add -A; git commit -qm Sync"],
  ["ignored", "echo workflows/runs > .git/info/exclude"],
])("runs that lie %s in the repository never count", async (_, script) => {
  const box = gitSandbox();
  box.repository(FILES, box.home);
  box.sh(
    `mkdir -p workflows/runs; echo 1 > workflows/runs/old.json; ${script}; echo 2 > workflows/runs/old.json`,
    box.home,
  );
  const context = await box.begin(box.home);
  const earlier = await fingerprint(context);
  expect(context.baseline.dirty).toEqual([]);
  box.sh("echo 3 > workflows/runs/old.json; echo 4 > workflows/runs/new.json; echo run > workflows/runs.md", box.home);
  expect(await changedSince(context, earlier)).toEqual(["workflows/runs.md"]);
  box.sh("git add -A; git commit -qm Sync", box.home);
  expect(await changedFiles(context)).toEqual(["workflows/runs.md"]);
  expect((await diffSince(context)).match(/^diff .*/gm)).toHaveLength(1);
});

test("a user's file that the run tells git to ignore has not changed", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  box.write(".env", "KEY=1\n");
  const context = await box.begin();
  box.sh("echo .env >> .gitignore");
  expect(await changedFiles(context)).toEqual([".gitignore"]);
});

test("a large untracked folder is one entry of run.dirty, and a huge file is watched but not copied", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  for (let n = 0; n < 250; n++) box.write(`src/vendor/${n % 5}/${n}.js`, `${n}\n`);
  truncateSync(box.write("video.mp4", ""), 50 * 1024 ** 3);
  const context = await box.begin();
  expect(context.baseline.dirty).toEqual(["src/vendor/", "video.mp4"]);
  expect(await changedFiles(context)).toEqual([]);
  appendFileSync(join(box.project, "video.mp4"), "more");
  box.write("src/vendor/0/0.js", "run\n");
  expect(await changedFiles(context)).toEqual(["src/vendor/0/0.js", "video.mp4"]);
});

test("a long diff is cut, says so and lists the files; a generated file does not crowd out the rest", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  const context = await box.begin();
  box.write("generated.txt", "生成的内容\n".repeat(100_000));
  box.write("src/c.txt", "the fix\n");
  const diff = await diffSince(context);
  expect(diff).toContain("+the fix\n");
  expect(diff).toMatch(/this diff is cut.*\ngenerated.txt\nsrc\/c.txt$/);
  expect(diff).not.toContain("\ufffd");
  for (let n = 0; n < 20; n++) box.write(`more-${n}.txt`, `${n} 生成的内容\n`.repeat(5000));
  expect(Buffer.byteLength(await diffSince(context))).toBeLessThan(202_000);
});

test("without the run's folder, the user's files are left out, and the diff says so", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  box.sh("echo user >> a.txt");
  const context = await box.begin();
  rmSync(context.runFolder, { recursive: true });
  box.sh("echo run >> b.txt; echo more >> a.txt");
  expect(await changedFiles(context)).toEqual(["b.txt"]);
  const diff = await diffSince(context);
  expect(diff).toMatch(/^\[wfe: the run's snapshot is lost.*a\.txt\]/);
  expect(diff.match(/^[-+]\w+$/gm)).toEqual(["+run"]);
});

test("a repository that is gone is named", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  const context = await box.begin();
  rmSync(join(box.project, ".git"), { recursive: true });
  await expect(changedFiles(context)).rejects.toMatchObject({ code: "repository-gone" });
});

test("parallel fingerprints agree, and see an edit of the same size, a deletion and a commit", async () => {
  const box = gitSandbox();
  box.repository(FILES);
  box.sh("echo user > draft.txt");
  const context = await box.begin();
  box.sh("echo run > new.txt");
  const [earlier, ...others] = await Promise.all([1, 2, 3, 4].map(() => fingerprint(context)));
  expect(others).toEqual([earlier, earlier, earlier]);
  box.sh("touch a.txt; echo x > x.log; git status");
  expect(await changedSince(context, earlier)).toEqual([]);
  writeFileSync(join(box.project, "a.txt"), "A\n");
  box.sh("rm draft.txt; git commit -q --allow-empty -m Empty");
  expect(await changedSince(context, earlier)).toEqual(["HEAD", "a.txt", "draft.txt"]);
});

test("git is stopped once it has printed enough, and what it printed is kept", async () => {
  const box = gitSandbox();
  box.sh("git init -q; seq 500000 > long.txt; git add long.txt");
  const start = await git({ root: box.project }, ["show", ":long.txt"], { maxBytes: 100_000 });
  expect(start).toMatch(/^1\n2\n3\n/);
  expect(start.length).toBeGreaterThanOrEqual(100_000);
  expect(start.length).toBeLessThan(200_000);
});
