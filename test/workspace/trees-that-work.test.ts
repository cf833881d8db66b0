import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isAlive, sandbox, until } from "../support/sandbox.ts";
import { realProject } from "./real-project.ts";

/** The provider `sh` keeps its brief in `~/brief`, runs `script` and reports. */
function withAgent(box, script = "true") {
  const agent = `cat > ~/brief; ${script}; echo '{"outcome":"completed","summary":"Done"}'`;
  box.settings({ provider: "sh", providers: { sh: { command: ["sh", "-c", agent] } } });
}

const inHome = (box, name) => join(box.userHome, name);
const linesOf = (box, name) => box.read(inHome(box, name)).trim().split("\n");
const treesOf = (box) => readdirSync(inHome(box, ".local/share/wfe/worktrees")).filter((name) => name !== ".gitignore");

test("an npm project with workspaces and husky works in a worktree, and nothing reaches the user's tree", async () => {
  const box = sandbox();
  realProject(box);
  const manifest = { workspaces: ["packages/*"], scripts: { test: "prettier --version && node test.cjs" } };
  box.write("package.json", JSON.stringify(manifest));
  box.write("packages/sum/package.json", '{"name": "sum", "version": "1.0.0"}');
  box.write("packages/sum/index.js", "module.exports = 1;\n");
  box.write("test.cjs", 'require("assert").deepEqual([require("sum"), require("linked")], [2, 2]);\n');
  box.write(".husky/pre-commit", "! git diff --cached --name-only | grep forbidden\n");
  box.write(".gitignore", "node_modules/\n.env*\n.venv/\n");
  box.write(".worktreeinclude", ".env*\n!.env.production\nprivate.key\n");
  box.git(["add", "-A"]);
  box.git(["commit", "-nm", "Workspaces"]);
  symlinkSync("../packages/sum", join(box.project, "node_modules/sum"));
  symlinkSync(join(box.project, "packages/sum"), join(box.project, "node_modules/linked"));
  for (const path of [".env", ".env.production", ".venv/bin/python", "private.key"]) box.write(path, "mine\n");
  // The worktree's .gitignore lacks this line, so a copy of the key would be committed there.
  box.write(".gitignore", `${box.read(".gitignore")}private.key\n`);
  const before = [box.git(["status", "--short", "--ignored"]), box.read(".git/config")];

  withAgent(
    box,
    `echo 'module.exports = 2;' > packages/sum/index.js; echo theirs > .env; touch node_modules/new forbidden
    git add -A; git commit -qm Forbidden > /dev/null 2>&1 || echo refused > ~/hook; git rm -qf forbidden
    git switch -qc feature; git commit -qm 'Make sum 2'`,
  );
  box.template(
    "t",
    `inputs: [{ name: task }]
steps:
  - { id: look, run: [node, -p, "[process.env.PWD, process.env.INIT_CWD, process.env.PYTHONPATH, fs.readFileSync('.env')].join()"] }
  - { id: fix, depends_on: look, prompt_template: "{{ task }}", verify: npm test }`,
  );
  box.write(".venv/lib/python3.12/site-packages/__editable__.sum.pth", `${box.project}/src\n`);
  const python = { VIRTUAL_ENV: `${box.project}/.venv`, PYTHONPATH: `${box.project}/packages:/opt/lib` };
  const env = { PWD: box.project, INIT_CWD: box.project, ...python };
  const { stdout, stderr } = await box.wfe(["run", "t", "task=Fix: the sum is wrong!", "--worktree", "--json"], {
    env,
  });

  expect(stdout, stderr).not.toBe("");
  const { status, steps, branch } = JSON.parse(stdout);
  expect(status, stderr).toBe("completed");
  expect(stderr).toContain("without your uncommitted changes (.gitignore)");
  const [tree] = steps.look.result.split(",");
  expect(tree).toContain("/worktrees/");
  expect(steps.look.result).toBe(`${tree},${tree},${tree}/packages:/opt/lib:${tree}/src,mine`);
  expect(box.read(inHome(box, "brief"))).toMatch(/lacks these paths.*: \.env\.production, \.venv\/, private\.key\n/);
  expect(linesOf(box, "hook")).toEqual(["refused"]);
  expect(branch).toMatch(/^wfe\/run_t_.*-fix-the-sum-is-wrong$/);
  expect(box.git(["log", "-1", "--format=%s", "--name-only", branch])).toBe("Make sum 2\n\npackages/sum/index.js");
  expect([box.git(["status", "--short", "--ignored"]), box.read(".git/config")]).toEqual(before);
  expect([box.read(".env"), box.exists("node_modules/new"), treesOf(box)]).toEqual(["mine\n", false, []]);
});

