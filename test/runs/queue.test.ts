import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { readRun } from "../../src/store/load-run.ts";
import { scriptAgent } from "../support/agent.ts";
import { isAlive, sandbox, until } from "../support/sandbox.ts";

/** Says that it has started, with its `$TAG`, and once the test lets it go, commits a file of its name. */
const TASK = `
  inputs: [{ name: name }, { name: end, default: 'git add -A && git commit -qm "$NAME"' }]
  steps:
    - id: work
      env: { NAME: "{{ name }}", END: "{{ end }}" }
      run: |
        echo "$NAME$TAG" >> "$HOME/started"
        echo work > "$NAME.txt"
        until [ -e "$HOME/go-$NAME" ]; do sleep 0.1; done
        eval "$END"`;

function evening() {
  const box = sandbox();
  box.repository();
  box.template("task", TASK);
  const paths = [];
  const entryOf = (path) => readRun(path).queue;
  const drivers = () => paths.flatMap((path) => readRun(path).driver?.pid ?? []).filter(isAlive);
  onTestFinished(async () => {
    for (const pid of drivers()) process.kill(pid);
    await until(() => drivers().length === 0);
  });
  return {
    box,
    drivers,
    async queue(args, options, flag = "--queue") {
      const answer = await box.json(["run", ...args, flag, "--json"], options);
      paths.push(answer.run_path);
      return { ...answer, path: answer.run_path, id: basename(answer.run_path, ".json") };
    },
    started: () => (box.exists("../user/started") ? box.read("../user/started").trim().split("\n") : []),
    go: (...names) => names.map((name) => box.write(`../user/go-${name}`, "")),
    waitsFor: ({ path }, kind) => until(() => entryOf(path).waitsFor?.kind === kind, `waits for ${kind}`),
    ended: (...runs) => until(() => runs.every(({ path }) => readRun(path).driver === null)),
  };
}

test("runs in one tree take turns, each from the last one's commit and with its own environment", async () => {
  const { box, queue, started, go, ended } = evening();
  const a = await queue(["task", "name=a"], { env: { TAG: "1" } });
  const b = await queue(["task", "name=b"]);
  const c = await queue(["task", "name=c"]);
  const d = await queue(["task", "name=d"], { env: { TAG: "4", MY_TOKEN: "hunter2-hunter2" } });
  expect([a, d]).toMatchObject([
    { status: "running", queued: false },
    { status: "running", queued: true, display_status: "queued", queue_reason: expect.stringContaining(a.id) },
  ]);
  expect((await box.wfe(["runs"])).stdout).toMatch(/queued .*\n {2}└ Queued: \S+ comes first/);
  expect((await box.wfe(["diff", d.id])).stderr).toContain("has not had its turn");
  await box.wfe(["cancel", b.id]);
  await box.wfe(["pause", c.id]);
  await ended(b, c);
  go("a", "c", "d");
  await ended(a, d);
  expect((await box.wfe(["resume", c.id])).status).toBe(0);
  expect(started()).toEqual(["a1", "d4", "c"]);
  expect(await box.json(["show", d.id, "--json"])).toMatchObject({
    changed: ["d.txt"],
    outside: [],
    commits: [expect.any(String)],
  });
  const files = readdirSync(box.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.filter((file) => readFileSync(join(file.parentPath, file.name)).includes("hunter2"))).toEqual([]);
});

test("a stopped run's uncommitted work holds up its tree's queue, as does another branch, and no other tree's", async () => {
  const { box, queue, started, go, waitsFor, ended } = evening();
  const a = await queue(["task", "name=a", "end=false"]);
  const b = await queue(["task", "name=b"]);
  go("a", "b", "c");
  await waitsFor(b, "uncommitted");
  expect((await box.wfe(["show", b.id])).stdout).toContain(
    `${a.id} has stopped with uncommitted work in the same working tree: a.txt`,
  );
  await ended(await queue(["task", "name=c", "--worktree"]));
  box.git(["switch", "-c", "other"]);
  box.git(["stash", "-u"]);
  await waitsFor(b, "branch");
  expect(started()).toEqual(["a", "c"]);
  box.git(["switch", "main"]);
  await ended(b);
  expect(box.git(["log", "--format=%s"])).toBe("b\nStart");
});

