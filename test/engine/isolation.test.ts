import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent, statuses } from "../support/agent.ts";
import { sandbox, until } from "../support/sandbox.ts";

const waitUntil = (condition) => `for i in $(seq 4000); do ${condition} && break; sleep 0.02; done`;
const attemptsOf = async (box, run) => (await box.json(["show", run, "--json"])).attempts;

function treesLeft(box) {
  const pools = join(box.userHome, ".local/share/wfe/isolated");
  return existsSync(pools) ? readdirSync(pools).flatMap((pool) => readdirSync(join(pools, pool))) : [];
}

test("a run's trees are deleted, and so is one that an earlier kill has left in the trash", async () => {
  const box = sandbox();
  box.repository({ "a.txt": "a\n" });
  const trash = join(box.userHome, ".local/share/wfe/isolated-trash");
  box.write(join(trash, "left/project/.env"), "secret\n");
  box.template("one", "steps: [{ id: a, isolate: true, run: echo b > a.txt }]");
  expect((await box.wfe(["run", "one"])).status).toBe(0);
  expect(treesLeft(box)).toEqual([]);
  await until(() => readdirSync(trash).length === 0);
});

test("three writers of one line are each merged once, and those that conflict are done again without a try", async () => {
  const box = sandbox();
  box.repository({ "log.txt": "start\n", "notes.txt": "old\n", ".gitignore": "node_modules/\nbuilt\n" });
  box.write("notes.txt", "the user's draft\n");
  box.write("node_modules/dep/index.js", "");
  const started = join(box.root, "started");
  const turn = (name) => [
    {
      sh: `mkdir -p ${started}; touch ${started}/${name}; ${waitUntil(`[ $(ls ${started} | wc -l) = 3 ]`)}
        grep -q draft notes.txt && test -f built -a -f node_modules/dep/index.js && echo ${name} >> log.txt`,
    },
  ];
  const agent = scriptAgent(box, { "add[0]": turn("a"), "add[1]": turn("b"), "add[2]": turn("c") });
  box.template(
    "three",
    `
    setup: touch built
    steps:
      - { id: add, for_each: [a, b, c], isolate: true, prompt_template: "Add {{ item }}.", verify: test -f log.txt }
      - { id: count, depends_on: add, run: [echo, "{{ steps.add.changed }}"] }
    `,
  );
  const run = await outcomeOf(box, ["run", "three"]);
  expect(run, run.stderr).toMatchObject({ exit: 0, changed: ["log.txt"] });
  expect(box.read("log.txt").split("\n").sort()).toEqual(["", "a", "b", "c", "start"]);
  expect(box.git(["status", "--porcelain", "--ignored"])).toBe(" M log.txt\n M notes.txt\n!! node_modules/");
  const calls = [0, 1, 2].map((at) => agent.callsOf(`add[${at}]`));
  expect(calls.map(({ length }) => length).sort()).toEqual([1, 2, 2]);
  expect(calls.find(({ length }) => length === 2)[1].brief).toMatch(/could not be merged[\s\S]*log\.txt/);
  expect(treesLeft(box)).toEqual([]);

  expect((await box.wfe(["undo", "three"])).status).toBe(0);
  expect(box.git(["status", "--porcelain"])).toBe(" M notes.txt");
});

test("a judge reads three held tries and merges one, while a failed try leaves only its diff", async () => {
  const box = sandbox();
  box.repository();
  const agent = scriptAgent(box, {
    "try[0]": [{ sh: "echo first > idea.txt" }],
    "try[1]": [{ sh: "echo junk > junk.txt" }, { sh: "echo second > idea.txt" }],
    "try[2]": [{ sh: "echo third > idea.txt", outcome: "failed" }],
    judge: [{ data: { best: 1 } }],
  });
  box.template(
    "best",
    `
    steps:
      - { id: try, for_each: [a, b, c], isolate: hold, writes: [idea.txt], retry: { max_attempts: 2 }, on_failure: skip, prompt_template: Try. }
      - { id: judge, depends_on: try, access: read, prompt_template: "{{ steps.try.diffs | join: '=====' }}" }
      - { id: take, depends_on: judge, run: [wfe, merge, "{{ run.id }}", "try[{{ steps.judge.data.best }}]"] }
    `,
  );
  const run = await outcomeOf(box, ["run", "best"]);
  expect(run, run.stderr).toMatchObject({ exit: 0, changed: ["idea.txt"] });
  expect(agent.callsOf("judge")[0].brief).toMatch(/\+first[\s\S]*=====[\s\S]*\+second[\s\S]*=====/);
  expect(agent.callsOf("judge")[0].brief).not.toMatch(/\+junk|\+third/);
  expect(agent.callsOf("try[1]")[1].brief).toMatch(/junk\.txt[\s\S]*none of its changes were kept/);
  const failed = await box.wfe(["diff", "best", "try[2]"]);
  expect([failed.stdout, failed.stderr]).toEqual([
    expect.stringContaining("+third"),
    expect.stringContaining("not been merged"),
  ]);
  expect(box.git(["status", "--porcelain"])).toBe("?? idea.txt");
  expect(treesLeft(box)).toEqual([]);

  const second = await box.wfe(["merge", "best", "try[0]"]);
  expect([second.status, second.stdout + second.stderr]).toEqual([1, expect.stringContaining("idea.txt")]);
  expect(box.read("idea.txt")).toBe("second\n");

  await box.wfe(["undo", "best", "take"]);
  expect(box.exists("idea.txt")).toBe(false);
  await box.wfe(["merge", "best", "try[1]"]);
  expect((await box.wfe(["diff", "best"])).stdout).toContain("+second");
});