test("setup fails before any agent is called, survives a kill, and runs once in each tree", async () => {
  const box = sandbox();
  box.repository({ ".gitignore": "built\n" });
  withAgent(box, "cat built >> ~/calls");
  box.template(
    "t",
    `setup: echo no such package >&2; exit 7
steps:
  - { id: a, prompt_template: x }
  - { id: b, prompt_template: x, access: read }
  - { id: gate, depends_on: [a, b], approval: Go? }
  - { id: c, depends_on: gate, run: cat built }`,
  );
  const failed = await box.wfe(["run", "t", "--worktree"]);
  expect(failed.status).toBe(3);
  expect(failed.stderr).toMatch(/setup of a new tree failed.*no such package.*exit status 7.*--setup.*wfe resume/s);

  const setup = "echo $$ >> ~/setups; until [ -e ~/go ]; do sleep 0.05; done; echo yes > built";
  const killed = box.start(["resume", "run_t", "--setup", setup]);
  const orphan = await until(() => box.exists(inHome(box, "setups")) && Number(linesOf(box, "setups")[0]));
  killed.child.kill("SIGKILL");
  await killed.done;
  expect(box.exists(inHome(box, "brief"))).toBe(false);
  const resumed = box.start(["resume", "run_t"]);
  await until(() => linesOf(box, "setups").length === 2);
  expect(isAlive(orphan)).toBe(false);
  box.write(inHome(box, "go"), "");
  await resumed.done;
  expect([linesOf(box, "calls"), linesOf(box, "setups").length]).toEqual([["yes", "yes"], 2]);

  rmSync(inHome(box, `.local/share/wfe/worktrees/${treesOf(box)[0]}`), { recursive: true });
  await box.wfe(["approve", "run_t", "gate"]);
  expect((await box.json(["resume", "run_t", "--json"])).steps.c.result).toBe("yes");
  expect(linesOf(box, "setups")).toHaveLength(3);
});

test("a tree gets the user's submodules, and stays only for a commit that is in its submodule alone", async () => {
  const box = sandbox();
  const library = join(box.root, "library");
  box.repository({ "lib.txt": "lib\n" }, library);
  box.repository();
  const submodule = ["-c", "protocol.file.allow=always", "submodule"];
  for (const path of ["has", "lacks"]) box.git([...submodule, "add", library, path]);
  box.git(["commit", "-m", "Submodules"]);
  box.git(["submodule", "deinit", "lacks"]);
  box.template(
    "reads",
    `steps: [{ id: a, run: "cat has/lib.txt; git ${submodule.join(" ")} -q update --init; cat lacks/lib.txt" }]`,
  );
  box.template("commits", "steps: [{ id: a, run: git -C has commit -q --allow-empty -m Own; git commit -qam Moved }]");

  expect((await box.json(["run", "reads", "--worktree", "--json"])).steps.a.result).toBe("lib\nlib");
  expect(treesOf(box)).toEqual([]);
  await box.json(["run", "commits", "--worktree", "--json"]);
  expect(treesOf(box)).toHaveLength(1);
});

test("review-chain refuses a worktree that would lack the uncommitted work which it is to review", async () => {
  const box = sandbox();
  box.repository();
  withAgent(box);
  box.write("README.md", "draft\n");
  const { stderr } = await box.wfe(["run", "review-chain", "--worktree"]);
  expect(stderr).toMatch(/works on your uncommitted changes \(README\.md\).*Commit them, give scope=/s);
  expect([box.exists(inHome(box, "brief")), box.git(["branch", "--list", "wfe/*"])]).toEqual([false, ""]);
});
