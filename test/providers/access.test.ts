import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { simpleCommands } from "../../src/providers/classify-shell-commands.ts";
import { permits } from "../../src/providers/tool-call-permissions.ts";
import { sandbox } from "../support/sandbox.ts";

const grant = { access: "read", allow: [], cwd: "/work/p", dirs: ["/notes"], runFolder: "/runs/r" };
const mayRun = (command, allow = []) => permits({ ...grant, allow }, { kind: "run", tool: "Bash", command });

test.each([
  "git diff HEAD~1..HEAD -- 文档/说明.md",
  "git --no-pager log --format='%h %s' -5 | head -3",
  "cd src && git status --short 2>&1; git branch --show-current",
  String.raw`grep -rn "a\|b$" src/*.ts 2>/dev/null | sort -u | wc -l`,
  "find . -name '*.ts'",
  "sed -n '10,20p' /notes/a.md",
  "git -C /work/p show HEAD:README.md",
  "cat /runs/r/result.txt",
])("a read step may run: %s", (command) => {
  expect(mayRun(command)).toBe(true);
});

test.each([
  "",
  "echo x > file",
  "git diff >/dev/null.txt",
  "git status && git commit -m x",
  "git status\ntouch x",
  "git log & touch x",
  'echo "$(touch x)"',
  "echo `touch x`",
  "git diff --output=x",
  "git diff '--out'put=x",
  "git diff *",
  "git -c core.pager=x log",
  "git branch new",
  "git stash",
  "PAGER=x git log",
  "find . -delete",
  "sort -o x y",
  "uniq a b",
  "sed -n 1p -i x",
  "cat ../other/file",
  "cat ~/file",
  "cd; ls",
  "npm test",
])("a read step may not run: %s", (command) => {
  expect(mayRun(command)).toBe(false);
});

test("a pattern covers one command, and not what is chained to it", () => {
  const commands = ["npm test", "npm test -- -t 'a b' | tail", "npm testing", "npm test; rm x", "npm test $(rm x)"];
  for (const pattern of ["npm test *", "Bash(npm test:*)"])
    expect(commands.map((command) => mayRun(command, [pattern]))).toEqual([true, true, false, false, false]);
});

test("a user's test command is allowed as it was typed, whatever shell it uses", () => {
  expect(mayRun("make && ./check $HOME > log", ["make && ./check $HOME > log *"])).toBe(true);
  expect(mayRun("make", ["make && ./check"])).toBe(true);
});

test("a step that may read anywhere may do so with commands too, and still not write", () => {
  expect(["git -C ~/vault log", "touch ~/file"].map((command) => mayRun(command, ["Read"]))).toEqual([true, false]);
});

test("an edit stays within the step's folders, links included", () => {
  const box = sandbox();
  symlinkSync(box.home, join(box.project, "link"));
  const mayEdit = (path) =>
    permits({ ...grant, access: "edit", cwd: box.project }, { kind: "edit", tool: "Edit", paths: [path] });
  const paths = ["new/file", "/notes/a", "link/file", `${box.project}-other/file`, "/runs/r/journal"];
  expect(paths.map(mayEdit)).toEqual([true, true, false, false, false]);
});

test("a line that is accepted has the words that the shell gives it", () => {
  const text = fc.string({
    unit: fc.constantFrom(..."ab中 '\"\\$#=-\t", "''", '""', "'a b'", '"a$"', '"\\a"'),
    maxLength: 7,
  });
  const lines = fc
    .sample(text, { seed: 6, numRuns: 4000 })
    .map((rest) => `show ${rest}`)
    .filter((line) => simpleCommands(line));
  expect(lines.length).toBeGreaterThan(500);
  const script = `show() { printf '<%s>' show "$@"; echo; }\n${lines.join("\n")}`;
  const ours = lines.map((line) =>
    simpleCommands(line)[0]
      .words.map((word) => `<${word}>`)
      .join(""),
  );
  expect(execFileSync("bash", { input: script, encoding: "utf8" }).trimEnd().split("\n")).toEqual(ours);
});
