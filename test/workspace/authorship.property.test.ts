// Random stories in a real repository: steps and the user edit the same few files, and the user stages, commits and
// pushes on the way. Every line is unique, so the test knows its author without asking the engine. It runs on git 2.34.
import { readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { logToolUse } from "../../src/changes/tool-log.ts";
import { oldGitFolder } from "../support/old-git.mjs";
import { sandbox } from "../support/sandbox.ts";
import { searchPath } from "../support/search-path.mjs";

const SCALE = Number(process.env.WFE_PROPERTY_SCALE ?? 1);
const TRACKED = ["a.txt", "说明 b.md", "c.txt"];
const FILES = [...TRACKED, "new.txt"];
const STEPS = ["one", "two"];

const edit = fc.record({
  kind: fc.constant("edit"),
  file: fc.constantFrom(...FILES),
  line: fc.nat(30),
  replaces: fc.boolean(),
});
const gitAction = fc.record({
  kind: fc.constantFrom("stage", "stage", "commit all", "commit one", "push"),
  file: fc.constantFrom(...FILES),
});
const userActions = (maxLength) => fc.array(fc.oneof({ arbitrary: edit, weight: 2 }, gitAction), { maxLength });
const turn = fc.record({
  edits: fc.array(edit, { minLength: 1, maxLength: 2 }),
  during: userActions(2),
  after: userActions(2),
});
const stories = fc.record({
  before: userActions(4),
  turns: fc.tuple(turn, turn),
  whole: fc.constantFrom(false, false, false, true),
  afterEnd: userActions(1),
  undoFrom: fc.constantFrom([], [], ["two"]),
});

function repository(gitFolder) {
  const box = sandbox({ PATH: searchPath(gitFolder) });
  const lines = (file) => Array.from({ length: 30 }, (_, line) => `base ${file} ${line}\n`).join("");
  box.repository(Object.fromEntries(TRACKED.map((file) => [file, lines(file)])));
  box.git(["init", "--bare", "../remote"]);
  box.git(["remote", "add", "origin", "../remote"]);
  /** Each line that was written: `{ text, file, by, isCorrection }`. */
  const written = [];
  const write = (by, { file, line, replaces }) => {
    const text = `line ${written.length} by ${by}.`;
    const old = box.exists(file) ? box.read(file).split("\n").slice(0, -1) : [];
    old.splice(line, replaces && old[line]?.startsWith("base") ? 1 : 0, text);
    box.write(file, `${old.join("\n")}\n`);
    written.push({ text, file, by, isCorrection: written.some((each) => each.by !== "user" && each.file === file) });
  };
  const act = (action) => {
    const { kind, file } = action;
    if (kind === "edit") return write("user", action);
    if (kind === "push") return box.git(["push", "--quiet", "origin", "main"]);
    if (!box.exists(file)) return undefined;
    box.git(["add", kind === "commit all" ? "." : file]);
    if (kind !== "stage")
      box.git(["commit", "--allow-empty", "-m", "Backup", ...(kind === "commit one" ? [file] : [])]);
  };
  const state = () => ({
    head: box.git(["rev-parse", "HEAD"]),
    index: box.git(["ls-files", "--stage"]),
    files: Object.fromEntries(
      readdirSync(box.project).flatMap((file) => (file === ".git" ? [] : [[file, box.read(file)]])),
    ),
  });
  const textOf = (revision) => box.git(["grep", "-h", "-e", "", revision === "index" ? "--cached" : revision]);
  return { ...box, written, edit: write, act, state, textOf };
}

async function play({ before, turns, whole, afterEnd, undoFrom }, gitFolder, seen) {
  const box = repository(gitFolder);
  const usersLines = () => box.written.filter(({ by }) => by === "user");
  const expectNoLineLost = (staged) => {
    const [{ files }, index] = [box.state(), box.textOf("index")];
    for (const { text, file } of usersLines()) {
      expect(files[file]).toContain(text);
      if (staged.includes(text)) expect(index).toContain(text);
    }
  };
  const steps = [
    { id: "one", prompt_template: "Edit" },
    { id: "two", depends_on: "one", prompt_template: "Edit" },
    {
      id: "commit",
      depends_on: "two",
      prompt_template: "Word it",
      verify: ["wfe", "commit", ...(whole ? ["--whole"] : [])],
    },
  ];
  box.template("t", JSON.stringify({ steps }));
  before.forEach(box.act);
  const { run_path: run } = await box.json(["create", "t"]);
  for (const [at, { edits, during, after }] of turns.entries()) {
    await box.json(["update", run, STEPS[at], "running"]);
    // The agent has an edit tool and nothing else, as Claude Code's hooks would record it.
    for (const each of edits) {
      logToolUse(run, at + 1, { edited: `${box.project}/${each.file}` });
      box.edit(STEPS[at], each);
    }
    // Nothing can tell the user from the agent in a file that both edit at the same moment.
    during.filter(({ kind, file }) => kind !== "edit" || !edits.some((each) => each.file === file)).forEach(box.act);
    await box.json(["update", run, STEPS[at], "completed", "done"]);
    after.forEach(box.act);
  }

  const [headBefore, committedBefore, staged] = [box.state().head, box.textOf("HEAD"), box.textOf("index")];
  await box.json(["update", run, "commit", "running"]);
  await box.json(["update", run, "commit", "completed", "The run's work"], { env: { WFE_WAIT_SECONDS: "300" } });
  const shown = await box.json(["show", run, "--json"]);
  expect(shown.status, JSON.stringify(shown.steps.commit)).toBe("completed");
  expectNoLineLost(staged);
  const committed = box.textOf("HEAD");
  const runsFiles = box.written.filter(({ by }) => by !== "user").map(({ file }) => file);
  for (const { text, file, by, isCorrection } of box.written) {
    if (committedBefore.includes(text)) expect(committed).toContain(text);
    else if (by !== "user") expect(committed.includes(text) || shown.uncommitted.includes(file), text).toBe(true);
    else if (!isCorrection && !(whole && runsFiles.includes(file))) expect(committed).not.toContain(text);
  }
  expect(shown.changed).toEqual([...new Set(runsFiles)].sort());
  expect(shown.commits).toEqual(
    box
      .git(["rev-list", `${headBefore}..HEAD`])
      .split("\n")
      .filter(Boolean),
  );
  const isShared = usersLines().some(({ text, file }) => !committed.includes(text) && runsFiles.includes(file));
  if (shown.commits.length > 0 && isShared) seen.commitsBesideTheUser += 1;

  afterEnd.forEach(box.act);
  const [done, stagedAtEnd] = [box.state(), box.textOf("index")];
  const kept = box.git([
    "rev-list",
    "--remotes",
    headBefore,
    ...(shown.commits.includes(done.head) ? [] : [done.head]),
  ]);
  const undo = await box.wfe(["undo", run, ...undoFrom]);
  if (undo.status !== 0) {
    expect(box.state(), undo.stderr).toEqual(done);
    return;
  }
  seen.undos += 1;
  // A line of the user's that the run's commit took along may be unstaged with that commit.
  expectNoLineLost(
    usersLines().flatMap(({ text }) => (stagedAtEnd.includes(text) && !committed.includes(text) ? text : [])),
  );
  expect(box.git(["rev-list", "HEAD"]).split("\n")).toEqual(expect.arrayContaining(kept.split("\n")));
  const files = Object.values(box.state().files).join("");
  for (const { text, by } of box.written.filter((each) => each.by !== "user"))
    expect(files.includes(text), text).toBe(undoFrom.length > 0 && by === "one");
  const redo = await box.wfe(["undo", run, "--redo"]);
  expect(redo.status, redo.stderr).toBe(0);
  expect(box.state()).toEqual(done);
}

test("no line of the user's is lost or wrongly committed, and undoing an undo changes nothing", {
  timeout: 420_000 * SCALE,
}, async () => {
  const seen = { commitsBesideTheUser: 0, undos: 0 };
  const gitFolder = oldGitFolder();
  const seed = Number(process.env.WFE_PROPERTY_SEED ?? 20261227);
  await fc.assert(
    fc.asyncProperty(stories, (story) => play(story, gitFolder, seen)),
    // Shrinking would repeat whole runs hundreds of times.
    { seed, numRuns: 12 * SCALE, unbiased: true, endOnFailure: true },
  );
  expect(seen.commitsBesideTheUser).toBeGreaterThanOrEqual(2);
  expect(seen.undos).toBeGreaterThanOrEqual(4);
});
