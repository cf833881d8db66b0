import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isAlive, ROOT, until } from "../support/sandbox.ts";
import { desk } from "./desk.ts";

const example = (name) => join(ROOT, "examples", `${name}.yaml`);
const statuses = (run, ...ids) => ids.map((id) => run.steps[id].status);

describe("the migration", () => {
  const files = { "a.js": "oldCall(1);\n", "src/第 二.js": "oldCall(2);\n", "c.js": "other();\n" };

  test("gives each file to an agent, sends a half-done one back, and commits", async () => {
    const box = desk({ files });
    const script = {
      "migrate[0]": { write: { "a.js": "newCall(1);\n" } },
      "migrate[1]": [{}, { write: { "src/第 二.js": "newCall(2);\n" } }],
    };
    const inputs = { old: "oldCall", new: "newCall", test: "grep -q newCall a.js" };
    const run = await box.run(example("migrate"), inputs, script);
    expect(run.exit, run.said).toBe(0);
    expect(box.briefs("migrate[0]")).toHaveLength(1);
    expect(box.briefs("migrate[1]")[1]).toContain("1:oldCall(2);");
    expect(statuses(run, "test")).toEqual(["completed"]);
    expect(box.committed()).toEqual(["a.js", "src/第 二.js"]);
    box.expectOwnWorkUntouched();
  });

  test("completes when no file needs it", async () => {
    const box = desk({ files });
    const run = await box.run(example("migrate"), { old: "absent", new: "newCall" });
    expect(run.exit, run.said).toBe(0);
    expect(box.briefs("migrate[0]")).toEqual([]);
    expect(statuses(run, "migrate", "test")).toEqual(["completed", "skipped"]);
  });
});

test("of three tries, only the one that the judge picks reaches the tree, and a failed one cannot be picked", async () => {
  const box = desk({ files: { "app.txt": "broken\n" } });
  const script = {
    "try[0]": { write: { "app.txt": "fixed briefly\n", "zero.txt": "0\n" } },
    "try[1]": { write: { "app.txt": "still broken\n" } },
    "try[2]": { write: { "app.txt": "fixed well\n" } },
    judge: [{ data: { pick: 1 } }, { data: { pick: 2 } }],
  };
  const run = await box.run(example("best-of-three"), { task: "Mend it", test: "grep -q fixed app.txt" }, script);
  expect(run.exit, run.said).toBe(0);
  expect(box.briefs("judge")[0]).toMatch(/\+fixed briefly.*Try 1\. Its report: none.*\+fixed well/s);
  expect(box.read("app.txt")).toBe("fixed well\n");
  expect(box.uncommitted()).toEqual(["app.txt"]);
  box.expectOwnWorkUntouched();
});

test.each([
  ["bug", ["completed", "skipped"], "Fix the app", ["app.txt"]],
  ["question", ["skipped", "completed"], "See the manual", []],
  ["unclear", ["skipped", "skipped"], '"unclear": It stops', []],
])("triage takes the branch for %s, and then replies", async (kind, branches, replyKnows, committed) => {
  const box = desk({ files: { "app.txt": "broken\n" } });
  const script = {
    classify: { data: { kind, task: "It stops" } },
    "repair/fix": { write: { "app.txt": "fixed\n" } },
    "repair/commit": { summary: "Fix the app" },
    answer: { summary: "See the manual" },
  };
  const run = await box.run(example("triage"), { report: "It does not work" }, script);
  expect(run.exit, run.said).toBe(0);
  expect(statuses(run, "repair", "answer")).toEqual(branches);
  expect(box.briefs("reply")[0]).toContain(replyKnows);
  expect(box.committed()).toEqual(committed);
});

describe("the release", () => {
  const inputs = { tag: "v1.2.0", test: "true" };

  test("is tagged only after an approval, and a refusal goes back to the writer", async () => {
    const box = desk();
    box.git(["commit", "-am", "Finish"]);
    const notes = ["Faster", "Faster, with --quick"].map((text) => ({
      write: { "CHANGELOG.md": `v1.2.0: ${text}\n` },
    }));
    const { exit, said, run_path } = await box.run(example("release"), inputs, { notes });
    expect(exit, said).toBe(3);

    await box.wfe(["reject", run_path, "approval", "Mention the new flag"]);
    expect((await box.drive(["resume", run_path])).exit).toBe(3);
    expect(box.briefs("notes")[1]).toContain("Mention the new flag");
    expect(box.git(["tag"])).toBe("");

    await box.wfe(["approve", run_path, "approval"]);
    const run = await box.drive(["resume", run_path]);
    expect(run.exit, run.said).toBe(0);
    expect(box.git(["show", "v1.2.0:CHANGELOG.md"])).toBe("v1.2.0: Faster, with --quick");
  });

  test("stops before any agent is called if there is uncommitted work", async () => {
    const box = desk();
    const run = await box.run(example("release"), inputs);
    expect(run.exit, run.said).toBe(1);
    expect(run.steps.check.result).toContain("Commit or stash your changes first");
    expect(box.briefs("notes")).toEqual([]);
  });
});

