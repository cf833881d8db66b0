// Who changed what, as a run's later steps see it.
import { join } from "node:path";
import { expect, test } from "vitest";
import { logToolUse } from "../../src/changes/tool-log.ts";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox, until } from "../support/sandbox.ts";

const SHOW = `{ id: show, depends_on: last, run: [printf, "%s\\\\n", "{{ run.changed }}", "{{ run.diff }}"] }`;

function project(steps, script = {}, settings = {}) {
  const box = sandbox();
  box.repository({ "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n", ".gitignore": ".env\n" });
  box.template("t", `steps:\n${[...steps, SHOW].map((step) => `  - ${step}\n`).join("")}`);
  return { ...box, agent: scriptAgent(box, script, settings) };
}

/** What the step `show` was given: the changed files, and the diff's added lines. */
function shown({ steps }) {
  const [changed, ...diff] = steps.show.result.split("\n");
  return { changed: JSON.parse(changed), added: diff.filter((line) => /^\+[^+]/.test(line)), diff: diff.join("\n") };
}

test("while no attempt is open, only an edit of a file that the run has changed joins its work", async () => {
  const box = project(
    [
      "{ id: first, prompt_template: x, verify: [sh, -c, 'echo junk > coverage.txt'] }",
      "{ id: gate, depends_on: first, approval: Go on? }",
      "{ id: last, depends_on: gate, prompt_template: x }",
    ],
    { first: [{ sh: "echo run >> a.txt" }], last: [{ sh: "echo later >> b.txt" }] },
  );
  expect((await box.wfe(["run", "t"])).status).toBe(3);
  box.write("a.txt", "a\nrun\ncorrection\n");
  box.write("b.txt", "mine\nb\n");
  box.write("c.txt", "c\nmine too\n");
  await box.wfe(["approve", "run_t", "gate"]);
  expect(shown(await outcomeOf(box, ["resume", "run_t"]))).toMatchObject({
    changed: ["a.txt", "b.txt"],
    added: ["+run", "+correction", "+later"],
  });
});

test("files in `ignore`, and files that git ignored at the start, are not a step's", async () => {
  const noise =
    "mkdir .obsidian; echo 1 > .obsidian/workspace.json; echo 1 > .DS_Store; echo 1 > .a.txt.swp; echo 1 > x.log";
  const box = project(
    ["{ id: look, access: read, prompt_template: x }", "{ id: last, depends_on: look, prompt_template: x }"],
    { look: [{ sh: noise }], last: [{ sh: "echo build > .gitignore; git add -f .env" }] },
    { ignore: ["*.log"] },
  );
  box.write(".env", "SECRET=1\n");
  expect(shown(await outcomeOf(box, ["run", "t"]))).toMatchObject({ changed: [".gitignore"], added: ["+build"] });
  expect(box.agent.steps()).toEqual(["look", "last"]);
});

test("an agent whose tools are known owns the files that they named, and others only if it ran a command", async () => {
  const box = project(["{ id: first, prompt_template: x }", "{ id: last, depends_on: first, prompt_template: x }"]);
  const { run_path: run } = await box.json(["create", "t"]);
  await box.json(["update", run, "first", "running"]);
  logToolUse(run, 1, { edited: join(box.project, ".DS_Store") });
  box.write(".DS_Store", "named\n");
  box.write("a.txt", "the user's\n");
  await box.json(["update", run, "first", "completed", "done"]);
  await box.json(["update", run, "last", "running"]);
  logToolUse(run, 2, { ranCommand: true });
  box.write("b.txt", "by a command\n");
  await box.json(["update", run, "last", "completed", "done"]);
  await box.json(["next", run]);
  expect(shown(await box.json(["status", run])).changed).toEqual([".DS_Store", "b.txt"]);
});

test("a result for a step that was never marked running owns all since the last checkpoint", async () => {
  const box = project(["{ id: last, prompt_template: x }"]);
  box.write("c.txt", "before the run\n");
  const { run_path: run } = await box.json(["create", "t"]);
  box.write("a.txt", "a\nrun\n");
  await box.json(["update", run, "last", "completed", "done"]);
  box.write("b.txt", "afterwards\n");
  await box.json(["next", run]);
  expect(shown(await box.json(["status", run])).changed).toEqual(["a.txt"]);
});

test("after a kill, a file is the run's only if the next attempt changes it too; judges see the rest", async () => {
  const box = project(["{ id: last, prompt_template: x }"], {
    last: [{ sh: "echo half >> a.txt; echo stray > stray.txt", waitFor: "never" }, { sh: "echo rest >> a.txt" }],
  });
  const { child, done } = box.start(["run", "t"]);
  await until(() => box.exists("stray.txt") && box.read("stray.txt"));
  child.kill("SIGKILL");
  box.write("b.txt", "b\nthree days of work\n");
  const { changed, added, diff } = shown(await outcomeOf(box, ["resume", "run_t"]));
  await done;
  expect(changed).toEqual(["a.txt"]);
  expect(added).toEqual(["+half", "+rest", "+three days of work", "+stray"]);
  expect(diff).toMatch(/^\[wfe: .*after an attempt was killed.*: b\.txt, stray\.txt\]/);
});

test("a read step's retry passes by putting its file back, and a pull beside it is nobody's fault", async () => {
  const pull =
    "git clone -q . ../other; cd ../other; echo new > b.txt; git commit -qam New; cd ../project; git pull -q ../other main";
  const box = project(["{ id: last, access: read, prompt_template: x, retry: { max_attempts: 2 } }"], {
    last: [{ sh: "echo oops >> a.txt" }, { sh: `git checkout -q a.txt; ${pull}` }],
  });
  const outcome = await outcomeOf(box, ["run", "t"]);
  expect(outcome.steps.last).toMatchObject({ status: "completed", attempts: 2 });
  expect(box.agent.callsOf("last")[1].brief).toContain("a.txt");
  expect([box.read("b.txt"), shown(outcome).changed]).toEqual(["new\n", []]);
});

test("a read step is not blamed for what another run's step writes beside it", async () => {
  const box = project(["{ id: last, access: read, prompt_template: x }"]);
  box.agent.rewrite({ last: [{ waitFor: join(box.root, "written") }] });
  box.template("other", "steps:\n  - { id: write, run: echo other >> c.txt }\n");
  const reading = outcomeOf(box, ["run", "t"]);
  await until(() => box.agent.steps().length > 0);
  expect((await box.wfe(["run", "other"])).status).toBe(0);
  box.write(join(box.root, "written"), "");
  expect((await reading).steps.last).toMatchObject({ status: "completed", attempts: 1 });
});

test("a step may switch the run to a new branch, also while another step starts", async () => {
  const waitFor = (test) => `until ${test}; do sleep 0.05; done`;
  const box = project([
    `{ id: first, run: "git switch -qc topic; ${waitFor("grep -q x a.txt")}" }`,
    `{ id: wait, prompt_template: x, verify: "${waitFor("grep -q topic .git/HEAD")}" }`,
    "{ id: last, depends_on: wait, run: echo x >> a.txt }",
  ]);
  expect(shown(await outcomeOf(box, ["run", "t"])).changed).toEqual(["a.txt"]);
});

test("what the user does in a run's worktree after the run has ended is not its work", async () => {
  const box = project(["{ id: last, run: echo run >> a.txt }"]);
  const { run_path: run } = await outcomeOf(box, ["run", "t", "--worktree"]);
  box.write(join(JSON.parse(box.read(run)).cwd, "b.txt"), "afterwards\n");
  expect(shown(await outcomeOf(box, ["resume", run, "--from", "show"])).changed).toEqual(["a.txt"]);
});
