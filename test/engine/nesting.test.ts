import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent, statuses } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";

function given(templates, script) {
  const box = sandbox();
  for (const [name, text] of Object.entries(templates)) box.template(name, text);
  const resume = (...flags) => outcomeOf(box, ["resume", "run_t", ...flags]);
  return { box, agent: scriptAgent(box, script), run: () => outcomeOf(box, ["run", "t"]), resume };
}

const REVIEWS = {
  t: "steps: [{ id: fix, prompt_template: x }, { id: reviews, depends_on: fix, workflow: inner, on_failure: { goto: fix } }]",
  inner: "steps: [{ id: a, prompt_template: x }, { id: b, prompt_template: x }]",
};
const rejects = (summary) => [{ outcome: "rejected", summary }, {}];
const FAILING_INSTANCES = { t: "steps: [{ id: e, for_each: [1, 2], prompt_template: x }]" };
const failsOnce = [{ outcome: "failed" }, {}];

test("nested reviewers see the work, know that their parent sends it back, and all their findings arrive", async () => {
  const { agent, run } = given(REVIEWS, { "reviews/a": rejects("FIND-A"), "reviews/b": rejects("FIND-B") });
  expect((await run()).exit).toBe(0);
  expect(agent.callsOf("reviews/a")[0].brief).toMatch(/fix done[\s\S]*does not pass\. The work goes back to "fix"/);
  expect(agent.callsOf("fix")[1].brief).toMatch(/FIND-A[\s\S]*FIND-B/);
});

test("failure answers what the parent makes of a child's abort, also when asked again", async () => {
  const { box } = given(REVIEWS);
  const { run_path: run } = await box.json(["create", "t"]);
  await box.json(["update", run, "fix", "completed"]);
  for (let times = 0; times < 2; times++) {
    await box.json(["update", run, "reviews/a", "failed", "no"]);
    expect(await box.json(["failure", run, "reviews/a"])).toEqual({
      action: "goto",
      target_step: "fix",
      loop_count: 1,
    });
  }
});

test("a nested template works in its own cwd, and its commit is judged in that repository", async () => {
  const { box, agent, run } = given(
    {
      t: "steps: [{ id: notes, workflow: inner }, { id: here, depends_on: notes, run: pwd }]",
      inner: `
        cwd: "{{ run.home }}"
        steps:
          - { id: write, run: echo note >note.md }
          - { id: commit, depends_on: write, prompt_template: "{{ run.changed }}", verify: [wfe, committed], retry: { max_attempts: 2 } }`,
    },
    { "notes/commit": [{}, { sh: "git add note.md && git commit -qm Note" }] },
  );
  box.repository();
  box.repository({}, box.home);
  expect(await run()).toMatchObject({
    exit: 0,
    steps: { "notes/commit": { attempts: 2 }, here: { result: box.project } },
  });
  expect(agent.callsOf("notes/commit")[0]).toMatchObject({
    cwd: box.home,
    brief: expect.stringContaining('["note.md"]'),
  });
  expect([box.exists(join(box.home, "note.md")), box.exists("note.md")]).toEqual([true, false]);
});

test("a brief has each instance's result under its item, with its data", async () => {
  const { agent, run } = given(
    { t: "steps: [{ id: e, for_each: [p, q], prompt_template: x }, { id: z, depends_on: e, prompt_template: x }]" },
    { "e[1]": [{ summary: "one bug", data: { bugs: 1 } }] },
  );
  await run();
  expect(agent.callsOf("z")[0].brief).toContain('### e[1] ("q")\n\none bug\n\ndata: {"bugs":1}');
});

test("a for_each over the data of a skipped step has no instances", async () => {
  const { run } = given({
    t: `
      steps:
        - { id: find, when: "false", prompt_template: x, output_schema: { type: object, properties: { files: { type: array } } } }
        - { id: e, depends_on: find, for_each: steps.find.data.files, prompt_template: x }`,
  });
  expect(statuses(await run())).toEqual({ find: "skipped", e: "completed" });
});

test("--from a child of a skipped parent runs the parent's other failed children too", async () => {
  const { run, resume } = given(FAILING_INSTANCES, { "e[0]": failsOnce, "e[1]": failsOnce });
  await run();
  await resume("--skip", "e");
  expect((await resume("--from", "e", "--skip", "e[0]")).stderr).toContain("cannot be skipped in the same call");
  expect(statuses(await resume("--from", "e[0]"))).toEqual({
    e: "completed",
    "e[0]": "completed",
    "e[1]": "completed",
  });
});

test("skipping the child that failed the run lets the run go on", async () => {
  const { box, run } = given(FAILING_INSTANCES, { "e[0]": failsOnce });
  await run();
  await box.json(["update", "run_t", "e[0]", "skipped"]);
  await box.json(["next", "run_t"]);
  expect((await box.json(["status", "run_t"])).status).toBe("completed");
});

test("a reload that gives a nested template under way a new input is refused, not rendered empty", async () => {
  const { box, run, resume } = given({
    t: "steps: [{ id: s, workflow: inner }]",
    inner: "steps: [{ id: a, run: 'false' }]",
  });
  await run();
  box.template("inner", "inputs: [{ name: dir, default: build }]\nsteps: [{ id: a, run: [echo, './{{ dir }}'] }]");
  expect((await resume("--reload")).stderr).toContain("--from s");
  expect((await resume("--reload", "--from", "s")).steps.s.result).toBe("./build");
});
