import { expect, test } from "vitest";
import { evaluate } from "../../src/expressions/render.ts";
import { examine } from "./examine.ts";

const SCHEMA = `{ type: object, required: [count], properties: { risk: { enum: [low, high] }, count: { type: integer },
      done: { type: boolean }, level: { enum: [1, 2] }, tags: { type: array, items: { enum: [ui, db] } }, name: { type: string } } }`;

/** A template whose last step has these lines. */
const withStep = (...lines) => `inputs:
  - { name: depth, choices: [quick, full] }
  - { name: push, choices: [yes, no] }
  - { name: task }
steps:
  - id: triage
    prompt_template: x
    output_schema: ${SCHEMA}
  - { id: scope, approval: How much?, choices: [all, first part] }
  - { id: gate, approval: Go on? }
  - { id: test, run: [npm, test] }
  - { id: lint, run: [npm, run, lint], on_failure: continue }
  - { id: each, run: [ls], for_each: [a, b], on_failure: continue }
  - id: last
    depends_on: [triage, scope, gate, test, lint, each]
${lines.map((line) => `    ${line}\n`).join("")}`;

const when = (condition, ...more) => withStep("run: [ls]", `when: ${condition}`, ...more);
const own = (line, ...more) => withStep("prompt_template: x", `output_schema: ${SCHEMA}`, line, ...more);
const command = (line, ...more) => withStep("run: [ls]", "on_failure: continue", line, ...more);
const verify = (script) => withStep("prompt_template: x", `verify: ${script}`);
const env = (entry) => withStep("run: [ls]", `env: { ${entry} }`);

test.each([
  [when('steps.triage.data.risk == ‹"High"'), 'is never "High" → did you mean "high"?'],
  [when('steps.triage.data.risk != ‹"medium"'), "use one of: low, high"],
  [when('task and (‹"deep" == depth)'), "use one of: quick, full"],
  [when('(depth | upcase) == ‹"full"'), 'did you mean "FULL"?'],
  [when('(task | downcase) contains ‹"Bug"'), 'did you mean "bug"?'],
  [when('steps.scope.result == ‹"All"'), 'did you mean "all"?'],
  [when('steps.gate.result == ‹"yes"'), 'give the approval "choices"'],
  [when('steps.test.status == ‹"success"'), "use one of: completed, skipped, failed"],
  [when('steps.test.status == ‹"failed"'), 'give "test" on_failure: continue'],
  [when("steps.test.exit_code != ‹0"), 'give "test" on_failure: continue'],
  [when("not ‹steps.lint.exit_code"), "true even when it is 0"],
  [when("‹push"), 'true even when it is "no" → compare it, as in push != "no"'],
  [when('steps.triage.data.count == ‹"none"'), "is a number"],
  [when('steps.triage.data.count > ‹"ten"'), "is a number"],
  [when("steps.triage.data.risk == ‹2"), "is never 2"],
  [when('steps.triage.data.risk >= ‹"high"'), "ordered only by the alphabet"],
  [when('steps.triage.data.done == ‹"yes"'), "use one of: true, false"],
  [when('steps.triage.data.tags contains ‹"UI"'), 'did you mean "ui"?'],
  [when("steps.triage.data.tags > ‹0"), "compare steps.triage.data.tags.size"],
  [when('steps.triage.result == ‹"APPROVED"'), "compare a field of steps.triage.data"],
  [when('(steps.triage.result | strip | downcase) == ‹"yes"'), "an agent's summary"],
  [when('depth == "quick" or ‹"full"'), "each comparison in full"],
  [when('task == ‹"{{ depth }}"'), "without quotes and braces"],
  [when("task == ‹1234567890123456789"), "put it in quotes"],
  [when('item == ‹"PDF"', "for_each: [html, pdf]"), 'did you mean "pdf"?'],
  [when('item == ‹"api"', "for_each: steps.triage.data.tags"), "use one of: ui, db"],
  [own('until: data.risk == ‹"Low"'), 'did you mean "low"?'],
  [own('until: result == ‹"DONE"'), "compare a field of data"],
  [own("finish_when: not ‹data.count"), "true even when it is 0"],
  [own('until: data.risk == ‹"none"', "for_each: [a]"), "use one of: low, high"],
  [own('finish_when: data[0].risk == ‹"none"', "for_each: [a]"), "use one of: low, high"],
  [when('steps.each.status == ‹"failed"'), "test steps.each.exit_code | reject: 0"],
  [when('steps.each.status != ‹"failed"', "always: true"), "completes even if items have failed"],
  [command("until: steps.last.exit_code == ‹0"), 'use "retry"'],
  [command("finish_when: steps.last.exit_code != ‹0"), "is always 0 here"],
  [command("finish_when: not ‹steps.last.exit_code"), "is always 0 here"],
  [command('finish_when: steps.last.status == ‹"failed"'), 'steps.last.status in a later step\'s "when"'],
  [own(`until: 'data.tags | has: ‹"UI"'`), 'data.tags[…] is never "UI" → did you mean "ui"?'],
  [when(`'task and (steps.triage.data.tags | reject: ‹"api")'`), "use one of: ui, db"],
  [own("until: data.done or round > ‹10"), "set max_rounds: 11, or write round >= 10"],
  [own("until: ‹4 <= round", "max_rounds: 3"), "pauses after round 3"],
  [verify("npm test ‹| tail -20"), '"tail" hides a failure of "npm test" → drop the pipe'],
  [verify("cd web && CI=1 pytest 2>&1 ‹| tee log; echo done"), '"tee" hides a failure of "CI=1 pytest 2>&1"'],
  [verify("make check ‹| grep -v warning"), '"grep" hides'],
  [verify("cargo test ‹| head || exit 1"), '"head" hides'],
  [verify("git diff --exit-code ‹| cat"), '"cat" hides'],
  [verify('[bash, -c, "npm test ‹| tail"]'), "pipefail"],
  [withStep("run: |", "  echo start", "  npm test |", "    ‹tail -5"), '"tail" hides'],
  [verify('[bash, -eo, pipefail, -c, "npm test {{ ‹task }} | tail"]'), "could run as a command"],
  [env('PATH: "./bin:‹$PATH"'), 'export PATH="./bin:$PATH"'],
  [env('NODE_OPTIONS: "--trace ‹$NODE_OPTIONS"'), "is not expanded"],
  [env("GH_TOKEN: ‹$MY_TOKEN"), "$MY_TOKEN is not expanded"],
  [env("CACHE: ‹~/cache"), 'export CACHE="$HOME/cache"'],
  [withStep("run: [echo, '{{ task | ‹split }}']"), "each character"],
  [withStep("run: [echo, '{{ task | ‹append }}']"), 'for example: append: "text"'],
])("doubt %#: one located warning with its cure", async (text, expected) => {
  const { faults, place, workflow } = await examine(text);
  expect(faults).toEqual([expect.stringMatching(`^${place} warning: `)]);
  expect(faults[0]).toContain(expected);
  expect(workflow).toBeDefined();
});