test("the loop does a plan's tasks in rounds, each with its own tries, and gives its outputs", async () => {
  const box = desk();
  const script = {
    plan: { data: { tasks: ["Parse", "Use"] } },
    build: [
      { write: { "parse.txt": "broken\n" }, data: { left: ["Use"] } },
      { write: { "parse.txt": "good\n" }, summary: "Parsed. Open: Use", data: { left: ["Use"] } },
      { write: { "use.txt": "broken\n" }, data: { left: [] } },
      { write: { "use.txt": "good\n" }, data: { left: [] } },
    ],
  };
  const run = await box.run(example("task-by-task"), { goal: "Settings", test: "! grep broken *.txt" }, script);
  expect(run.exit, run.said).toBe(0);
  expect(box.briefs("build").map((brief) => /This is round (\d)/.exec(brief)[1])).toEqual(["1", "1", "2", "2"]);
  expect(box.briefs("build")[2]).toContain("Parsed. Open: Use");
  expect(run.outputs).toEqual({ planned: ["Parse", "Use"], changed: ["parse.txt", "use.txt"] });
});

describe("the live test", () => {
  const files = {
    "page.txt": "broken",
    "server.js": `
      const fs = require("node:fs");
      fs.writeFileSync("../server.pid", String(process.pid));
      require("node:http")
        .createServer((_, response) => response.end(fs.readFileSync("page.txt")))
        .listen(process.env.PORT, "127.0.0.1");`,
    "e2e.mjs": `
      const page = await (await fetch(process.env.URL)).text();
      console.log("The page says " + page);
      process.exitCode = page === "mended" ? 0 : 1;`,
  };
  const inputs = { serve: "node server.js", test: "node e2e.mjs" };
  const serverEnds = (box) => until(() => !isAlive(Number(box.read("../server.pid"))), "the server ends");

  test.each([
    ["the agent mends the page", { write: { "page.txt": "mended" } }, 0, "completed"],
    ["the agent's work fails its check", {}, 1, "failed"],
  ])("has a server for the test and the check, and none afterwards, if %s", async (_, mend, exit, status) => {
    const box = desk({ files });
    const run = await box.run(example("live-test"), inputs, { mend });
    expect(run.exit, run.said).toBe(exit);
    expect(statuses(run, "test", "mend", "stop")).toEqual(["failed", status, "completed"]);
    expect(box.briefs("mend").at(-1)).toContain("The page says broken");
    if (exit === 1) expect(run.steps.mend.result).toContain("The page says broken");
    await serverEnds(box);
  });

  test("keeps the server through a pause, replaces it at a redo, and stops it at a cancel", async () => {
    const box = desk({ files });
    const run = await box.run(example("live-test"), inputs, { mend: { outcome: "question", summary: "Which page?" } });
    expect(run.exit, run.said).toBe(3);
    expect(await (await fetch(run.steps.start.result)).text()).toBe("broken");

    const first = Number(box.read("../server.pid"));
    const again = await box.drive(["resume", run.run_path, "--from", "start"]);
    expect(again.said).toContain("The clean-up stop has not run, so what start set up earlier may still be there.");
    await until(() => !isAlive(first), "the first server ends");
    expect(await (await fetch(again.steps.start.result)).text()).toBe("broken");

    await box.wfe(["cancel", run.run_path]);
    await serverEnds(box);
  });

  test("says why a server did not start, and has nothing to stop", async () => {
    const run = await desk().run(example("live-test"), inputs);
    expect(statuses(run, "start", "test", "stop"), run.said).toEqual(["failed", "pending", "completed"]);
    expect(run.steps.start.result).toContain("Cannot find module");
  });
});

test("the check of the manual ends early twice, and commits only what was stale", async () => {
  const box = desk({ files: { "docs/a.md": "old\n", "docs/b.md": "old\n" } });
  const check = async (inputs, pages) => {
    const script = { compare: { data: { pages } }, correct: { write: { "docs/a.md": "new\n", "docs/b.md": "new\n" } } };
    const run = await box.run(example("stale-docs"), inputs, script);
    expect(run.exit, run.said).toBe(0);
    return [...statuses(run, "compare", "correct"), run.outputs.pages, box.committed()];
  };
  const both = ["docs/a.md", "docs/b.md"];

  expect(await check({ since: "2090-01-01" })).toEqual(["skipped", "skipped", null, []]);
  expect(await check({}, [])).toEqual(["completed", "skipped", [], []]);
  expect(await check({}, both)).toEqual(["completed", "completed", both, both]);
  box.expectOwnWorkUntouched();
});
