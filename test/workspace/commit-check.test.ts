import { rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { filesToCommit, judgeCommits } from "../../src/changes/commit-check.ts";
import { faultsOf, notesOf } from "../../src/changes/commit-check-messages.ts";
import { readRunWork } from "../../src/changes/run-work.ts";
import { currentCheckpoint } from "../../src/changes/take-checkpoint.ts";
import { applyCheckpoint } from "../../src/core/checkpoints.ts";
import { gitSandbox, ODD_NAMES } from "./git-sandbox.ts";

const LINES = Array.from({ length: 20 }, (_, n) => `line ${n + 1}\n`).join("");
const FILES = { a: LINES, b: LINES, "src/c": LINES, bin: "\0one" };
/** `put FILE N TEXT` replaces a line. `hunk FILE N TEXT` stages only that replacement. */
const TOOLS = `
  put() { sed "s/^line $2\\$/$3/" "$1" > "$1.new"; mv "$1.new" "$1"; }
  hunk() { git update-index --cacheinfo "100644,$(git show "HEAD:$1" | sed "s/^line $2\\$/$3/" | git hash-object -w --stdin),$1"; }
  commit() { git add -- "$@"; git commit -qm Work -- "$@"; }
`;

const RAN_GIT = { edited: [], ranCommand: true, ranGit: true };

/** The part of a run that records who changed what. `agent` and `user` each run a script, and take a checkpoint. */
async function begin(box) {
  const { baseline, runFolder, runsFolder } = await box.begin();
  const nodes = new Map([["fix", { step: { kind: "agent" } }]]);
  const run = { baseline, nodes, home: box.home, createdAt: new Date().toISOString(), seq: 0 };
  const context = () => ({ path: join(runsFolder, "run_test.json"), run });
  const act = async (script, closes) => {
    box.sh(`${TOOLS} ${script}`);
    run.updatedAt = Date.now();
    applyCheckpoint(run, { checkpoint: await currentCheckpoint(context(), baseline), closes });
  };
  return {
    runFolder,
    agent: (script, tools) => act(script, [{ serial: ++run.seq, step: "fix", mayWrite: true, tools }]),
    user: (script) => act(script, []),
    async verdict(whole = false) {
      const work = await readRunWork(context());
      return { ...(await judgeCommits(context(), work, { whole })), open: await filesToCommit(work) };
    },
  };
}

async function afterRun(user, agent) {
  const box = gitSandbox();
  box.repository(FILES);
  box.sh(`${TOOLS} ${user}`);
  const run = await begin(box);
  await run.agent(agent);
  return { box, run };
}

/** Only the findings that are not empty. */
async function findings(run, whole = false) {
  const { open, swept, pushed, lost, reworked, dropped, mayReset } = await run.verdict(whole);
  const pathsOf = (losses) => losses.map(({ path }) => path);
  const found = {
    uncommitted: open.filter((path) => ![...swept, ...pathsOf(lost)].includes(path)),
    swept,
    pushed,
    lost: pathsOf(lost),
    reworked: pathsOf(reworked),
    rewritten: dropped ? ["HEAD"] : [],
    advice: (dropped || swept.length > 0) && !mayReset ? ["none"] : [],
  };
  return Object.fromEntries(
    Object.entries(found).flatMap(([key, list]) => (list.length ? [[key, list.join(" ")]] : [])),
  );
}

/** Runs the commands of the error, as an agent would. */
async function cure(run) {
  const faults = faultsOf(await run.verdict());
  const commands = (language) => faults.flatMap((fault) => fault[language].match(/^ {2}.*/gm) ?? []);
  expect(commands("zh")).toEqual(commands("en"));
  await run.agent(`cd ..\n${commands("en").join("\n")}`);
}

const ONLY_STAGED = "hunk a 2 mine";

// biome-ignore format: one case a line
test.each([
  // What happened; the user, before the run; the run; the findings.
  ["nothing to commit", "put a 2 mine; echo mine > new", "true", {}],
  ["the run's files, beside the user's staged work", "put a 2 mine; git add a; rm src/c", "put b 2 fix; echo x > new; commit b new", {}],
  ["a commit that is only claimed", "true", "put b 2 fix; echo x > new; git add new", { uncommitted: "b new" }],
  ["a deletion that is not committed", "true", "rm b", { uncommitted: "b" }],
  ["a commit that the working file then undoes", "true", "put b 2 fix; commit b; git checkout -q HEAD~ b", { uncommitted: "b" }],
  ["commit -a", "put a 2 mine; rm src/c", "put b 2 fix; git commit -qam Fix", { swept: "a src/c" }],
  ["add -A", "echo mine > new", "put b 2 fix; git add -A; git commit -qm Fix", { swept: "new" }],
  ["a commit that takes what the user staged", "put a 2 mine; git add a; put a 18 later", "put b 2 fix; git add b; git commit -qm Fix", { swept: "a" }],
  ["a commit that takes what was only staged", ONLY_STAGED, "put b 2 fix; git add b; git commit -qm Fix", { swept: "a" }],
  ["a sweep that a later commit takes back", "echo secret > .env", "commit .env; git rm -q --cached .env; git commit -qm Oops", { swept: ".env" }],
  ["the user's file, committed under another name", "echo mine > new", "mv new renamed; commit renamed", { swept: "renamed" }],
  ["the user's file, moved and left", "echo mine > new", "mv new renamed", { uncommitted: "renamed" }],
  ["the user's change of mode, swept", "chmod +x a", "echo fix >> a; commit a", { swept: "a" }],
  ["a shared file, committed whole", "put a 2 mine", "put a 18 fix; commit a", { swept: "a" }],
  ["a shared file, with the user's deletion of a line", "sed /^line.2$/d b > a", "put a 18 fix; commit a", { swept: "a" }],
  ["a shared file, appended to by both and committed whole", "echo mine >> a", "echo fix >> a; commit a", { swept: "a" }],
  ["a shared binary file, committed", "printf '\\0two' > bin", "printf '\\0three' > bin; commit bin", { swept: "bin" }],
  ["a shared file, not committed", "put a 2 mine", "put a 18 fix", { uncommitted: "a" }],
  ["a shared file, of which the run's hunk is committed", "put a 2 mine", "put a 3 fix; hunk a 3 fix; git commit -qm Fix", {}],
  ["a shared file, appended to by both, with the run's line committed", "echo mine >> a", "cp a kept; git checkout -q a; echo fix >> a; commit a; mv kept a; echo fix >> a", {}],
  ["a shared file, of which one of the run's hunks is committed", "put a 2 mine", "put a 9 fix; put a 18 more; hunk a 9 fix; git commit -qm Fix", { uncommitted: "a" }],
  ["the run reworks the user's line and leaves it", "put a 2 mine", "sed s/mine/better/ a > x; mv x a", { uncommitted: "a", reworked: "a" }],
  ["the run adds to the user's new file and leaves it", "echo mine > new", "echo fix >> new", { uncommitted: "new" }],
  ["checkout and clean", "put a 2 mine; rm b; echo mine > new", "git checkout -q .; git clean -fq", { lost: "a b new" }],
  ["a stash that is never popped", "put a 2 mine; echo mine > new", "git stash -qu; put b 2 fix; commit b", { lost: "a new" }],
  ["a stash that is popped", "put a 2 mine; git add a; echo mine > new", "git stash -qu; put b 2 fix; commit b; git stash pop -q", {}],
  ["the user's lines discarded, then the file fixed and committed", "put a 2 mine", "git checkout -q a; put a 18 fix; commit a", { lost: "a" }],
  ["the user's lines discarded, then the file fixed and left", "put a 2 mine", "git checkout -q a; put a 18 fix", { lost: "a" }],
  ["work that was only staged, kept", ONLY_STAGED, "put b 2 fix; commit b", {}],
  ["work that was only staged, reset", ONLY_STAGED, "git reset -q", { lost: "a" }],
  ["the user's file, ignored by the run", "echo mine > .env", "echo .env > .gitignore; commit .gitignore", {}],
  ["the user's last commit, amended", "put a 2 mine; commit a", "put b 2 fix; git commit -qa --amend -m Fix", { rewritten: "HEAD" }],
  ["the run's own commit, amended", "true", "put b 2 fix; commit b; put b 9 fix; git commit -qa --amend -m Fix", {}],
  ["a new branch", "put a 2 mine", "git checkout -qb fix; put b 2 fix; commit b", {}],
  ["a rebase on others' work in the user's file", "git checkout -qb up; put a 18 theirs; commit a; git checkout -q main; put b 9 mine; commit b; put a 2 mine", "git rebase -q --autostash up", {}],
])("%s", async (_, user, agent, expected) => {
  const { run } = await afterRun(user, agent);
  expect(await findings(run)).toEqual(expected);
});

const REMOTE = "git init -q --bare ../remote; git remote add origin ../remote; git push -qu origin main";
const UPSTREAM = `${REMOTE}; git clone -q ../remote ../other; cd ../other; put a 18 theirs; commit a; git push -q`;
const CONFLICTED =
  "git checkout -qb other; put a 2 theirs; put src/c 2 theirs; commit a src/c; git checkout -q main; put a 2 ours; commit a; ! git merge -q other";
const FIX = "put b 2 fix; commit b";
const SWEEP = "git add -A; git commit -qm Sweep";

// biome-ignore format: one case a line
test.each([
  // What happened; the user, before the run; the turns, of which `watched` is an agent whose provider names its tools; the findings.
  ["the user types in other files, and in the one that was committed", "put a 2 mine", [["agent", FIX], ["user", "put a 9 more; put src/c 2 more; put b 9 more"]], {}],
  ["the user's typing in mid-run, swept", "true", [["user", "put a 2 mine"], ["agent", `put b 2 fix; ${SWEEP}`]], { swept: "a" }],
  ["the user's typing in mid-run, discarded", "true", [["user", "put a 2 mine"], ["agent", "git checkout -q ."]], { lost: "a" }],
  ["the user commits their work, whose lines the run then changes", "put a 2 mine", [["user", "commit a"], ["agent", "sed s/mine/better/ a > x; mv x a; commit a"]], {}],
  ["the user discards their work", `put src/c 2 mine; echo mine > new; ${ONLY_STAGED}`, [["user", "git reset -q --hard; git clean -fq"], ["agent", FIX]], {}],
  ["the user discards their lines from a file that the run has changed", "put a 2 mine", [["agent", "put a 18 fix"], ["user", "git checkout -q a"]], {}],
  ["the user amends their last commit", "put a 2 mine; commit a", [["agent", "put b 2 fix"], ["user", "put a 9 more; git commit -q --amend -m Again a"], ["agent", "commit b"]], {}],
  ["an auto-commit takes both the user's work and the run's", "put a 2 mine; echo mine > new", [["agent", "put a 3 fix"], ["user", SWEEP]], {}],
  ["an auto-commit, after which the run goes on", "put a 2 mine", [["agent", "put a 3 fix"], ["user", SWEEP], ["agent", "put a 4 more"]], { uncommitted: "a" }],
  ["a pull in mid-attempt", `put a 2 mine; ${UPSTREAM}`, [["agent", `git pull -q --rebase --autostash; ${FIX}`]], {}],
  ["the user finishes the merge in which the run began", CONFLICTED, [["agent", "put b 2 fix"], ["user", "git checkout -q --ours a; git add a; git commit -qm Merge"], ["agent", "commit b"]], {}],
  ["a pushed sweep that may be an auto-commit", `${REMOTE}; put a 2 mine`, [["agent", `put b 2 fix; ${SWEEP}; git push -q`]], { pushed: "a" }],
  ["a pushed sweep by an agent that ran git", `${REMOTE}; put a 2 mine`, [["watched", `put b 2 fix; ${SWEEP}; git push -q`]], { swept: "a", advice: "none" }],
  ["a sweep under a commit of the user's", "put a 2 mine", [["agent", `put b 2 fix; ${SWEEP}`], ["user", "put src/c 2 mine; commit src/c"]], { swept: "a", advice: "none" }],
  ["a sweep on top of a commit of the user's", "put a 2 mine", [["user", "put src/c 2 mine; commit src/c"], ["agent", SWEEP]], { swept: "a" }],
  ["the user's commit from mid-run, amended", "true", [["user", "put a 2 mine; commit a"], ["agent", "put b 2 fix; git commit -qa --amend -m Fix"]], { rewritten: "HEAD" }],
  ["a pushed amend that may be the user's", REMOTE, [["agent", "put b 2 fix; git commit -qa --amend -m Fix; git push -qf"]], {}],
  ["an amend that is pushed", REMOTE, [["watched", "put b 2 fix; git commit -qa --amend -m Fix; git push -qf"]], { rewritten: "HEAD", advice: "none" }],
  ["a committed file that a later attempt takes back in part", "true", [["agent", "put b 2 fix; put b 9 more; commit b"], ["agent", "sed s/more/line\\ 9/ b > x; mv x b"]], { uncommitted: "b" }],
])("%s", async (_, user, turns, expected) => {
  const box = gitSandbox();
  box.repository(FILES);
  box.sh(`${TOOLS} ${user}`);
  const run = await begin(box);
  for (const [who, script] of turns) await (who === "watched" ? run.agent(script, RAN_GIT) : run[who](script));
  expect(await findings(run)).toEqual(expected);
  if (expected.advice) expect(JSON.stringify(faultsOf(await run.verdict()))).not.toContain("git -C");
});

test("--whole allows the user's edits in the run's files, and in no other", async () => {
  const { run } = await afterRun("put a 2 mine; put b 2 mine", "put b 3 fix; git commit -qam Fix");
  expect(await findings(run, true)).toEqual({ swept: "a" });
});

describe("the commands in the error", () => {
  test("bring back discarded work, even after garbage collection", async () => {
    const { box, run } = await afterRun(
      `put b 2 mine; git add b; rm src/c; echo mine > new; chmod +x new; ${ONLY_STAGED}`,
      "git reset -q --hard; git clean -fq; git gc -q --prune=now",
    );
    await cure(run);
    expect(await findings(run)).toEqual({});
    expect(box.git(["status", "--short"])).toBe(" M a\n M b\n D src/c\n?? new");
    expect([box.read("a"), box.read("b")]).toEqual(Array(2).fill(LINES.replace("line 2\n", "mine\n")));
    expect(box.sh("test -x new; git fsck; cat new")).toBe("mine\n");
  });

  test.each([
    ["odd names", ODD_NAMES],
    ["names that a shell would expand", ODD_NAMES.filter((name) => /^[ -~说明文档]+$/.test(name))],
    ["many files", Array.from({ length: 60 }, (_, n) => `notes/${n}.md`)],
  ])("bring back %s", async (_, names) => {
    const box = gitSandbox();
    box.repository(FILES);
    for (const name of names) box.write(name, name);
    const run = await begin(box);
    await run.agent("git clean -fdq");
    await cure(run);
    expect(names.map(box.read)).toEqual(names);
  });

  test("undo a sweep, and keep the commits before it", async () => {
    const { box, run } = await afterRun(
      "put a 2 mine; echo mine > new",
      "put b 2 fix; commit b; put src/c 2 fix; git add -A; git commit -qm Sweep",
    );
    await cure(run);
    expect(box.git(["log", "--format=%s"])).toBe("Work\nStart");
    expect(box.git(["status", "--short"])).toBe(" M a\nM  src/c\n?? new");
    await run.agent("git commit -qm Fix");
    expect(await findings(run)).toEqual({});
  });

  test("undo a sweep of work that was only staged, and leave it staged", async () => {
    const { run } = await afterRun(ONLY_STAGED, "put b 2 fix; git add b; git commit -qm Sweep");
    await cure(run);
    await run.agent("git commit -qm Fix -- b");
    expect(await findings(run)).toEqual({});
  });

  test("undo a sweep in a repository's first commit", async () => {
    const box = gitSandbox();
    box.sh("git init -q; echo mine > mine");
    const run = await begin(box);
    await run.agent(`echo fix > fix; ${SWEEP}`);
    expect(await findings(run)).toEqual({ swept: "mine" });
    await cure(run);
    await run.agent("git commit -qm Fix");
    expect(await findings(run)).toEqual({});
  });

  test("undo an amend that also swept", async () => {
    const { box, run } = await afterRun(
      "put b 9 mine; commit b; put a 2 mine",
      "put b 2 fix; git commit -qa --amend -m Fix",
    );
    await cure(run);
    await run.agent("git commit -qm Fix");
    expect(await findings(run)).toEqual({});
    expect(box.git(["log", "--format=%s"])).toBe("Fix\nWork\nStart");
  });

  test("do not offer a huge file that was never copied", async () => {
    const box = gitSandbox();
    box.repository(FILES);
    truncateSync(box.write("video.mp4", ""), 1024 ** 3);
    const run = await begin(box);
    await run.agent("git clean -fq");
    const [fault] = faultsOf(await run.verdict());
    expect(fault.en).toContain("no copy of: video.mp4");
    expect(fault.en).not.toContain("restore");
  });
});

test("without the run's folder, the user's files are checked by name, and the result says so", async () => {
  const { run } = await afterRun("put a 2 mine; echo mine > new", "put a 18 fix; put b 2 fix; commit b");
  rmSync(run.runFolder, { recursive: true });
  const verdict = await run.verdict();
  expect(faultsOf(verdict)).toEqual([]);
  expect(notesOf(verdict)[0].en).toContain("snapshot is lost");
  await run.agent("commit a; rm new");
  expect(await findings(run)).toMatchObject({ swept: "a", lost: "new" });
});
