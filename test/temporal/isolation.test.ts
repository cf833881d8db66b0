import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { endsOf, team, temporal, test } from "../support/temporal.ts";

// Three steps that run at once are on both workers.
const crew = team();
beforeAll(() => temporal && Promise.all([crew.hire({ jobs: 2 }), crew.hire({ jobs: 1 })]));

const START = { ".gitignore": "installed\n", "log.txt": "start\n", "list.txt": "1\n2\n3\n4\n5\n6\n" };

/** A shell command that ends once all of `names` have run it. */
const meet = (names) =>
  names
    .map((name) => `until test -e "$MEET/${name}"; do sleep 0.1; done`)
    .reduce((a, b) => `${a}; ${b}`, 'touch "$MEET/$ME"');

/** `after` are the commands that follow the start, each with its exit status. `$MEET` is a folder outside the project. */
const SCENARIOS = [
  {
    name: "only completed work is merged, and a conflict is done again without using a try",
    template: (env) => `
      setup: echo once >> installed
      steps:
        - id: each
          for_each: '"a,b,c" | split: ","'
          isolate: true
          env: { ${env}, ME: "{{ item }}" }
          run: 'cp installed $ME.txt; echo $ME >> log.txt; ${meet(["a", "b", "c"])}'
        - { id: fix, depends_on: each, isolate: true, prompt_template: Fix, verify: test -e good.txt, retry: { max_attempts: 2 } }
        - { id: sort, depends_on: each, run: sort -o log.txt log.txt }
        - { id: broken, depends_on: each, isolate: true, run: "echo junk > junk.txt; exit 1", on_failure: skip }`,
    script: {
      fix: [
        { sh: "echo bad > bad.txt" },
        { sh: "echo good > asked.txt", outcome: "question" },
        { sh: "mv asked.txt good.txt" },
      ],
    },
    after: [[["answer", "fix", "yes"]], [["resume"], 0]],
    files: {
      "a.txt": "once",
      "b.txt": "once",
      "c.txt": "once",
      "good.txt": "good",
      "log.txt": "a\nb\nc\nstart",
    },
    attempts: 3 + 2 + 3 + 1 + 1,
    diffs: { broken: ["+junk"], fix: ["+good"] },
  },
  {
    name: "the steps of an isolated workflow share a tree, which nobody else sees until all have completed",
    template: (env) => `
      steps:
        - { id: part, workflow: inner, isolate: true, env: { ${env} } }
        - { id: peek, env: { ${env} }, run: 'until test -e "$MEET/left"; do sleep 0.1; done; touch "$MEET/go"' }
        - { id: look, depends_on: peek, env: { ${env}, ME: look }, run: 'cp list.txt seen.txt; ${meet(["last"])}' }
        - { id: lost, depends_on: part, workflow: failing, isolate: true, on_failure: skip }`,
    files: { "list.txt": "one\n2\n3\n4\n5\nsix", "seen.txt": START["list.txt"].trim(), "changed.txt": "list.txt" },
    commits: ["Spell two numbers"],
    diffs: { "part/left": ["-1", "+one"], lost: ["+junk"] },
  },
  {
    name: "held work is merged by the step that picks it, or by the user, during the run or after it",
    template: () => `
      steps:
        - { id: try, for_each: '"a,b,c" | split: ","', isolate: hold, env: { ME: "{{ item }}" }, run: echo $ME > pick.txt }
        - { id: one, isolate: hold, run: echo 1 > one.txt }
        - { id: two, isolate: hold, run: echo 2 > two.txt }
        - { id: judge, depends_on: try, run: [sh, -c, 'test ! -e pick.txt && echo "$0" | grep -c "^+[abc]$" > count.txt', "{{ steps.try.diffs | join: '\\n' }}"] }
        - { id: pick, depends_on: judge, writes: [copy.txt], run: 'wfe merge "$WFE_RUN" "try[1]" && cp pick.txt copy.txt' }
        - { id: ok, depends_on: [pick, one, two], approval: Done? }`,
    after: [
      [["merge", "try[0]"], 1],
      [["merge", "one"], 0],
      [["approve", "ok"]],
      [["resume"], 0],
      [["merge", "try[2]"], 1],
      [["merge", "two"], 0],
    ],
    files: { "pick.txt": "b", "copy.txt": "b", "count.txt": "3", "one.txt": "1", "two.txt": "2" },
    diffs: { "try[0]": ["+a"], "try[1]": ["+b"], pick: ["+b"] },
  },
];

const INNER = `
  steps:
    - { id: left, env: { ME: left }, run: 'sed -i.bak s/1/one/ list.txt; rm list.txt.bak; ${meet(["go"])}' }
    - { id: right, depends_on: left, run: "sed -i.bak s/6/six/ list.txt; rm list.txt.bak; git commit -qam 'Spell two numbers'" }
    - { id: each, depends_on: right, for_each: run.changed, env: { ME: last, FILE: "{{ item }}" }, run: 'echo $FILE >> changed.txt; ${meet(["look"])}' }`;

async function play({ template, script, after = [], diffs }, isOnTemporal) {
  const box = crew.client(START);
  box.settings(crew.settings);
  box.template("inner", INNER);
  box.template(
    "failing",
    "steps: [{ id: write, run: echo junk > junk.txt }, { id: fail, depends_on: write, run: exit 1 }]",
  );
  box.template("scenario", template(`MEET: ${JSON.stringify(box.root)}`));
  crew.script(script);
  const { run_path: run, stderr } = await outcomeOf(box, ["run", "scenario", ...(isOnTemporal ? ["--temporal"] : [])]);
  expect(run, stderr).toBeDefined();
  for (const [[command, ...args], exit] of after) {
    const done = await box.wfe([command, run, ...args]);
    if (exit !== undefined) expect(done.status, `${stderr}${command} ${args}: ${done.stderr}`).toBe(exit);
  }
  const { status, changed } = await box.json(["show", run, "--json"]);
  expect(status, stderr).toBe("completed");
  const [repository, head] = isOnTemporal ? [box.remote, box.branches()[0]] : [box.project, "HEAD"];
  const names = box.git(
    isOnTemporal ? ["ls-tree", "-r", "--name-only", head] : ["ls-files", "-co", "--exclude-standard"],
    repository,
  );
  const read = (name) =>
    isOnTemporal ? box.onBranch(name, head) : readFileSync(join(box.project, name), "utf8").trim();
  const linesOf = async (step) => (await box.wfe(["diff", run, step])).stdout.match(/^[+-](?![+-]).*/gm);
  return {
    files: Object.fromEntries(names.split("\n").map((name) => [name, read(name)])),
    commits: box
      .git(["log", "--format=%s", head], repository)
      .split("\n")
      .filter((each) => !/^(Start|Uncommitted work)/.test(each)),
    diffs: Object.fromEntries(await Promise.all(Object.keys(diffs).map(async (step) => [step, await linesOf(step)]))),
    changed,
    attempts: Object.entries(endsOf(run)).flatMap(([step, ends]) => (step === "each" ? [] : ends)).length,
  };
}

test.for(SCENARIOS)("the same files locally and on Temporal: $name", async (scenario) => {
  const { files, diffs, commits = [], attempts = expect.any(Number) } = scenario;
  const unchanged = Object.fromEntries(Object.entries(START).map(([name, text]) => [name, text.trim()]));
  const expected = { files: { ...unchanged, ...files }, changed: Object.keys(files).sort(), diffs, commits, attempts };
  const onTemporal = await play(scenario, true);
  expect(onTemporal).toEqual(expected);
  expect(await play(scenario, false)).toEqual(onTemporal);
});
