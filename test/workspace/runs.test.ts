import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sandbox, until } from "../support/sandbox.ts";

/** Runs the shell script named after its step, with the brief in $BRIEF, and reports what that printed. */
const AGENT = `
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
const env = { ...process.env, BRIEF: readFileSync(0, "utf8") };
const summary = execFileSync("sh", ["-e", env.HOME + "/" + env.WFE_STEP + ".sh"], { env, encoding: "utf8" }).trim();
const left = /^left (.*)/.exec(summary)?.[1].split(" ");
console.log(JSON.stringify({ outcome: "completed", summary: summary || "done", data: left && { left } }));
`;

const FIX_AND_COMMIT = `
  name: t
  steps:
    - { id: fix, prompt_template: Fix it }
    - { id: commit, depends_on: fix, prompt_template: Commit it, verify: [wfe, committed], retry: { max_attempts: 2 } }
`;
const FILES = { "code.txt": "broken\n", "notes.txt": "notes\n" };
const FIX = "echo fixed > code.txt";
const COMMIT = "git commit -qm Fix -- code.txt";

function project(template, scripts) {
  const box = sandbox();
  const agent = box.write(join(box.userHome, "agent.mjs"), AGENT);
  box.settings({ provider: "script", providers: { script: { command: ["node", agent] } } });
  box.template("t", template);
  for (const [step, script] of Object.entries(scripts)) box.write(join(box.userHome, `${step}.sh`), script);
  return {
    ...box,
    /** A repository in which the user has changed one file and begun another. */
    withUserWork(folder = box.project) {
      box.repository(FILES, folder);
      box.write(join(folder, "notes.txt"), "notes\nmine\n");
      box.write(join(folder, "草稿 1.txt"), "draft\n");
      return box.git(["status", "--short"], folder);
    },
    async run(args = [], options = {}) {
      const { status, stdout, stderr } = await box.wfe(["run", "t", "--json", ...args], options);
      expect(stdout, stderr).not.toBe("");
      return { exit: status, stderr, ...JSON.parse(stdout) };
    },
  };
}

test("a later step is shown the run's changes, and which files were the user's", async () => {
  const box = project(
    `
    name: t
    steps:
      - { id: fix, prompt_template: Fix it }
      - { id: show, depends_on: fix, run: [printf, "%s\\n", "{{ run.base }}", "{{ run.dirty }}", "{{ run.changed }}", "{{ run.diff }}"] }
    `,
    { fix: `${FIX}; ${COMMIT}; echo new > new.txt` },
  );
  box.withUserWork();
  const base = box.git(["rev-parse", "HEAD"]);
  const { result } = (await box.run()).steps.show;
  const [shownBase, dirty, changed] = result.split("\n");
  expect([shownBase, JSON.parse(dirty)]).toEqual([base, ["notes.txt", "草稿 1.txt"]]);
  expect(JSON.parse(changed)).toEqual(["code.txt", "new.txt"]);
  expect(result.match(/^[-+]\w+$/gm)).toEqual(["-broken", "+fixed", "+new"]);
});

test("a commit that is only claimed does not complete", async () => {
  const box = project(FIX_AND_COMMIT, { fix: FIX, commit: "echo Committed as 1a2b3c4" });
  box.withUserWork();
  const { exit, steps } = await box.run();
  expect([exit, steps.commit.status]).toEqual([1, "failed"]);
  expect(steps.commit.result).toContain("not committed: code.txt\n");
});

test("a commit that sweeps up the user's work does not complete, and says so in the run's language", async () => {
  const box = project(FIX_AND_COMMIT.replace("Fix it", "修复"), {
    fix: FIX,
    commit: "git add -A; git commit -qm Fix --allow-empty",
  });
  box.withUserWork();
  const { exit, steps } = await box.run();
  expect([exit, steps.commit.status]).toEqual([1, "failed"]);
  expect(steps.commit.result).toContain("尚未提交的改动：notes.txt、草稿 1.txt\n");
});

test.each([
  ["discards", `${COMMIT}; git reset -q --hard; git clean -fq; git gc -q --prune=now`, ""],
  ["sweeps up", "git add -A; git commit -qm Sweep", COMMIT],
])("an agent that %s the user's work repairs that with the command in its next brief", async (_, harm, finish) => {
  const box = project(FIX_AND_COMMIT, {
    fix: FIX,
    commit: `cure=$(printf '%s\\n' "$BRIEF" | grep -- --literal-pathspecs || true)
      if [ -z "$cure" ]; then ${harm}; else eval "$cure"; ${finish}
      fi`,
  });
  const before = box.withUserWork();
  const { exit, steps } = await box.run();
  expect([exit, steps.commit.attempts]).toEqual([0, 2]);
  expect(box.git(["status", "--short"])).toBe(before);
  expect([box.read("notes.txt"), box.read("草稿 1.txt")]).toEqual(["notes\nmine\n", "draft\n"]);
  expect(box.git(["show", "--format=%s", "--name-only"])).toBe("Fix\n\ncode.txt");
});

