// A fix, its commit through real husky and lint-staged, and an undo, beside the user's staged and unstaged edits in the
// very file. One of the two commands is killed at a point that kill-points.cjs counts, and is then given again.
import { execFile, execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { searchPath } from "../support/search-path.mjs";

const HERE = dirname(fileURLToPath(import.meta.url));
const ROOT = join(HERE, "../..");

const code = (changes = {}) => Array.from({ length: 12 }, (_, line) => `${changes[line] ?? `line ${line}`}\n`).join("");
const STAGED = { 1: "the user staged this" };
const UNSTAGED = { ...STAGED, 4: "the user typed this" };

/** Each attempt writes its own text, badly formatted, so that a repeated attempt changes the files again. */
const AGENT = `cat >/dev/null
if [ "$WFE_STEP" = fix ]; then
  awk -v fix="fixed    $$" 'NR == 10 { $0 = fix } 1' code.txt >"$HOME/fixed.$$" && mv "$HOME/fixed.$$" code.txt
  mkdir -p new && echo "new $$" >new/file.txt
fi
echo '{"outcome": "completed", "summary": "Fix it"}'
`;
const FORMATTER = `for file; do tr -s ' ' <"$file" >"$file.tidy" && mv "$file.tidy" "$file"; done\n`;
const STEPS = [
  { id: "fix", prompt_template: "Fix it" },
  { id: "commit", depends_on: "fix", prompt_template: "Word it", verify: ["wfe", "commit"] },
];

class GitSandbox {
  root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "wfe-crash-")));
  project = join(this.root, "project");
  env = {
    PATH: searchPath(),
    HOME: this.root,
    WFE_HOME: join(this.root, "home"),
    WFE_LANG: "en",
    TMPDIR: this.root,
    GIT_CONFIG_NOSYSTEM: "1",
  };

  write(path, content) {
    fs.mkdirSync(dirname(join(this.root, path)), { recursive: true });
    fs.writeFileSync(join(this.root, path), content);
  }

  read = (path) => (fs.existsSync(join(this.root, path)) ? fs.readFileSync(join(this.root, path), "utf8") : "");
  run = (program, ...args) => execFileSync(program, args, { cwd: this.project, env: this.env, encoding: "utf8" });
  git = (...args) => this.run("git", ...args);

  setUp() {
    const provider = { command: ["sh", join(this.root, "agent.sh")] };
    const files = {
      ".gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
      "agent.sh": AGENT,
      "home/workflows/config.yaml": JSON.stringify({ provider: "sh", providers: { sh: provider } }),
      "home/workflows/templates/t.yaml": JSON.stringify({ steps: STEPS }),
      "project/.gitignore": "node_modules\n",
      "project/.husky/pre-commit": `node "${join(ROOT, "node_modules/lint-staged/bin/lint-staged.js")}"\n`,
      "project/.lintstagedrc.json": JSON.stringify({ "*.txt": "sh format.sh" }),
      "project/format.sh": FORMATTER,
      "project/code.txt": code(),
      "project/notes.txt": "notes\n",
    };
    for (const [path, content] of Object.entries(files)) this.write(path, content);
    for (const args of [["init"], ["add", "-A"], ["commit", "-m", "Start"]]) this.git(...args);
    this.run("node", join(ROOT, "node_modules/husky/bin.js"));
    this.write("project/code.txt", code(STAGED));
    this.git("add", "code.txt");
    this.write("project/code.txt", code(UNSTAGED));
    this.write("project/draft.md", "a draft\n");
  }

  /** Runs `wfe`. With a `plan`, it also gives the points that the command passed. */
  async wfe(args, plan) {
    const points = { KILL_POINTS: join(this.root, "kills"), NODE_OPTIONS: `-r "${join(HERE, "kill-points.cjs")}"` };
    if (plan) this.write("kills/plan", JSON.stringify(plan));
    // The time limit only catches a hang.
    const options = { cwd: this.project, env: { ...this.env, ...(plan && points) }, timeout: 180_000 };
    const end = await new Promise((done) => {
      execFile(process.execPath, [join(ROOT, "dist/wfe.js"), ...args], options, (error, stdout, stderr) =>
        done({ status: error ? (error.code ?? error.signal) : 0, output: stdout + stderr }),
      );
    });
    return { ...end, points: this.read("kills/points").split("\n").slice(0, -1) };
  }

  get hasRun() {
    const runs = join(this.root, "home/workflows/runs");
    return fs.existsSync(runs) && fs.readdirSync(runs).some((name) => name.endsWith(".json"));
  }

  /** All that the user can see of the repository. The number that tells the attempts apart is taken out. */
  state() {
    const state = {
      log: this.git("log", "--format=%s"),
      status: this.git("status", "--short"),
      committed: this.git("show", "HEAD:code.txt"),
      staged: this.git("show", ":code.txt"),
      files: ["code.txt", "draft.md", "new/file.txt"].map((path) => this.read(`project/${path}`)),
      stashes: this.git("stash", "list"),
      locks: fs.readdirSync(join(this.project, ".git"), { recursive: true }).filter((name) => name.endsWith(".lock")),
    };
    return JSON.parse(JSON.stringify(state).replaceAll(/(fixed|new) \d+/g, "$1"));
  }
}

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
    let end = await box.wfe(args, plan);
    if (plan) points = end.points;
    if (end.status === "SIGKILL") {
      isHit = true;
      const text = box.read("project/code.txt") + box.read("project/draft.md");
      for (const line of [...Object.values(UNSTAGED), "a draft"])
        if (!text.includes(line)) faults.push(`after the kill, the files lack "${line}"`);
      box.write("project/notes.txt", "notes\ntyped after the kill\n");
      end = await box.wfe(box.hasRun ? again : args);
    }
    const [found, expected] = [box.state(), expectedState(isFixed, isHit)].map((state) => JSON.stringify(state));
    if (end.status !== 0) faults.push(`wfe ${args[0]} ended with ${end.status}: ${end.output}`);
    else if (found !== expected) faults.push(`after wfe ${args[0]}: ${found}\nexpected: ${expected}\n${end.output}`);
  };
  try {
    box.setUp();
    await play(["run", "t"], ["resume", "run_t"], true);
    if (faults.length === 0) await play(["undo", "run_t"], ["undo", "run_t"], false);
  } finally {
    fs.rmSync(box.root, { recursive: true, force: true, maxRetries: 5 });
  }
  return { faults, points, isHit };
}
