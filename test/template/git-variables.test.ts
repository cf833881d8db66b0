// The variables that ask git, and the `ignore` setting, through the built CLI.
import { execFileSync } from "node:child_process";
import { chmodSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { dedent, sandbox } from "../support/sandbox.ts";

const changedLines = (diff) => diff.match(/^[-+]\w.*/gm) ?? [];

/** A step that prints these expressions, one on each line, as JSON. */
const show = (after, ...expressions) =>
  JSON.stringify({
    id: "show",
    depends_on: after,
    run: ["printf", "%s\\n", ...expressions.map((each) => `{{ ${each} | json }}`)],
  });

async function shown(box, ...args) {
  const run = await outcomeOf(box, ["run", ...args]);
  expect(run.exit, run.stderr).toBe(0);
  return run.steps.show.result.split("\n").map((line) => JSON.parse(line));
}

test("a step's changes span its tries, its instances and its nested steps, and leave out the user's", async () => {
  const box = sandbox();
  box.repository({ "a.txt": "one\n", "mine.txt": "old\n" });
  box.repository({ "note.md": "old\n" }, box.home);
  box.write("mine.txt", "the user's\n");
  const agent = scriptAgent(box, {
    fix: [
      { sh: "echo two >> a.txt; echo x > scratch.txt", outcome: "failed" },
      { sh: "echo three >> a.txt; rm scratch.txt" },
    ],
  });
  box.template("note", `{ cwd: "{{ run.home }}", steps: [{ id: write, run: echo new >> note.md }] }`);
  box.template(
    "t",
    `
    steps:
      - { id: fix, prompt_template: Fix, retry: { max_attempts: 2 } }
      - { id: fix2, depends_on: fix, run: echo four >> a.txt }
      - id: each
        depends_on: fix2
        for_each: [b, idle, c]
        max_parallel: 1
        run: [sh, -c, 'test $0 = idle || echo $0 > $0.txt', "{{ item }}"]
      - { id: vault, depends_on: each, workflow: note }
      - { id: judge, depends_on: vault, for_each: steps.each.changed, prompt_template: "{{ item }}: {{ steps.fix2.diff }}" }
      - ${show("judge", ...["fix.changed", "fix.diff", "each.diff", "each.diffs", "vault.changed", "vault.diff", "judge.changed"].map((each) => `steps.${each}`))}`,
  );

  const [changed, diff, together, diffs, inVault, vaultDiff, byJudge] = await shown(box, "t");

  expect([changed, changedLines(diff)]).toEqual([["a.txt"], ["+two", "+three"]]);
  expect(changedLines(together)).toEqual(["+b", "+c"]);
  expect(diffs.map(changedLines)).toEqual([["+b"], [], ["+c"]]);
  expect([inVault, changedLines(vaultDiff), byJudge]).toEqual([[join(box.home, "note.md")], ["+new"], []]);
  const [{ brief }] = agent.callsOf("judge[1]");
  expect(brief).toContain("c.txt: Changed files (1):\n- a.txt (+1 -0)\n\n```diff\ndiff --git a/a.txt");
  expect(changedLines(brief)).toEqual(["+four"]);
});

test("a step's changes leave out what was undone", async () => {
  const box = sandbox();
  box.repository();
  scriptAgent(box, { fix: [{ sh: "echo x > first.txt" }, { sh: "echo x > second.txt" }] });
  box.template("t", `steps: [{ id: fix, prompt_template: Fix }, ${show("fix", "steps.fix.changed")}]`);
  expect(await shown(box, "t")).toEqual([["first.txt"]]);
  expect((await box.wfe(["undo", "run_t", "fix"])).status).toBe(0);
  expect((await outcomeOf(box, ["resume", "run_t"])).steps.show.result).toBe('["second.txt"]');
});

test("a verify reads the changes as they are after the agent, although its prompt has read them before", async () => {
  const box = sandbox();
  box.repository();
  scriptAgent(box, { fix: [{ sh: "echo x > new.txt" }] });
  box.template(
    "t",
    `steps: [{ id: fix, when: not run.changed, prompt_template: "{{ run.changed }}", verify: [echo, "wfe-note: {{ run.changed }}"] }]`,
  );
  expect((await outcomeOf(box, ["run", "t"])).steps.fix.result).toContain('["new.txt"]');
});

test("run.diff tells a judge which of its files the user has corrected", async () => {
  const box = sandbox();
  box.repository();
  scriptAgent(box, { fix: [{ sh: "echo run > a.txt" }] });
  // No attempt is open during a verify, so what it writes is someone else's.
  box.template(
    "t",
    `steps: [{ id: fix, prompt_template: Fix, verify: echo user >> a.txt }, ${show("fix", "run.diff", "steps.fix.diff")}]`,
  );
  const [ofRun, ofStep] = await shown(box, "t");
  expect(ofRun).toMatch(/^\[wfe: someone else, probably the user, .*: a\.txt\]/);
  expect([changedLines(ofRun), changedLines(ofStep)]).toEqual([["+run", "+user"], ["+run"]]);
});

test("run.branch is the branch that the run works on, and is empty where there is none", async () => {
  const box = sandbox();
  box.template("t", `steps: [{ id: a, run: "true" }, ${show("a", "run.branch", "steps.a.changed", "steps.a.diff")}]`);
  box.template("switch", `steps: [{ id: a, run: git switch -qc 功能 }, ${show("a", "run.branch")}]`);
  expect(await shown(box, "t")).toEqual(["", [], ""]);
  box.repository();
  expect(await shown(box, "t")).toEqual(["main", [], ""]);
  const [own] = await shown(box, "t", "--worktree");
  expect(own).toMatch(/^wfe\//);
  expect(await shown(box, "switch")).toEqual(["功能"]);
  box.git(["switch", "--detach"]);
  expect(await shown(box, "t")).toEqual(["", [], ""]);
});

test("git is asked only for what is read, and once for the conditions of 300 items", async () => {
  const box = sandbox();
  box.repository();
  const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
  const log = join(box.root, "git.log");
  const wrapper = box.write(join(box.root, "bin/git"), `#!/bin/sh\necho "$*" >> '${log}'\nexec '${real}' "$@"\n`);
  chmodSync(wrapper, 0o755);
  async function comparisons(items, when) {
    box.git(["clean", "-fq"]);
    box.write(log, "");
    box.template(
      "t",
      `steps: [{ id: a, run: echo x > x.txt }, { id: b, depends_on: a, for_each: "(1..${items})", when: '${when}', run: "false" }]`,
    );
    const run = await outcomeOf(box, ["run", "t"], { env: { PATH: `${dirname(wrapper)}:${box.env.PATH}` } });
    expect(run.exit, run.stderr).toBe(0);
    return box.read(log).match(/ diff-tree /g)?.length ?? 0;
  }
  const reading = "run.changed contains item or run.diff == item or steps.a.diff == item";

  const forOne = await comparisons(1, reading);

  expect(await comparisons(300, reading)).toBe(forOne);
  expect(await comparisons(1, "steps.a.status == item or run.branch == item")).toBeLessThan(forOne);
});

test("validate, plan and test know the variables", async () => {
  const box = sandbox();
  const template = (prompt) =>
    box.write(
      "t.yaml",
      dedent(`
        steps:
          - { id: one, prompt_template: Fix, retry: { max_attempts: 2 } }
          - { id: each, depends_on: one, for_each: steps.one.changed, prompt_template: "{{ item }}" }
          - { id: judge, depends_on: each, for_each: steps.each.diffs, when: item and run.branch == "main", prompt_template: "${prompt}" }`),
    );
  template(
    "{{ steps.one.dif }} {{ steps.one.diffs }} {{ steps.each.chnged }} {{ steps.each.diffs.text }} {{ run.brnch }}",
  );
  const { status, stdout, stderr } = await box.wfe(["validate", "t.yaml"]);
  expect(status).not.toBe(0);
  expect((stdout + stderr).match(/did you mean "\w+"|is a list/g)).toEqual([
    ...["diff", "diff", "changed"].map((name) => `did you mean "${name}"`),
    "is a list",
    'did you mean "branch"',
  ]);

  template("{{ steps.one.diff }} on {{ run.branch }}");
  expect((await box.wfe(["plan", "t.yaml"])).stdout).toContain("‹steps.one.diff› on ‹run.branch›");
  box.write(
    "t.test.yaml",
    dedent(`
      cases:
        - name: only the instance that changed something is judged
          run: { branch: main }
          steps:
            one: [{ outcome: failed, changed: [b.txt] }, { changed: [a.txt, b.txt] }]
            each[1]: { diff: +b }
          path: [one, one, "each[0]", "each[1]", "judge[1]"]`),
  );
  const tested = await box.wfe(["test", "t.yaml"]);
  expect(tested.status, tested.stdout + tested.stderr).toBe(0);
});

test.each([
  [{ ignore: [".idea/", "*.log", "!keep.log"] }, ["keep.log"], /^$/],
  [{ ignored: ["*.log"] }, [".idea/x", "a.log", "keep.log"], /warning.*did you mean "ignore"/s],
  [{ ignore: { logs: true } }, [".idea/x", "a.log", "keep.log"], /warning.*"ignore" must be a list/s],
  [{ ignore: [["nested"], "*.log"] }, [".idea/x"], /warning/],
])("with the settings %j, a command's changes are %j", async (settings, changed, warning) => {
  const box = sandbox();
  box.repository();
  box.settings(settings);
  box.template(
    "t",
    `steps: [{ id: a, run: mkdir .idea; touch .idea/x a.log keep.log .DS_Store }, ${show("a", "run.changed")}]`,
  );
  const run = await outcomeOf(box, ["run", "t"]);
  expect(run.exit, run.stderr).toBe(0);
  expect(JSON.parse(run.steps.show.result)).toEqual(changed);
  expect(/config\.yaml.*/s.exec(run.stderr)?.[0] ?? "").toMatch(warning);
});