test("the result lists the files that were left", async () => {
  const box = project(FIX_AND_COMMIT, {
    fix: `${FIX}; echo run >> notes.txt`,
    commit: `${COMMIT}; echo left notes.txt`,
  });
  box.withUserWork();
  const { exit, steps } = await box.run();
  expect([exit, steps.commit.result]).toEqual([0, "left notes.txt\nLeft uncommitted: notes.txt"]);
});

test("nothing to commit passes, and so does a folder outside git", async () => {
  const box = project(FIX_AND_COMMIT, { fix: `test -d .git || ${FIX}`, commit: "echo Nothing to do" });
  const passed = { exit: 0, steps: { commit: { result: "Nothing to do" } } };
  expect(await box.run()).toMatchObject(passed);
  box.withUserWork();
  expect(await box.run()).toMatchObject(passed);
});

test("with <home> as the repository, the run's own files need no commit", async () => {
  const box = project(`${FIX_AND_COMMIT}  cwd: "{{ run.home }}"\n`, { fix: FIX, commit: COMMIT });
  box.withUserWork(box.home);
  expect(await box.run()).toMatchObject({ exit: 0, steps: { commit: { result: "done", attempts: 1 } } });
  expect(box.git(["status", "--short"], box.home)).toContain("?? workflows/runs/");
});

test("outside a run, wfe committed says where it belongs", async () => {
  const { status, stderr } = await sandbox().wfe(["committed"]);
  expect(status).toBe(2);
  expect(stderr).toContain("verify: [wfe, committed]");
});

test("a read step that changed the tree does not complete", async () => {
  const box = project("{ name: t, steps: [{ id: audit, access: read, prompt_template: Audit it }] }", { audit: FIX });
  box.withUserWork();
  const { exit, steps } = await box.run();
  expect([exit, steps.audit.status]).toEqual([1, "failed"]);
  expect(steps.audit.result).toContain("code.txt");
  expect(steps.audit.result).not.toContain("notes.txt");
});

test("nor does its retry complete on top of that change; a resume accepts the tree as it is", async () => {
  const box = project("steps: [{ id: audit, access: read, prompt_template: x, retry: { max_attempts: 2 } }]", {
    audit: FIX,
  });
  box.withUserWork();
  expect((await box.run()).steps.audit).toMatchObject({ status: "failed", attempts: 2 });
  expect((await box.wfe(["resume", "run_t"])).status).toBe(0);
});

test("a change during a read step is only a warning where a writer ran beside it", async () => {
  const box = project(
    "{ name: t, steps: [{ id: audit, access: read, prompt_template: Audit it }, { id: fix, prompt_template: Fix it }] }",
    {
      audit: "touch ~/auditing; until grep -q fixed code.txt; do sleep 0.05; done",
      fix: `until [ -e ~/auditing ]; do sleep 0.05; done; ${FIX}`,
    },
  );
  box.withUserWork();
  const { exit, stderr } = await box.run();
  expect(exit).toBe(0);
  expect(stderr).toMatch(/read step "audit".*code\.txt/);
});

test("three --worktree runs at once give three branches, and leave the user's tree as it was", async () => {
  const box = project(FIX_AND_COMMIT, {
    fix: `basename "$PWD" > code.txt; touch ~/"at-$(basename "$PWD")"; until [ -e ~/go ]; do sleep 0.05; done`,
    commit: COMMIT,
  });
  const before = [box.withUserWork(), box.git(["rev-parse", "HEAD"])];
  const runs = Promise.all([1, 2, 3].map(() => box.run(["--worktree"])));
  await until(() => readdirSync(box.userHome).filter((name) => name.startsWith("at-")).length === 3);
  box.write(join(box.userHome, "go"), "");
  expect((await runs).map(({ exit }) => exit)).toEqual([0, 0, 0]);

  const branches = box.git(["branch", "--list", "--format=%(refname:short)", "wfe/*"]).split("\n");
  expect(new Set(branches.map((branch) => box.git(["show", `${branch}:code.txt`]))).size).toBe(3);
  expect([box.git(["status", "--short"]), box.git(["rev-parse", "HEAD"])]).toEqual(before);
  expect(box.git(["worktree", "list"]).split("\n")).toHaveLength(1);
});

test("resume makes a deleted worktree again, and one with uncommitted work outlives the run", async () => {
  const box = project(FIX_AND_COMMIT, {
    fix: `${FIX}; ${COMMIT}; pwd`,
    commit: "test -e ~/go; cp code.txt open.txt; echo left open.txt",
  });
  box.withUserWork();
  const { exit, steps, run_path } = await box.run(["--worktree"]);
  expect(exit).toBe(1);
  const tree = steps.fix.result;
  rmSync(tree, { recursive: true });
  box.write(join(box.userHome, "go"), "");
  expect(await box.json(["resume", run_path, "--json"])).toMatchObject({ status: "completed" });
  expect(box.read(join(tree, "open.txt"))).toBe("fixed\n");
});
