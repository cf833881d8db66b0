import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { outcomeOf, scriptAgent } from "../support/agent.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { CART, editCartAsUser, FIX_CART, realProject, withFix } from "./real-project.ts";

const LINES = Array.from({ length: 20 }, (_, n) => `line ${n + 1}\n`).join("");
const FILES = { a: LINES, b: LINES, "src/c": LINES };
const edited = (changes) => LINES.replace(/line (\d+)/g, (line, n) => changes[n] ?? line);
/** A shell command that replaces a line. */
const put = (file, n, text) => `sed 's/^line ${n}$/${text}/' ${file} > new.tmp; mv new.tmp ${file}`;

const fixAndCommit = (verify = "[wfe, commit]") => `
  name: t
  steps:
    - { id: fix, prompt_template: Fix it }
    - id: commit
      depends_on: fix
      prompt_template: Word the message
      verify: ${verify}
      retry: { max_attempts: 2 }
      on_failure: { goto: fix, max_loops: 1, then: pause }
`;

function project(script, template = fixAndCommit()) {
  const box = sandbox();
  box.template("t", template);
  return {
    ...box,
    agent: scriptAgent(box, { commit: [{ summary: "Fix it" }], ...script }),
    run: (...args) => outcomeOf(box, ["run", "t", ...args]),
    resume: () => outcomeOf(box, ["resume", "run_t"]),
    hook: (name, text) => chmodSync(box.write(`.git/hooks/${name}`, `#!/bin/sh\n${text}\n`), 0o755),
    status: () => box.git(["status", "--short"]),
    subjects: (...range) => box.git(["log", "--format=%s", ...range]).split("\n"),
    filesOf: (commit) => box.git(["show", "--format=", "--name-only", "--no-renames", commit]).split("\n"),
    show: (name) => `${box.git(["show", name])}\n`,
    scratchClones: () => readdirSync(join(box.userHome, ".local/share/wfe/commits")),
  };
}

test("with husky, lint-staged and prettier, the fix is committed alone, beside the user's edits in the same file", async () => {
  const box = project({ fix: [{ sh: FIX_CART }] });
  realProject(box);
  const { staged, working } = editCartAsUser(box);
  expect(await box.run()).toMatchObject({ exit: 0, uncommitted: [] });
  expect(box.subjects()).toEqual(["Fix it", "Start"]);
  expect([box.show("HEAD:cart.js"), box.show(":cart.js"), box.read("cart.js")]).toEqual(
    [CART, staged, working].map(withFix),
  );
  expect([box.status(), box.git(["stash", "list"]), box.scratchClones()]).toEqual(["MM cart.js", "", []]);
});
