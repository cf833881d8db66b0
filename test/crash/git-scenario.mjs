// A fix, its commit through real husky and lint-staged, and an undo, beside the user's staged and unstaged edits in the
// very file. One of the two commands is killed at a point that kill-points.cjs counts, and is then given again.
import { code, faultsOf, GitSandbox, STAGED, UNSTAGED } from "./git-sandbox.mjs";

/** Each attempt writes its own text, badly formatted, so that a repeated attempt changes the files again. */
const AGENT = `cat >/dev/null
if [ "$WFE_STEP" = fix ]; then
  awk -v fix="fixed    $$" 'NR == 10 { $0 = fix } 1' code.txt >"$HOME/fixed.$$" && mv "$HOME/fixed.$$" code.txt
  mkdir -p new && echo "new $$" >new/file.txt
fi
echo '{"outcome": "completed", "summary": "Fix it"}'
`;
const STEPS = [
  { id: "fix", prompt_template: "Fix it" },
  { id: "commit", depends_on: "fix", prompt_template: "Word it", verify: ["wfe", "commit"] },
];

const FIX = { 9: "fixed" };

const expectedState = (isFixed, hasTyped) => {
  const fix = isFixed ? FIX : {};
  return {
    log: isFixed ? "Fix it\nStart\n" : "Start\n",
    status: `MM code.txt\n${hasTyped ? " M notes.txt\n" : ""}?? draft.md\n`,
    committed: code(fix),
    staged: code({ ...STAGED, ...fix }),
    files: [code({ ...UNSTAGED, ...fix }), "a draft\n", isFixed ? "new\n" : ""],
    stashes: "",
    locks: [],
  };
};

/** `crash` is `{ command: "run" | "undo", at, whom }`. With `at: 0` nothing is killed. */
export async function runGitScenario(crash) {
  const box = new GitSandbox();
  const faults = [];
  let [points, isHit] = [[], false];
  const play = async (args, again, isFixed) => {
    const plan = args[0] === crash.command ? crash : undefined;
    const end = await box.survive(args, again, plan);
    if (plan) ({ points, isHit } = end);
    faults.push(...faultsOf(args[0], end, box.state(), expectedState(isFixed, isHit)));
  };
  try {
    box.setUp(AGENT, STEPS);
    await play(["run", "t"], ["resume", "run_t"], true);
    if (faults.length === 0) await play(["undo", "run_t"], ["undo", "run_t"], false);
  } finally {
    box.remove();
  }
  return { faults, points, isHit };
}