test.each([
  when('steps.triage.data.risk == "high" and depth != "quick" and depth != ""'),
  when('steps.triage.data.level == "2" or steps.triage.data.level > 1 or steps.triage.data.count == "3"'),
  when('steps.triage.data.done == "True" or steps.triage.data.done or steps.triage.data.risk == nil'),
  when("steps.triage.data.tags.size > 0 and steps.triage.data.tags != empty and steps.triage.data.name == 7"),
  when('steps.triage.result and steps.triage.result != "" and steps.triage.result contains "TODO"'),
  when('steps.scope.result contains "part" and steps.test.result == "ok" and today > "2024-01-01"'),
  when('steps.lint.status == "failed" or steps.lint.exit_code == 1 or steps.test.status == "skipped"'),
  when('steps.test.status == "failed"', "always: true"),
  when(`'(steps.triage.result | split: " " | first) == "YES" and depth'`),
  own("until: data.done or round >= 10"),
  own("until: round > 20", "max_rounds: 21"),
  own(`until: 'data.tags | has: "ui"'`),
  when("'steps.each.exit_code | reject: 0'"),
  command("finish_when: steps.last.exit_code == 0"),
  command("finish_when: steps.last.exit_code contains 1", "for_each: [a]"),
  verify("npm test | grep -q passed"),
  verify("jq -r .summary | sed 's/a|b/c/' | grep ."),
  verify("set -o pipefail; npm test | tail"),
  verify('[bash, -eo, pipefail, -c, "npm test | tail"]'),
  verify("git log --oneline | head -5; sort a | uniq -c"),
  verify("npm test | tail || true"),
  verify("test $(npm ls | wc -l) -gt 1 || echo 'x | tail'"),
  verify("'if make | tee log; then echo; fi # or make | cat'"),
  withStep("run: |", "  cat <<END", "  a | tail", "  END"),
  withStep("run: [echo, 'a | tail']"),
  env("PRICE: $5, SCRIPT: 'echo $HOME', HASH: $2b$10$ABC"),
])("sound template %#: no warning", async (text) => {
  expect((await examine(text)).faults).toEqual([]);
});

test("a bare exit_code after the work is pointed to retry, and not to the inputs", async () => {
  const { faults, place } = await examine(command("until: ‹exit_code == 0"));
  expect(faults).toEqual([expect.stringMatching(`^${place} .*only after the step has succeeded.*"retry"`)]);
});

test("a for_each over split with no separator is an error, since each character would get an agent", async () => {
  const { faults, place } = await examine(withStep("prompt_template: x", "for_each: task | ‹split"));
  expect(faults).toEqual([expect.stringMatching(`^${place} error: .*write split: `)]);
});

test.each([
  ['item.objects | join: ", "', '{"a":1}, {"a":[2]}'],
  ['item.objects[0] | append: "!"', '{"a":1}!'],
  ['"see " | append: item.objects', 'see [{"a":1},{"a":[2]}]'],
  ['item.texts | join: "+"', "a.md+b.md"],
  ['item.texts | has: "b.md"', true],
  ['item.texts | has: "size"', false],
  ['item.texts | find_index: "b.md"', 1],
  ['item.texts | reject: "a.md"', ["b.md"]],
  ['item.objects | has: "a", 1', true],
  ['item.objects | where: "a" | size', 2],
])("%s gives %j", async (source, expected) => {
  const item = { objects: [{ a: 1 }, { a: [2] }], texts: ["a.md", "b.md"] };
  expect(await evaluate({ source }, { inputs: {}, item })).toEqual(expected);
});
