// `wfe merge`, and isolated steps with their merges, beside the user's edits in the very file. The command is killed at a
// point that kill-points.cjs counts, and is then given again.
import * as fs from "node:fs";
import { join } from "node:path";
import { code, faultsOf, GitSandbox, STAGED, UNSTAGED } from "./git-sandbox.mjs";

const FIX = { 9: "fixed" };
const FIX_CODE = `awk 'NR == 10 { $0 = "fixed" } 1' code.txt >"$HOME/fixed.$$" && mv "$HOME/fixed.$$" code.txt
mkdir -p new && echo new >new/file.txt`;
const DONE = `echo '{"outcome": "completed", "summary": "Done"}'`;

/** The working trees that wfe has made and not removed. */
function treesLeft(box) {
  // A scratch clone that a kill has left is removed when the next one is made, and the trash is emptied in the background.
  const data = join(box.root, ".local/share/wfe");
  return (fs.existsSync(data) ? fs.readdirSync(data, { withFileTypes: true }) : [])
    .filter((entry) => entry.isDirectory() && !["commits", "isolated-trash"].includes(entry.name))
    .flatMap(({ name }) => fs.readdirSync(join(data, name), { recursive: true }).map((path) => join(name, path)))
    .filter((name) => name.endsWith("/.git"));
}

const stateOf = (box) => ({
  ...box.state(),
  list: box.read("project/list.txt").split("\n").sort().join(" ").trim(),
  left: [
    box.git("branch", "--list", "wfe/*"),
    ...treesLeft(box),
    ...box.git("worktree", "list").split("\n").slice(1),
  ].filter(Boolean),
});

const FILES = [code({ ...UNSTAGED, ...FIX }), "a draft\n", "new\n"];

const RESOLVER = `cat >/dev/null
[ "$WFE_STEP" != resolve ] || printf 'list\\nmine\\ntheirs\\n' >list.txt
${DONE}
`;

/** `crash.command` is "merge", or "resolve" for a merge whose conflict an agent resolves. */
export async function runMergeScenario(crash) {
  const box = new GitSandbox();
  const hasConflict = crash.command === "resolve";
  try {
    const work = `${FIX_CODE}\necho theirs >>list.txt; git add -A; git commit --no-verify -qm "Fix it"`;
    box.setUp(RESOLVER, [{ id: "fix", run: work }]);
    await box.wfe(["run", "t", "--worktree"]);
    const mine = hasConflict ? "list.txt" : "notes.txt";
    fs.appendFileSync(join(box.project, mine), "mine\n");
    box.git("commit", "--no-verify", "-qm", "Mine", mine);
    const args = ["merge", "run_t", "--resolve"];
    const end = await box.survive(args, args, crash);
    const found = stateOf(box);
    found.log = found.log
      .replace(/ 'wfe.*/, "")
      .split("\n")
      .sort()
      .join();
    const expected = {
      log: ",Fix it,Merge branch,Mine,Start",
      status: `MM code.txt\n${end.isHit ? " M notes.txt\n" : ""}?? draft.md\n`,
      committed: code(FIX),
      staged: code({ ...STAGED, ...FIX }),
      files: FILES,
      stashes: "",
      locks: [],
      list: hasConflict ? "list mine theirs" : "list theirs",
      left: [],
    };
    return { ...end, faults: faultsOf("merge", end, found, expected) };
  } finally {
    box.remove();
  }
}

/** The two steps start from the same files and add a line at the same place, so one conflicts and is done again. */
const WORKER = `cat >/dev/null
grep -qx "$WFE_STEP" list.txt || echo "$WFE_STEP" >>list.txt
if [ "$WFE_STEP" = a ]; then ${FIX_CODE}; fi
${DONE}
`;
const ISOLATED = ["a", "b"].map((id) => ({
  id,
  isolate: true,
  prompt_template: "Work",
  verify: `grep -x ${id} list.txt`,
}));

export async function runIsolatedScenario(crash) {
  const box = new GitSandbox();
  try {
    box.setUp(WORKER, ISOLATED);
    const end = await box.survive(["run", "t"], ["resume", "run_t"], crash);
    const expected = {
      log: "Start\n",
      status: `MM code.txt\n M list.txt\n${end.isHit ? " M notes.txt\n" : ""}?? draft.md\n?? new/\n`,
      committed: code(),
      staged: code(STAGED),
      files: FILES,
      stashes: "",
      locks: [],
      list: "a b list",
      left: [],
    };
    return { ...end, faults: faultsOf("run", end, stateOf(box), expected) };
  } finally {
    box.remove();
  }
}