test("after every process is killed, resume --all goes on with queued and detached runs, in order and within max_runs", async () => {
  const { box, drivers, queue, started, go, ended } = evening();
  box.settings({ max_runs: 1 });
  const runs = [];
  runs.push(await queue(["task", "name=a", "--worktree"], {}, "--detach"));
  for (const name of "bc") runs.push(await queue(["task", `name=${name}`, "--worktree"]));
  await until(() => started().length === 2);
  expect(runs[2].queue_reason).toContain("1 run at a time");
  const pids = drivers();
  // A shutdown sends SIGTERM, which the first driver gets.
  for (const pid of pids.toReversed()) process.kill(pid, pid === pids[0] ? "SIGTERM" : "SIGKILL");
  await until(() => !pids.some(isAlive));
  expect((await box.json(["check"]))[2]).toMatchObject({ queued: true, display_status: "idle" });

  // The user's later commit is in a tree that is made after it.
  box.git(["commit", "--allow-empty", "-m", "Mine"]);
  expect((await box.json(["resume", "--all", "--json"])).map(({ queued }) => queued)).toEqual([false, true, true]);
  expect(await box.json(["resume", "--all", "--json"])).toEqual([]);
  go("a", "b", "c");
  await ended(...runs);
  expect(started().slice(2)).toEqual(["a", "b", "c"]);
  const branches = box.git(["branch", "--list", "wfe/*", "--format=%(refname)"]).split("\n");
  expect(branches.map((branch) => box.git(["log", "--format=%s", branch]))).toEqual([
    "a\nStart",
    "b\nStart",
    "c\nMine\nStart",
  ]);
});

test("a run that waits for an approval gives up its turn, and goes on by itself once that has come again", async () => {
  const { box, queue, started, go, waitsFor, ended } = evening();
  box.template(
    "ask",
    `steps: [{ id: ok, approval: Go? }, { id: then, depends_on: ok, run: 'echo then >> "$HOME/started"' }]`,
  );
  const asking = await queue(["ask"]);
  const b = await queue(["task", "name=b"]);
  await until(() => started().length === 1);
  expect((await box.wfe(["approve", asking.id, "ok"])).stderr).not.toContain("Go on with");
  await waitsFor(asking, "tree");
  const c = await queue(["task", "name=c", "end=true"]);
  go("c");
  expect((await box.wfe(["resume", c.id, "--now"])).status).toBe(0);
  go("b");
  await ended(asking, b);
  expect(started()).toEqual(["b", "c", "then"]);
});

test("work that waits for an approval holds up its tree's queue until it is undone", async () => {
  const { box, queue, go, waitsFor, ended } = evening();
  box.template("ask", "steps: [{ id: work, run: touch draft }, { id: ok, depends_on: work, approval: Keep it? }]");
  const asking = await queue(["ask"]);
  const b = await queue(["task", "name=b"]);
  go("b");
  await waitsFor(b, "uncommitted");
  expect((await box.wfe(["undo", asking.id])).status).toBe(0);
  await ended(asking, b);
  expect(box.git(["show", "--format=", "--name-only"])).toBe("b.txt");
});

test("a usage limit holds the queue, and with --wait it goes on by itself", async () => {
  const { box, queue, started, go, ended } = evening();
  scriptAgent(box, { think: [{ exit: 75 }, {}] });
  box.template("think", "steps: [{ id: think, prompt_template: Think. }]");
  const limited = await queue(["think", "--worktree"]);
  await ended(limited);
  const next = await queue(["task", "name=next"]);
  go("next");
  expect(next.queue_reason).toMatch(/usage limit.*\n.*wfe resume --all --wait/);
  expect(started()).toEqual([]);
  await box.wfe(["resume", "--all", "--wait"]);
  await ended(limited, next);
  expect((await box.json(["runs", "--json"])).map(({ status }) => status)).toEqual(["completed", "completed"]);
  expect((await box.wfe(["run", "think", "--queue", "--temporal"])).stderr).toContain(
    "The queue is for runs on this machine",
  );
});
