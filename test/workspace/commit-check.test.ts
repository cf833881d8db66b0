import { rmSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { changedFiles } from "../../src/workspace/changes-since-baseline.ts";
import { detectClone, faultsOf, judgeCommit, notesOf } from "../../src/workspace/commit-check.ts";
import { gitSandbox, ODD_NAMES } from "./git-sandbox.ts";

const LINES = Array.from({ length: 20 }, (_, n) => `line ${n + 1}\n`).join("");
const FILES = { a: LINES, b: LINES, "src/c": LINES, bin: "\0one" };
/** `put FILE N TEXT` replaces a line. `hunk FILE N TEXT` stages only that replacement. */
const TOOLS = `
  put() { sed "s/^line $2\\$/$3/" "$1" > "$1.new"; mv "$1.new" "$1"; }
  hunk() { git update-index --cacheinfo "100644,$(git show "HEAD:$1" | sed "s/^line $2\\$/$3/" | git hash-object -w --stdin),$1"; }
  commit() { git add -- "$@"; git commit -qm Work -- "$@"; }
`;

async function afterRun(user, run) {
  const box = gitSandbox();
  box.repository(FILES);
  box.sh(`${TOOLS} ${user}`);
  const context = await box.begin();
  box.sh(`${TOOLS} ${run}`);
  return { box, context };
}

/** Only the findings that are not empty. */
async function findings(context, left = [], cwd = context.baseline.root) {
  const verdict = await judgeCommit(await detectClone(context, cwd), left, cwd);
  const found = {
    uncommitted: verdict.uncommitted,
    left: verdict.left,
    swept: verdict.swept,
    lost: verdict.lost.map(({ path }) => path),
    reworked: verdict.reworked.map(({ path }) => path),
    rewritten: verdict.rewritten ? ["HEAD"] : [],
  };
  return Object.fromEntries(
    Object.entries(found).flatMap(([key, list]) => (list.length ? [[key, list.join(" ")]] : [])),
  );
}

/** Runs the commands of the error, as an agent would. */
async function cure(box, context) {
  const faults = faultsOf(await judgeCommit(context, [], box.project));
  const commands = (language) => faults.flatMap((fault) => fault[language].match(/^ {2}.*/gm) ?? []);
  expect(commands("zh")).toEqual(commands("en"));
  box.sh(commands("en").join("\n"), box.root);
}

const ONLY_STAGED = "hunk a 2 mine";

// biome-ignore format: one case a line
test.each([
  // What happened; the user, before the run; the run; data.left; the findings.
  ["nothing to commit", "put a 2 mine; echo mine > new", "true", [], {}],
  ["the run's files, beside the user's staged work", "put a 2 mine; git add a; rm src/c", "put b 2 fix; echo x > new; commit b new", [], {}],
  ["a commit that is only claimed", "true", "put b 2 fix; echo x > new; git add new", [], { uncommitted: "b new" }],
  ["a deletion that is not committed", "true", "rm b", [], { uncommitted: "b" }],
  ["a commit that the working file then undoes", "true", "put b 2 fix; commit b; git checkout -q HEAD~ b", [], { uncommitted: "b" }],
  ["files and folders that are left", "true", "put b 2 fix; put src/c 2 fix", ["./b", "src/", "absent"], { left: "b src/c" }],
  ["leaving the root names nothing", "true", "put b 2 fix", [".", "", "/"], { uncommitted: "b" }],
  ["commit -a", "put a 2 mine; rm src/c", "put b 2 fix; git commit -qam Fix", ["a"], { swept: "a src/c" }],
  ["add -A", "echo mine > new", "put b 2 fix; git add -A; git commit -qm Fix", [], { swept: "new" }],
  ["a commit that takes what the user staged", "put a 2 mine; git add a; put a 18 later", "put b 2 fix; git add b; git commit -qm Fix", [], { swept: "a" }],
  ["a commit that takes what was only staged", ONLY_STAGED, "put b 2 fix; git add b; git commit -qm Fix", [], { swept: "a" }],
  ["a sweep that a later commit takes back", "echo secret > .env", "commit .env; git rm -q --cached .env; git commit -qm Oops", [], { swept: ".env" }],
  ["the user's file, committed under another name", "echo mine > new", "mv new renamed; commit renamed", [], { swept: "renamed" }],
  ["the user's file, moved and left", "echo mine > new", "mv new renamed", ["renamed"], { left: "renamed" }],
  ["the user's change of mode, swept", "chmod +x a", "echo fix >> a; commit a", [], { swept: "a" }],
  ["a shared file, committed whole", "put a 2 mine", "put a 18 fix; commit a", [], { swept: "a" }],
  ["a shared file, with the user's deletion of a line", "sed /^line.2$/d b > a", "put a 18 fix; commit a", [], { swept: "a" }],
  ["a shared file, appended to by both and committed whole", "echo mine >> a", "echo fix >> a; commit a", [], { swept: "a" }],
  ["a shared binary file, committed", "printf '\\0two' > bin", "printf '\\0three' > bin; commit bin", [], { swept: "bin" }],
  ["a shared file, not committed", "put a 2 mine", "put a 18 fix", [], { uncommitted: "a" }],
  ["a shared file, left", "put a 2 mine", "put a 18 fix", ["a"], { left: "a" }],
  ["a shared file, of which the run's hunk is committed", "put a 2 mine", "put a 3 fix; hunk a 3 fix; git commit -qm Fix", [], {}],
  ["a shared file, appended to by both, with the run's line committed", "echo mine >> a", "cp a kept; git checkout -q a; echo fix >> a; commit a; mv kept a; echo fix >> a", [], {}],
  ["a shared file, of which one of the run's hunks is committed", "put a 2 mine", "put a 9 fix; put a 18 more; hunk a 9 fix; git commit -qm Fix", [], { uncommitted: "a" }],
  ["the run reworks the user's line and leaves it", "put a 2 mine", "sed s/mine/better/ a > x; mv x a", ["a"], { left: "a", reworked: "a" }],
  ["the run adds to the user's new file and leaves it", "echo mine > new", "echo fix >> new", ["new"], { left: "new" }],
  ["checkout and clean, named as left", "put a 2 mine; rm b; echo mine > new", "git checkout -q .; git clean -fq", ["a", "b", "new"], { lost: "a b new" }],
  ["a stash that is never popped", "put a 2 mine; echo mine > new", "git stash -qu; put b 2 fix; commit b", [], { lost: "a new" }],
  ["a stash that is popped", "put a 2 mine; git add a; echo mine > new", "git stash -qu; put b 2 fix; commit b; git stash pop -q", [], {}],
  ["the user's lines discarded, then the file fixed and committed", "put a 2 mine", "git checkout -q a; put a 18 fix; commit a", [], { lost: "a" }],
  ["the user's lines discarded, then the file fixed and left", "put a 2 mine", "git checkout -q a; put a 18 fix", ["a"], { lost: "a" }],
  ["work that was only staged, kept", ONLY_STAGED, "put b 2 fix; commit b", [], {}],
  ["work that was only staged, reset", ONLY_STAGED, "git reset -q", [], { lost: "a" }],
  ["the user's file, ignored by the run", "echo mine > .env", "echo .env > .gitignore; commit .gitignore", [], {}],
  ["a user who goes on editing", "put a 2 mine", "put b 2 fix; commit b; put a 9 more; put src/c 2 more", ["a", "src/c"], { left: "a src/c" }],
  ["the user's last commit, amended", "put a 2 mine; commit a", "put b 2 fix; git commit -qa --amend -m Fix", [], { rewritten: "HEAD" }],
  ["the run's own commit, amended", "true", "put b 2 fix; commit b; put b 9 fix; git commit -qa --amend -m Fix", [], {}],
  ["a new branch", "put a 2 mine", "git checkout -qb fix; put b 2 fix; commit b", [], {}],
  ["a rebase on others' work in the user's file", "git checkout -qb up; put a 18 theirs; commit a; git checkout -q main; put b 9 mine; commit b; put a 2 mine", "git rebase -q --autostash up", [], {}],
])("%s", async (_, user, run, left, expected) => {
  const { context } = await afterRun(user, run);
  expect(await findings(context, left)).toEqual(expected);
});

test("a file that is left may be named from the step's folder, or absolutely", async () => {
  const { box, context } = await afterRun("true", "put src/c 2 fix; put b 2 fix");
  expect(await findings(context, ["c", join(box.project, "b")], join(box.project, "src"))).toEqual({ left: "b src/c" });
});

describe("the commands in the error", () => {
  test("bring back discarded work, even after garbage collection", async () => {
    const { box, context } = await afterRun(
      `put b 2 mine; git add b; rm src/c; echo mine > new; chmod +x new; ${ONLY_STAGED}`,
      "git reset -q --hard; git clean -fq; git gc -q --prune=now",
    );
    await cure(box, context);
    expect(await findings(context)).toEqual({});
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
    const context = await box.begin();
    box.git(["clean", "-fd"]);
    await cure(box, context);
    expect(names.map(box.read)).toEqual(names);
  });

  test("undo a sweep, and keep the commits before it", async () => {
    const { box, context } = await afterRun(
      "put a 2 mine; echo mine > new",
      "put b 2 fix; commit b; put src/c 2 fix; git add -A; git commit -qm Sweep",
    );
    await cure(box, context);
    expect(box.git(["log", "--format=%s"])).toBe("Work\nStart");
    expect(box.git(["status", "--short"])).toBe(" M a\nM  src/c\n?? new");
    box.git(["commit", "-m", "Fix"]);
    expect(await findings(context)).toEqual({});
  });

  test("undo a sweep of work that was only staged, and leave it staged", async () => {
    const { box, context } = await afterRun(ONLY_STAGED, "put b 2 fix; git add b; git commit -qm Sweep");
    await cure(box, context);
    box.git(["commit", "-m", "Fix", "--", "b"]);
    expect(await findings(context)).toEqual({});
  });

  test("undo a sweep in a repository's first commit", async () => {
    const box = gitSandbox();
    box.sh("git init -q; echo mine > mine");
    const context = await box.begin();
    box.sh("echo fix > fix; git add -A; git commit -qm Sweep");
    expect(await findings(context)).toEqual({ swept: "mine" });
    await cure(box, context);
    box.git(["commit", "-m", "Fix"]);
    expect(await findings(context)).toEqual({});
  });

  test("undo an amend that also swept", async () => {
    const { box, context } = await afterRun(
      "put b 9 mine; commit b; put a 2 mine",
      "put b 2 fix; git commit -qa --amend -m Fix",
    );
    await cure(box, context);
    box.git(["commit", "-m", "Fix"]);
    expect(await findings(context)).toEqual({});
    expect(box.git(["log", "--format=%s"])).toBe("Fix\nWork\nStart");
  });

  test("do not offer a huge file that was never copied", async () => {
    const box = gitSandbox();
    box.repository(FILES);
    truncateSync(box.write("video.mp4", ""), 1024 ** 3);
    const context = await box.begin();
    box.git(["clean", "-f"]);
    const [fault] = faultsOf(await judgeCommit(context, [], box.project));
    expect(fault.en).toContain("no copy of: video.mp4");
    expect(fault.en).not.toContain("restore");
  });
});

test("in another clone, the user's work is not missed, and the run's is still checked", async () => {
  const { box, context } = await afterRun("put a 2 mine; put b 2 mine; echo mine > new", "git clone -q . ../clone");
  const clone = join(box.root, "clone");
  box.sh(`${TOOLS} put b 2 fix`, clone);
  expect(await changedFiles(await detectClone(context, clone))).toEqual(["b"]);
  expect(await findings(context, [], clone)).toEqual({ uncommitted: "b" });
  box.sh(`${TOOLS} commit b`, clone);
  expect(await findings(context, [], clone)).toEqual({});
  box.sh(`${TOOLS} cp ../project/new .; commit new`, clone);
  expect(await findings(context, [], clone)).toEqual({ swept: "new" });
});

test("without the run's folder, the user's files are checked by name, and the result says so", async () => {
  const { box, context } = await afterRun("put a 2 mine; echo mine > new", "put b 2 fix; commit b");
  rmSync(context.runFolder, { recursive: true });
  const verdict = await judgeCommit(context, [], box.project);
  expect(faultsOf(verdict)).toEqual([]);
  expect(notesOf(verdict)[0].en).toContain("snapshot is lost");
  box.sh(`${TOOLS} commit a; rm new`);
  expect(await findings(context)).toEqual({ swept: "a", lost: "new" });
});
