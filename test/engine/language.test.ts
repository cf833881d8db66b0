import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scriptAgent, statuses } from "../support/agent.ts";
import { DRIVERS } from "../support/drivers.ts";
import { sandbox } from "../support/sandbox.ts";

const rejects = (summary) => [{ outcome: "rejected", summary }, {}];

describe.each(DRIVERS)("$name", (driver) => {
  function given(template, script) {
    const box = sandbox();
    box.template("t", template);
    const [start, resume] = [(...inputs) => driver.start(box, "t", ...inputs), () => driver.resume(box, "run_t")];
    return { box, agent: scriptAgent(box, script), start, resume };
  }

  test("a verdict chooses a branch, and the join runs behind the skipped one", async () => {
    const { agent, start } = given(
      `
      inputs: [{ name: n, default: 10 }]
      steps:
        - id: triage
          prompt_template: x
          retry: { max_attempts: 2 }
          output_schema: { type: object, required: [risk], properties: { risk: { enum: [high, low] } } }
        - { id: deep, depends_on: triage, when: steps.triage.data.risk == "high", prompt_template: x }
        - { id: quick, depends_on: triage, when: 'steps.triage.data.risk == "low" and n == 10', run: echo quick }
        - { id: join, depends_on: [deep, quick], prompt_template: "[{{ steps.deep.result }}|{{ steps.deep.status }}|{{ steps.quick.result }}]" }`,
      { triage: [{ data: { risk: "medium" } }, { data: { risk: "low" } }] },
    );
    expect(statuses(await start())).toEqual({
      triage: "completed",
      deep: "skipped",
      quick: "completed",
      join: "completed",
    });
    expect(agent.callsOf("triage")[1].brief).toContain("data/risk");
    expect(agent.callsOf("join")[0].brief).toContain("[|skipped|quick]");
  });

  test("a goto from the instances of a for_each is one loop, and the list is made afresh", async () => {
    const { agent, start } = given(
      `
      steps:
        - { id: list, prompt_template: x, output_schema: { type: array } }
        - id: each
          depends_on: list
          for_each: steps.list.data
          prompt_template: "{{ index }}:{{ item }} in loop {{ loop }}"
          on_failure: { goto: list, max_loops: 1 }
        - { id: sum, depends_on: each, run: [echo, "{{ steps.each.results | join: '+' }}"] }`,
      {
        list: [{ data: ["a", "b", "c"] }, { data: ["x", "y"] }],
        "each[0]": rejects("a is wrong"),
        "each[1]": rejects("b is wrong"),
      },
    );
    const { status, steps, step_order } = await start();
    expect([status, step_order]).toEqual(["completed", ["list", "each", "each[0]", "each[1]", "sum"]]);
    expect(steps.sum.result).toBe("each[0] done+each[1] done");
    for (const finding of ["a is wrong", "b is wrong"]) expect(agent.callsOf("list")[1].brief).toContain(finding);
    expect(agent.callsOf("each[1]")[1].brief).toContain("1:y in loop 1");
  });

  test("instances start in order up to max_parallel, and retry and skip one by one", async () => {
    const { box, start } = given(`
      inputs: [{ name: files }]
      steps:
        - id: each
          for_each: "files | split: ','"
          when: item != "no"
          max_parallel: 1
          env: { FILE: "{{ item }}" }
          run: echo "+$FILE" >>log; sleep 0.05; echo - >>log; test "$FILE" != bad
          retry: { max_attempts: 1, on_failure: skip }`);
    expect(statuses(await start("files=a,bad,no,c"))).toEqual({
      each: "completed",
      "each[0]": "completed",
      "each[1]": "skipped",
      "each[2]": "skipped",
      "each[3]": "completed",
    });
    expect(box.read("log")).toBe("+a\n-\n+bad\n-\n+c\n-\n");
  });

  test("an empty list completes, and a value that is no list says so", async () => {
    const { start } = given(
      "inputs: [{ name: list }]\nsteps: [{ id: each, for_each: list, prompt_template: '{{ item }}' }]",
    );
    expect(await start("list=[]")).toMatchObject({ status: "completed", steps: { each: { data: [] } } });
    expect((await start(`list=${"[".repeat(50_000)}${"]".repeat(50_000)}`)).reason).toContain("needs a list");
    expect(await start("list=oops")).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("needs a list"),
    });
  });

  test("an approval inside a nested workflow pauses the run, and a refusal sends the work back", async () => {
    const { box, agent, start, resume } = given(`
      steps:
        - { id: release, workflow: inner, with: { version: "1.{{ loop }}" } }
        - { id: announce, depends_on: release, run: [echo, "{{ steps.release.result }}"] }`);
    box.template(
      "inner",
      `
      inputs: [{ name: version, required: true }]
      steps:
        - { id: notes, prompt_template: "Notes for {{ version }}" }
        - { id: ok, depends_on: notes, approval: "Ship {{ version }}?", on_failure: { goto: notes } }`,
    );
    expect(await start()).toMatchObject({ status: "paused", steps: { "release/ok": { approval: "Ship 1.0?" } } });
    expect((await box.wfe(["reject", "run_t", "release/ok", "Too short"])).stderr).toContain("wfe resume");
    expect((await resume()).status).toBe("paused");
    expect(agent.callsOf("release/notes")[1].brief).toMatch(/Notes for 1\.0[\s\S]*Too short/);
    await box.wfe(["approve", "run_t", "release/ok", "Fine"]);
    expect(await resume()).toMatchObject({ status: "completed", steps: { announce: { result: "Fine" } } });
  });

  test("a child's abort fails only its parent, whose retry keeps what was completed", async () => {
    const { box, agent, start } = given(
      `
      steps:
        - { id: again, workflow: inner, retry: { max_attempts: 2 } }
        - { id: optional, workflow: inner, on_failure: skip }`,
      { "again/b": [{ outcome: "failed" }, {}], "optional/b": [{ outcome: "failed" }] },
    );
    box.template("inner", "steps: [{ id: a, prompt_template: x }, { id: b, depends_on: a, prompt_template: x }]");
    expect(await start()).toMatchObject({
      status: "completed",
      steps: { again: { attempts: 2 }, optional: { status: "skipped" } },
    });
    expect(agent.steps().sort()).toEqual(["again/a", "again/b", "again/b", "optional/a", "optional/b"]);
  });

  test("values pass through run, env and with unchanged, and run nothing", async () => {
    const { box, start } = given(`
      inputs: [{ name: v }]
      steps:
        - { id: list, run: [sh, -c, 'printf %s "$1" >list', sh, "{{ v }}"] }
        - { id: inner, workflow: inner, with: { w: "{{ v }}" }, env: { OUTER: "{{ v }}" } }`);
    box.template(
      "inner",
      `inputs: [{ name: w }]\nsteps: [{ id: a, env: { W: "{{ w }}" }, run: 'printf %s "$W" >with; printf %s "$OUTER" >env' }]`,
    );
    const value = `-n "a" 'b' $(touch ran) \`touch ran\` {{ today }} C:\\Users\\me \\d+\n; touch ran\n`;
    expect((await start(`v=${value}`)).status).toBe("completed");
    expect([...["list", "with", "env"].map(box.read), box.exists("ran")]).toEqual([value, value, value, false]);
  });

  test("a command's JSON is its data, and must match its schema", async () => {
    const { start } = given(`
      inputs: [{ name: json }]
      steps:
        - { id: a, run: [echo, "{{ json }}"], output_schema: { type: object, properties: { n: { type: integer } } } }
        - { id: b, depends_on: a, run: [echo, "{{ steps.a.data.n | plus: 1 }}"] }`);
    expect((await start('json={"n": 41}')).steps.b.result).toBe("42");
    expect(await start('json={"n": "x"}')).toMatchObject({
      status: "failed",
      reason: expect.stringContaining("output_schema"),
    });
  });

  test("a retry waits for its delay, and a timeout is no verdict", async () => {
    const { box, start } = given(`
      steps:
        - id: flaky
          run: [node, -e, "fs.appendFileSync('times', Date.now() + ' '); process.exit(1)"]
          retry: { max_attempts: 2, delay: 1s, on_failure: skip }
        - { id: slow, depends_on: flaky, run: sleep 600, timeout: 1s, on_failure: { goto: flaky } }`);
    expect(await start()).toMatchObject({ status: "paused", reason: expect.stringContaining("Timed out") });
    const [first, second] = box.read("times").split(" ");
    expect(second - first).toBeGreaterThanOrEqual(1000);
  });

  test("loops that are used up lead to `then`", async () => {
    const { agent, start } = given(
      "steps: [{ id: a, prompt_template: x, on_failure: { goto: a, max_loops: 1, then: skip } }]",
      { a: [{ outcome: "rejected" }] },
    );
    expect([statuses(await start()), agent.steps()]).toEqual([{ a: "skipped" }, ["a", "a"]]);
  });

  test("cwd, defaults, choices and the run's variables reach the steps", async () => {
    const { box, agent, start } = given(`
      cwd: "{{ run.home }}"
      defaults: { model: some-full-model-id, access: edit, provider: scripted }
      inputs: [{ name: depth, default: quick, choices: [quick, full] }]
      steps: [{ id: a, prompt_template: "{{ depth }} from {{ run.started_in }} in {{ run.dir }}", dirs: ["{{ run.started_in }}"], allow: [WebSearch] }]`);
    expect((await start()).status).toBe("completed");
    const [{ cwd, env, brief }] = agent.callsOf("a");
    expect([cwd, env.WFE_MODEL, env.WFE_ACCESS]).toEqual([box.home, "some-full-model-id", "edit"]);
    expect(brief).toContain(`quick from ${box.project} in ${join(box.home, "workflows/runs/.wfe")}`);
    expect((await box.wfe(["create", "t", "depth=deep"])).stderr).toContain("quick, full");
  });
});
