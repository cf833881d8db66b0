// A repository with real husky and lint-staged, in which the user has staged and unstaged edits in the file that a run
// changes. Commands run in it are killed at a point that kill-points.cjs counts.
import { execFile, execFileSync } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { searchPath } from "../support/search-path.mjs";

const HERE = dirname(fileURLToPath(import.meta.url));
const ROOT = join(HERE, "../..");

export const code = (changes = {}) =>
  Array.from({ length: 12 }, (_, line) => `${changes[line] ?? `line ${line}`}\n`).join("");
export const STAGED = { 1: "the user staged this" };
export const UNSTAGED = { ...STAGED, 4: "the user typed this" };

const FORMATTER = `for file; do tr -s ' ' <"$file" >"$file.tidy" && mv "$file.tidy" "$file"; done\n`;

export class GitSandbox {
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

  setUp(agent, steps) {
    const provider = { command: ["sh", join(this.root, "agent.sh")] };
    const files = {
      ".gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
      "agent.sh": agent,
      "home/workflows/config.yaml": JSON.stringify({ provider: "sh", providers: { sh: provider } }),
      "home/workflows/templates/t.yaml": JSON.stringify({ steps }),
      "project/.gitignore": "node_modules\n",
      "project/.husky/pre-commit": `node "${join(ROOT, "node_modules/lint-staged/bin/lint-staged.js")}"\n`,
      "project/.lintstagedrc.json": JSON.stringify({ "*.txt": "sh format.sh" }),
      "project/format.sh": FORMATTER,
      "project/code.txt": code(),
      "project/list.txt": "list\n",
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

  /** Runs `wfe` under `crash`. If that kills it, the user types something, and then `again` is run. */
  async survive(args, again, crash) {
    const { points, ...first } = await this.wfe(args, crash);
    const [faults, isHit] = [[], first.status === "SIGKILL"];
    if (!isHit) return { ...first, faults, points, isHit };
    const text = this.read("project/code.txt") + this.read("project/draft.md");
    for (const line of [...Object.values(UNSTAGED), "a draft"])
      if (!text.includes(line)) faults.push(`after the kill, the files lack "${line}"`);
    this.write("project/notes.txt", "notes\ntyped after the kill\n");
    return { ...(await this.wfe(this.hasRun ? again : args)), faults, points, isHit };
  }

  remove = () => fs.rmSync(this.root, { recursive: true, force: true, maxRetries: 5 });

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

/** What is wrong with how a command ended, or with what it left. */
export function faultsOf(name, end, found, expected) {
  const [is, should] = [found, expected].map((state) => JSON.stringify(state));
  if (end.status !== 0) return [...end.faults, `wfe ${name} ended with ${end.status}: ${end.output}`];
  return [...end.faults, ...(is === should ? [] : [`after wfe ${name}: ${is}\nexpected: ${should}\n${end.output}`])];
}
