import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { scriptAgent } from "../support/agent.ts";
import { ROOT, sandbox, until } from "../support/sandbox.ts";

const REVIEW = `
  steps:
    - { id: fix, prompt_template: Fix it }
    - { id: audit, depends_on: fix, prompt_template: Audit, on_failure: { goto: fix } }`;

function withLegacyRuns() {
  const box = sandbox({ WFE_LANG: "en" });
  cpSync(join(ROOT, "test/data/legacy-runs"), join(box.home, "workflows/runs"), { recursive: true });
  return box;
}

const stamps = (runs) => runs.map(({ path }) => /(\d{6})\.json$/.exec(path)[1]);

describe("runs", () => {
  test("lists the newest first, and says what the waiting ones need", async () => {
    const { stdout, stderr } = await withLegacyRuns().wfe(["runs", "-n", "6"]);
    expect(stdout.match(/(?<=_)\d{6} /g).join("")).toBe("074822 074820 074818 074814 074812 074811 ");
    expect(stdout).toMatch(/074811 +paused +0\/4 +\$\? .*\n {2}└ .*测试仍不过/);
    expect(stdout).toMatch(/074814 +completed +4\/4.*\n✗/);
    expect(stderr).toContain("3 older not shown, 3 of them waiting for you");
  });

  test("filters by status, by text in the name or the inputs, and by directory", async () => {
    const box = withLegacyRuns();
    const found = async (...args) => stamps(await box.json(["runs", ...args, "--json"]));
    expect(await found("--status", "paused,completed")).toEqual(["074814", "074811"]);
    expect(await found("浮点")).toEqual(["074822", "074809"]);
    expect(await found("REVIEW", "--status", "failed")).toEqual(["074812"]);
    box.template("mine", REVIEW);
    const { run_path } = await box.json(["create", "mine"]);
    expect((await box.json(["runs", "--here", "--json"])).map(({ path }) => path)).toEqual([run_path]);
    expect(await box.wfe(["runs", "--status", "done"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("paused"),
    });
  });
});

describe("show", () => {
  test("tells of every attempt, with its brief and log, and never shows an unknown cost as 0", async () => {
    const box = sandbox();
    scriptAgent(box, {
      fix: [{ summary: "First fix", cost_usd: 0.25 }, { summary: "Second \u001b[31mfix" }],
      audit: [{ outcome: "rejected", summary: "No test" }, {}],
    });
    box.template("review", REVIEW);
    await box.wfe(["run", "review"]);
    const { attempts, run_path, ...status } = await box.json(["show", "review", "--json"]);
    const outsideGit = {
      branch: null,
      commits: [],
      changed: [],
      uncommitted: [],
      uncommitted_reasons: {},
      outside: [],
      forbidden: [],
      held: [],
      checks: [],
      claimed: ["fix", "audit"],
      accepted: [],
      notes: [],
    };
    expect(status).toEqual({ ...(await box.json(["status", run_path])), ...outsideGit });
    expect(attempts).toMatchObject([
      { step: "fix", end: "completed", result: "First fix", cost_usd: 0.25 },
      { step: "audit", end: "rejected", result: "No test", cost_usd: null, action: "goto" },
      { step: "fix", end: "completed", cost_usd: null },
      { step: "audit", end: "completed" },
    ]);
    expect(readFileSync(attempts[2].brief_path, "utf8")).toContain("No test");
    const { stdout } = await box.wfe(["show", "review"]);
    expect(stdout).toMatch(/#2 rejected · .* · cost unknown · back to fix \(loop 1\)\n +No test/);
    for (const part of ["at least $0.25", "Second fix", attempts[0].brief_path, attempts[3].log_path])
      expect(stdout).toContain(part);
    expect(stdout).not.toContain("$0.00");
  });

  test("cuts a long report short, and gives it whole for one step", async () => {
    const box = sandbox();
    box.template("count", "steps: [{ id: numbers, run: seq 9000 }]");
    expect((await box.wfe(["run", "count"])).stdout).toMatch(/^1\n2\n[\d\n]*\n9000\n$/);
    expect((await box.wfe(["show", "count"])).stdout).toMatch(/ 8\n +…\n/);
    expect((await box.wfe(["show", "count", "numbers"])).stdout).toContain(" 9000\n");
    expect(await box.wfe(["show", "count", "number"])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("numbers"),
    });
  });

  test("reads a run of engine.py, and leaves it as it is", async () => {
    const box = withLegacyRuns();
    const file = "run_fix-chain_20261225_074811.json";
    expect((await box.wfe(["show", "074811"])).stdout).toMatch(/✗ fix · tetsu · failed · 2 tries\n {2}测试仍不过/);
    expect(await box.json(["show", "074811", "--json"])).toMatchObject({
      status: "paused",
      cost_usd: null,
      attempts: [],
    });
    expect(await box.wfe(["logs", "074811", "-f"])).toMatchObject({ status: 0, stdout: "" });
    expect(box.read(join(box.home, "workflows/runs", file))).toBe(box.read(join(ROOT, "test/data/legacy-runs", file)));
  });

  test("--watch gives up on a run whose driver was killed", async () => {
    const box = sandbox();
    scriptAgent(box, { fix: [{ waitFor: "go" }] });
    box.template("review", REVIEW);
    const driver = box.start(["run", "review"]);
    await until(() => driver.output.stderr.includes("fix started"));
    const watcher = box.start(["show", "review", "--watch"]);
    driver.child.kill("SIGKILL");
    expect(await watcher.done).toMatchObject({ status: 3, stderr: expect.stringContaining("wfe resume run_review_") });
    await box.wfe(["cancel", "review"]);
  });
});

test("a run that was given up shows as cancelled, and not as failed", async () => {
  const box = sandbox();
  await box.json(["create", "fix-chain", "task=The sum is wrong"]);
  await box.wfe(["cancel", "fix-chain"]);
  for (const args of [["show", "fix-chain"], ["runs"]]) {
    const { stdout } = await box.wfe(args);
    expect(stdout).toMatch(/✗.* cancelled/);
    expect(stdout).not.toContain("failed");
  }
});

describe("logs", () => {
  test("-f follows later attempts, and ends with the run", async () => {
    const box = sandbox();
    scriptAgent(box, {
      fix: [{ sh: "echo first go", waitFor: "go" }, { sh: "echo second go" }],
      audit: [{ sh: "echo auditing", outcome: "rejected" }, {}],
    });
    box.template("review", REVIEW);
    const driver = box.start(["run", "review"]);
    await until(() => driver.output.stderr.includes("fix started"));
    const follower = box.start(["logs", "review", "fix", "-f"]);
    await until(() => follower.output.stdout.includes("first go"));
    box.write("go", "");
    const { status, stdout } = await follower.done;
    expect(status).toBe(0);
    expect(stdout).toMatch(/^── fix #1 ──\nfirst go\n[\s\S]*── fix #3 ──\nsecond go\n/);
    expect(stdout).not.toContain("auditing");
  });

  test("-f ends when the driver is killed", async () => {
    const box = sandbox();
    scriptAgent(box, { fix: [{ sh: "echo at work", waitFor: "go" }] });
    box.template("review", REVIEW);
    const driver = box.start(["run", "review"]);
    await until(() => driver.output.stderr.includes("fix started"));
    const follower = box.start(["logs", "review", "-f"]);
    await until(() => follower.output.stdout.includes("at work"));
    driver.child.kill("SIGKILL");
    expect((await follower.done).stderr).toContain("Nothing drives this run");
    await box.wfe(["cancel", "review"]);
  });

  test("a log far larger than the heap comes out whole, without its escape codes", async () => {
    const box = sandbox();
    box.template("loud", "steps: [{ id: talk, run: echo }]");
    await box.wfe(["run", "loud"]);
    const [{ log_path }] = (await box.json(["show", "loud", "--json"])).attempts;
    box.write(log_path, `\u001b[31m中文\u001b]0;title\u0007${"x".repeat(80)}\r\n`.repeat(300_000));
    const { stdout } = await box.wfe(["logs", "loud"], { env: { NODE_OPTIONS: "--max-old-space-size=16" } });
    expect(stdout === `── talk #1 ──\n${`中文${"x".repeat(80)}\n`.repeat(300_000)}`).toBe(true);
  });

  test("--json gives a line for each piece, and a parent stands for its instances", async () => {
    const box = sandbox();
    box.template(
      "each",
      `
      steps:
        - { id: list, run: 'echo [1,2]', output_schema: { type: array } }
        - { id: say, depends_on: list, for_each: steps.list.data, run: [echo, "{{ item }}"] }`,
    );
    await box.wfe(["run", "each"]);
    const { stdout } = await box.wfe(["logs", "each", "say", "--json"]);
    expect(
      stdout
        .trimEnd()
        .split("\n")
        .map((line) => JSON.parse(line)),
    ).toMatchObject([
      { step: "say[0]", text: "1\n" },
      { step: "say[1]", text: "2\n" },
    ]);
  });
});
