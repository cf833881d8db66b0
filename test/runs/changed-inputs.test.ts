import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox } from "../support/sandbox.ts";

test("a typo in fix-chain's test command is corrected, and the run completes", async () => {
  const box = sandbox();
  box.repository({ "app.txt": "broken\n" });
  const agent = scriptAgent(box, { fix: [{ sh: "echo fixed > app.txt" }], commit: [{ summary: "Fix the app" }] });
  expect((await box.wfe(["run", "fix-chain", "task=the app", "test=gerp fixed app.txt"])).status).toBe(3);
  const calls = agent.steps().length;

  const misspelt = await box.wfe(["resume", "tset=grep fixed app.txt"]);
  expect(misspelt).toMatchObject({ status: 1, stderr: expect.stringContaining('Did you mean "test"?') });
  expect((await box.wfe(["resume", "colour=red"])).stderr).toContain("Its inputs: task, test");
  expect(agent.steps()).toHaveLength(calls);

  const done = await outcomeOf(box, ["resume", "test=grep fixed app.txt"]);
  expect(done).toMatchObject({ exit: 0, status: "completed", changed: ["app.txt"], uncommitted: [] });
  expect(done.stderr).toContain('The input test is now "grep fixed app.txt" (was "gerp fixed app.txt").');
  expect(done.stderr).not.toContain("old value");
  expect(agent.callsOf("audit")[0].brief).toContain("grep fixed app.txt");

  const late = await box.wfe(["resume", done.run_path, "task=another"]);
  expect(late).toMatchObject({ status: 1, stderr: expect.stringMatching(/has completed[\s\S]*Add --from fix to/) });
  expect(box.read(done.run_path)).not.toContain('"another"');
});

test("new values reach derived defaults and a nested workflow under way, and the work that they missed is named", async () => {
  const box = sandbox({ DEPLOY_TOKEN: "s3cret-value-123456" });
  box.template(
    "inner",
    `
    inputs:
      - { name: who, choices: [ann, bob] }
      - { name: greeting, default: "hi {{ who }}" }
    steps:
      - { id: early, run: [echo, "{{ who }}"] }
      - { id: gate, depends_on: early, approval: "Send {{ greeting }}?" }
      - { id: send, depends_on: gate, env: { G: "{{ greeting }}" }, run: 'echo "$G $FILE $KEY" > sent' }`,
  );
  box.template(
    "t",
    `
    inputs:
      - { name: name }
      - { name: key }
      - { name: list, default: '["a"]' }
      - { name: file, default: "{{ name }}.md" }
      - { name: title, default: "About {{ name }}" }
    steps:
      - { id: each, for_each: list, run: [echo, "{{ item }}"] }
      - { id: in, workflow: inner, with: { who: "{{ name }}" }, env: { FILE: "{{ file }}", KEY: "{{ key }}" } }
      - { id: last, depends_on: in, run: [echo, "{{ title }}"] }`,
  );
  const { run_path } = await outcomeOf(box, ["run", "t", "name=ann", "title=Mine"]);
  expect((await box.wfe(["resume", "name=cy"])).stderr).toMatch(/Step "in": .*"who" cannot be "cy".*ann, bob/);

  const changed = await outcomeOf(box, ["resume", "name=bob", 'list=["b"]', `key=${box.env.DEPLOY_TOKEN}`]);
  expect(changed.steps["in/gate"].approval).toBe("Send hi bob?");
  expect(changed.stderr).toContain('The input file is now "bob.md" (was "ann.md").');
  expect(changed.stderr).toMatch(/old value: each, in\/early\. .* --from each --from in\/early\n/);
  expect(changed.stderr + box.read(run_path)).not.toContain(box.env.DEPLOY_TOKEN);

  await box.wfe(["approve", "run_t", "in/gate"]);
  const redone = await box.wfe(["resume", "run_t", 'list=["c"]', "--from", "each"]);
  expect(redone).toMatchObject({ status: 0, stdout: expect.stringMatching(/c\n[\s\S]*Mine/) });
  expect(redone.stderr).not.toContain("old value");
  expect(box.read("sent")).toBe(`hi bob bob.md ${box.env.DEPLOY_TOKEN}\n`);
});

test("an input that the edited template requires is given with --reload, also in the background", async () => {
  const box = sandbox();
  box.template("t", "steps: [{ id: a, run: 'false', on_failure: pause }]");
  await box.wfe(["run", "t"]);
  box.template("t", 'inputs: [{ name: word, required: true }]\nsteps: [{ id: a, run: [echo, "{{ word }}"] }]');
  expect((await box.wfe(["resume", "--reload"])).stderr).toContain('Add word="…"');
  box.write("word.txt", "from a file");
  expect((await box.wfe(["resume", "--reload", "--input-file", "word=word.txt", "--detach"])).status).toBe(0);
  expect(await box.wfe(["show", "run_t", "--watch"])).toMatchObject({ status: 0, stdout: "from a file\n" });
});