test("an isolated workflow keeps its tree through a question and a kill, and its commit arrives with the merge", async () => {
  const box = sandbox();
  box.repository({ "a.txt": "a\n", "mine.txt": "mine\n" });
  const hung = join(box.root, "hung");
  const agent = scriptAgent(box, {
    "job/write": [
      { sh: "echo asked >> a.txt", outcome: "question", summary: "Go on?" },
      { sh: `echo killed >> a.txt; touch ${hung}`, waitFor: join(box.root, "never") },
      { sh: "echo done >> a.txt" },
    ],
    "job/commit": [{ summary: "Extend a" }],
  });
  box.template(
    "inner",
    `
    steps:
      - { id: write, prompt_template: Write. }
      - { id: commit, depends_on: write, prompt_template: "Word {{ run.changed }}.", writes: [], verify: [wfe, commit] }
    `,
  );
  box.template("outer", "steps: [{ id: job, workflow: inner, isolate: true }]");
  expect(await outcomeOf(box, ["run", "outer"])).toMatchObject({ status: "paused" });
  expect([box.read("a.txt"), treesLeft(box).length]).toEqual(["a\n", 1]);

  await box.wfe(["answer", "outer", "job/write", "yes"]);
  const killed = box.start(["resume", "outer"]);
  await until(() => existsSync(hung));
  process.kill(agent.callsOf("job/write")[1].parent, "SIGKILL");
  await killed.done;
  box.write("mine.txt", "edited meanwhile\n");
  const run = await outcomeOf(box, ["resume", "outer"]);
  expect(run, run.stderr).toMatchObject({ exit: 0, changed: ["a.txt"], uncommitted: [], outside: ["mine.txt"] });
  expect(run.commits).toEqual([box.git(["rev-parse", "HEAD"])]);
  expect(box.git(["show", "HEAD:a.txt"])).toBe("a\nasked\nkilled\ndone");
  expect(box.git(["status", "--porcelain"])).toBe(" M mine.txt");
  expect(new Set(agent.callsOf("job/write").map(({ cwd }) => cwd)).size).toBe(1);
  expect((await box.wfe(["diff", "outer", "job/write"])).stdout).toContain("+killed");
  expect(treesLeft(box)).toEqual([]);

  expect((await box.wfe(["undo", "outer", "job/commit"])).status).toBe(0);
  expect([box.read("a.txt"), box.git(["log", "--format=%s"])]).toEqual(["a\n", "Start"]);
});

test("a conflict with the user's edit pauses the run, and a resume then does the step on top of it", async () => {
  const box = sandbox();
  box.repository({ "a.txt": "a\n" });
  const [begun, edited] = [join(box.root, "begun"), join(box.root, "edited")];
  box.template(
    "one",
    `
    steps:
      - id: add
        isolate: true
        run: touch ${begun}; ${waitUntil(`test -f ${edited}`)}; echo step >> a.txt
    `,
  );
  const running = outcomeOf(box, ["run", "one"]);
  await until(() => existsSync(begun));
  box.write("a.txt", "user\n");
  box.write(edited, "");
  expect(await running).toMatchObject({
    status: "paused",
    reason: expect.stringMatching(/outside the run, in a\.txt/),
  });
  expect(box.read("a.txt")).toBe("user\n");
  expect(await outcomeOf(box, ["resume", "one"])).toMatchObject({ exit: 0 });
  expect([box.read("a.txt"), (await attemptsOf(box, "one")).length]).toEqual(["user\nstep\n", 2]);
});

test("in a session the engine runs an isolated step itself, and a cancel removes its tree", async () => {
  const box = sandbox();
  box.repository();
  scriptAgent(box, { write: [{ sh: "echo new > new.txt" }], ask: [{ outcome: "question", summary: "Why?" }] });
  box.template(
    "mixed",
    `
    steps:
      - { id: write, isolate: true, prompt_template: Write. }
      - { id: ask, depends_on: write, isolate: true, prompt_template: Ask. }
    `,
  );
  const session = await box.json(["session", "start", "mixed"]);
  expect(JSON.stringify(session)).toContain("Why?");
  expect(statuses(await box.json(["status", "mixed"]))).toEqual({ write: "completed", ask: "pending" });
  expect(box.read("new.txt")).toBe("new\n");
  expect((await box.wfe(["cancel", "mixed"])).status).toBe(0);
  await until(() => treesLeft(box).length === 0);
});
