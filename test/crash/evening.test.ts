// Five fixes are queued in the evening and merged in the morning, in a real npm project with workspaces and husky.
// WFE_EVENINGS=0,1,2 plays one evening for each seed. With seed 0, nothing is killed.
import { execFileSync } from "node:child_process";
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { ROOT, sandbox, until } from "../support/sandbox.ts";
import { generator } from "./random.mjs";
import { kill } from "./sandbox.mjs";

const SEEDS = (process.env.WFE_EVENINGS ?? "1").split(",").map(Number);
const BUGS = ["bug-a", "bug-b", "bug-c", "bug-d", "bug-e"];

/** Each fix adds a test that reaches its code through the workspace's link. Two of them add a line to the changelog. */
const AGENT = `bug=$(grep -o 'bug-[a-e]' | head -1)
case $WFE_STEP in
fix)
  touch "$HOME/active/$bug" "$HOME/began-$bug"
  while [ ! -e "$HOME/began-bug-b" ] && [ -d "$HOME/active" ]; do sleep 0.1; done
  echo 'module.exports = "fixed";' >"packages/lib/$bug.js"
  echo "require('assert').equal(require('@acme/lib/$bug'), 'fixed');" >"packages/app/test/$bug.test.js";;
docs) case $bug in bug-[bd]) grep -q "$bug" CHANGELOG.md || echo "- Fixed $bug" >>CHANGELOG.md;; esac;;
commit) rm -f "$HOME/active/$bug";;
resolve) grep -v '^[<=>]' CHANGELOG.md >"$HOME/resolved" && cp "$HOME/resolved" CHANGELOG.md;;
esac
ls "$HOME/active" | grep -c . >>"$HOME/calls"
echo '{"outcome": "completed", "summary": "Fix '"$bug"'"}'
`;

/** Each `wfe` lists itself while it lives, so that only this evening's are killed. One that starts too late ends itself. */
const PRELOAD = `const fs = require("node:fs");
const own = process.env.HOME + "/alive/" + process.pid;
if (/wfe(\\.js)?$/.test(process.argv[1])) {
  fs.writeFileSync(own, "");
  process.on("exit", () => fs.rmSync(own, { force: true }));
  if (fs.existsSync(process.env.HOME + "/killed")) process.kill(process.pid, "SIGKILL");
}`;

function npmProject() {
  const box = sandbox({ npm_config_update_notifier: "false", npm_config_offline: "true" });
  const manifest = {
    private: true,
    workspaces: ["packages/*"],
    scripts: { prepare: "husky", test: "node packages/app/test/all.js" },
    devDependencies: { husky: `file:${join(ROOT, "node_modules/husky")}` },
  };
  box.repository({
    "package.json": JSON.stringify(manifest),
    ".gitignore": "node_modules\npackage-lock.json\n",
    ".husky/commit-msg": 'printf "\\nSeen-by: husky\\n" >>"$1"\n',
    "CHANGELOG.md": "# Changes\n",
    "notes.md": "",
    "packages/lib/package.json": '{"name": "@acme/lib", "version": "1.0.0"}',
    "packages/app/package.json": '{"name": "@acme/app", "dependencies": {"@acme/lib": "1.0.0"}}',
    "packages/app/test/all.js": 'for (const name of require("fs").readdirSync(__dirname)) require("./" + name);\n',
    ...Object.fromEntries(BUGS.map((bug) => [`packages/lib/${bug}.js`, 'module.exports = "broken";\n'])),
  });
  const npm = (...args) => execFileSync("npm", args, { cwd: box.project, env: box.env, stdio: "pipe" });
  npm("install", "--install-links", "--no-audit");
  const inHome = (name) => join(box.userHome, name);
  for (const name of ["active/.keep", "alive/.keep", "calls"]) box.write(inHome(name), "");
  box.settings({ provider: "sh", providers: { sh: { command: ["sh", box.write(inHome("agent.sh"), AGENT)] } } });
  const namesIn = (folder) => readdirSync(inHome(folder)).filter((name) => !name.startsWith("."));
  return { ...box, npm, inHome, namesIn, calls: () => box.read(inHome("calls")).split("\n").slice(0, -1).map(Number) };
}

/** Kills every `wfe` some time after one of the agents' twenty calls. */
async function killAtRandom(box, seed) {
  const random = generator(seed);
  const calls = Math.floor(random() * 20);
  await until(() => box.calls().length >= calls);
  await sleep(random() * 1000);
  box.write(box.inHome("killed"), "");
  const killed = box.namesIn("alive").filter((pid) => kill(Number(pid)));
  expect(killed.length > 0 || box.calls().length === 20, "the kill found the drivers").toBe(true);
}

test.each(SEEDS)("five queued fixes outlast a kill, and are merged (seed %i)", { timeout: 900_000 }, async (seed) => {
  const box = npmProject();
  let typed = "";
  const type = () => {
    appendFileSync(join(box.project, "notes.md"), "more\n");
    typed += "more\n";
  };
  const draft = box.write("packages/app/test/draft.test.js", "throw new Error('not written yet');\n");
  box.git(["add", draft]);

  const env = { NODE_OPTIONS: `-r "${box.write(box.inHome("preload.cjs"), PRELOAD)}"` };
  const runs = [];
  for (const bug of BUGS) {
    const args = ["run", "fix-chain", `task=${bug}`, "test=npm test", "--worktree", "--queue", "--json"];
    runs.push((await box.json(args, { env })).run_path);
    type();
  }
  if (seed > 0) {
    await killAtRandom(box, seed);
    expect(await box.wfe(["resume", "--all"])).toMatchObject({ status: 0 });
  }
  for (const run of runs) {
    type();
    await box.wfe(["show", run, "--watch"]);
    const { status, checks, reason } = await box.json(["show", run, "--json"]);
    expect(status, reason).toBe("completed");
    expect(checks).toContainEqual(expect.objectContaining({ step: "fix", passed: true }));
  }
  expect(Math.max(...box.calls())).toBe(2);

  const resolvers = [];
  for (const run of runs) {
    type();
    const { outcome, resolver } = await box.json(["merge", run, "--resolve", "--json"]);
    expect(outcome).toBe("merged");
    resolvers.push(resolver !== undefined);
  }
  expect(resolvers).toEqual([false, false, false, true, false]);
  expect(box.read("CHANGELOG.md")).toBe("# Changes\n- Fixed bug-b\n- Fixed bug-d\n");
  expect(box.git(["log", "--no-merges", "--format=%s"]).split("\n").sort()).toEqual([
    ...BUGS.map((bug) => `Fix ${bug}`),
    "Start",
  ]);
  expect(box.git(["log", "--invert-grep", "--grep=Seen-by: husky", "--format=%s"])).toBe("Start");
  expect(box.git(["status", "-s"])).toBe(" M notes.md\nA  packages/app/test/draft.test.js");
  expect(box.read("notes.md")).toBe(typed);
  box.write(draft, "");
  box.npm("test");
  expect(readdirSync(join(box.project, "packages/app/test"))).toHaveLength(7);
  expect(box.git(["branch"])).toBe("* main");
  expect(box.git(["worktree", "list"]).split("\n")).toHaveLength(1);
  expect(box.namesIn(".local/share/wfe/worktrees")).toEqual([]);
});
