// One run with every key that steers a run, which each driver must bring to the same end.
import { expect } from "vitest";
import { statuses } from "./agent.ts";

export const STORY_FILES = { "README.md": "hello\n" };

/** Writes the templates, and gives the agent's script. `log` is a file outside the repository. */
export function controlStory(box, log) {
  box.template(
    "polish",
    `
    outputs: { last: "{{ steps.edit.result }}" }
    steps:
      - { id: open, run: echo open >> ${log} }
      - { id: edit, depends_on: open, prompt_template: Polish }
      - { id: close, depends_on: [open, edit], always: true, run: echo close >> ${log} }`,
  );
  box.template(
    "story",
    `
    outputs:
      files: "{{ run.changed }}"
      built: "{{ steps.build.changed }}"
      lint: "{{ steps.lint.exit_code }}"
      polished: "{{ steps.polish.data.last }}"
    steps:
      - { id: up, run: echo up >> ${log} }
      - { id: lint, depends_on: up, run: "echo untidy; exit 3", on_failure: continue }
      - id: build
        depends_on: lint
        prompt_template: Do task {{ round }}
        until: data.done
        verify: test -f a.txt
        writes: ["*.txt"]
      - { id: review, depends_on: build, prompt_template: Review, on_failure: { goto: build } }
      - { id: polish, depends_on: review, workflow: polish, until: 'run.changed contains "z.md"' }
      - { id: decide, depends_on: polish, prompt_template: Decide, finish_when: not data.needed }
      - { id: ship, depends_on: decide, run: echo ship >> ${log} }
      - { id: down, depends_on: [up, ship], always: true, prompt_template: Stop it }`,
  );
  return {
    build: [
      { sh: "echo a > a.txt", summary: "First task built", data: { done: false } },
      { sh: "echo b > b.txt", data: { done: true } },
      { summary: "Finding mended", data: { done: false } },
      { data: { done: true } },
    ],
    review: [{ outcome: "rejected", summary: "b is wrong" }, {}],
    "polish/edit": [{ summary: "Still rough" }, { sh: "echo z > z.md", summary: "Smooth" }],
    decide: [{ data: { needed: false } }],
    down: [{ sh: `echo down >> ${log}` }],
  };
}

export function expectStoryEnd(status, logged, callsOf) {
  expect(status, status.stderr).toMatchObject({ status: "completed" });
  expect(status.outputs).toEqual({
    files: ["a.txt", "b.txt", "z.md"],
    built: ["a.txt", "b.txt"],
    lint: 3,
    polished: "Smooth",
  });
  expect(statuses(status)).toMatchObject({ lint: "failed", build: "completed", ship: "skipped", down: "completed" });
  expect(logged).toBe("up\nopen\nclose\nopen\nclose\ndown\n");

  const [first, second, rework, last] = callsOf("build").map(({ brief }) => brief);
  expect(first).toMatch(
    /Do task 1.*- lint failed.*### lint\n\n\(This step failed\.\) What it changed may still be there\.\n\nuntidy.*round 1 of at most 10.*`data\.done`/s,
  );
  expect(second).toMatch(/round 2 of.*### The result of round 1\n\nFirst task built\n\ndata: {"done":false}/s);
  expect(rework).toMatch(/round 1 of.*This is a repeat.*b is wrong/s);
  expect(last).toMatch(/round 2 of.*Finding mended.*Deal with every finding\n\nb is wrong/s);
  for (const brief of [first, second]) expect(brief).not.toContain("repeat");
  expect(callsOf("polish/edit")[1].brief).toMatch(/part of "polish".*round 2 of.*Still rough/s);
  expect(callsOf("decide")[0].brief).toMatch(/- lint failed.*`not data\.needed`.*ends early/s);
}
