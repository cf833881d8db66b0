// Runs that go on with another provider while their own is unavailable.
import { join } from "node:path";
import { expect, test } from "vitest";
import { readRun } from "../../src/store/load-run.ts";
import { outcomeOf, scriptAgent, statuses } from "../support/agent.ts";
import { claudeTurn, codexTurn, withClaude, withCodex } from "../support/agent-clis.ts";
import { sandbox, until } from "../support/sandbox.ts";
import { subscribe, usageLimit } from "./usage-limit.ts";

const DONE = claudeTurn.report("completed", "done");

/** Each attempt as `step provider model end`. */
async function attemptsOf(box, run) {
  const { attempts } = await box.json(["show", run, "--json"]);
  return attempts.map(({ step, provider, model, end }) => [step, provider, model, end].filter(Boolean).join(" "));
}

test("Claude meets its usage limit in mid-run, Codex takes over with no try used, and Claude is back after the reset", async () => {
  const box = sandbox();
  box.repository();
  await withClaude(box, [
    { prompt: "Build it", turns: [claudeTurn.bash("echo claude >> work.txt"), usageLimit(2)] },
    { turns: [DONE] },
  ]);
  subscribe(box);
  async function reportAfterReset() {
    const [{ path }] = await box.json(["check"]);
    const [outage] = readRun(path).outages;
    await until(() => Date.now() > outage.until);
    return codexTurn.report("completed", "built", null);
  }
  const codex = await withCodex(box, [codexTurn.shell("echo codex >> work.txt"), reportAfterReset]);
  box.template(
    "job",
    `
    defaults: { model: haiku }
    steps:
      - { id: plan, prompt_template: Plan it. }
      - { id: build, depends_on: plan, prompt_template: Build it. }
      - { id: review, depends_on: build, prompt_template: Review it. }`,
  );

  const run = await outcomeOf(box, ["run", "job", "--fallback", "codex", "--model", "opus"]);

  expect(run, run.stderr).toMatchObject({ exit: 0, steps: { build: { result: "built", attempts: 1 } } });
  expect(await attemptsOf(box, run.run_path)).toEqual([
    "plan claude opus completed",
    "build claude opus unavailable",
    "build codex completed",
    "review claude opus completed",
  ]);
  expect(box.read("work.txt")).toBe("claude\ncodex\n");
  const [{ body }] = codex.requests;
  expect([body.model, JSON.stringify(body)]).toEqual(["mock-model", expect.stringContaining("done part of the work")]);
  expect(run.stderr).toContain('If the fallback "codex" takes over: Codex reports no cost');
  // Codex was not asked to resume Claude's conversation.
  expect((await box.wfe(["logs", run.run_path, "build"])).stdout).not.toContain("cannot be continued");
});

test("until its reset a provider is left alone, fallbacks that cannot be used are passed over, and other work goes on", async () => {
  const box = sandbox();
  const claude = await withClaude(box, [{ turns: [usageLimit(7200)] }]);
  subscribe(box);
  scriptAgent(box);
  const { providers } = JSON.parse(box.read(join(box.home, "workflows/config.yaml")));
  const keyless = { ...providers.scripted, env: { KEY: "$NOWHERE" } };
  const [absent, broken] = [{ command: ["no-such-agent"] }, { command: ["sh", "-c", "no-such-agent"] }];
  const uninstalled = { use: "codex", env: { PATH: box.project } };
  box.settings({ fallback: ["scripted"], providers: { ...providers, keyless, absent, broken, uninstalled } });
  box.template(
    "job",
    `
    steps:
      - id: first
        prompt_template: x
        fallback: [keyless, absent, broken, uninstalled, { provider: scripted, model: small }]
      - { id: second, depends_on: first, model: opus, prompt_template: x }
      - { id: waits, depends_on: first, fallback: [], prompt_template: x }
      - { id: other, depends_on: second, provider: scripted, prompt_template: x }
      - { id: command, depends_on: other, run: "true" }`,
  );
  const refused = await box.wfe(["run", "job", "--fallback", "scripted,codx"]);
  expect([refused.status, refused.stderr]).toEqual([1, expect.stringMatching(/no provider "codx".*codex/)]);
  expect((await box.wfe(["complete", "wfe run job --fallback scr"])).stdout).toBe("scripted\t\n");

  const run = await outcomeOf(box, ["run", "job"]);

  expect(run.stderr).toMatch(/"keyless" cannot take over.*\$NOWHERE.*"uninstalled" cannot take over.*npm install/s);
  expect(run).toMatchObject({
    status: "paused",
    reason: expect.stringMatching(/"waits" is unavailable until/),
    steps: { first: { attempts: 1 }, waits: { status: "pending", attempts: 0 }, command: { status: "completed" } },
  });
  expect((await attemptsOf(box, run.run_path)).slice(1)).toEqual([
    ...["keyless", "absent", "broken", "uninstalled"].map((name) => `first ${name} unavailable`),
    "first scripted small completed",
    "second scripted completed",
    "other scripted completed",
    "command completed",
  ]);
  expect(claude.requests).toHaveLength(1);

  const resumed = await outcomeOf(box, ["resume", "--fallback", "absent", "--fallback", "scripted"]);
  expect([resumed.exit, statuses(resumed).waits]).toEqual([0, "completed"]);
});

test("with every provider out, --wait goes on with the first that is back, in the conversation that it had", async () => {
  const box = sandbox();
  const claude = await withClaude(box, [
    { prompt: "was interrupted", turns: [DONE] },
    { turns: [{ text: "Remember 4711.", ...claudeTurn.bash("true") }, usageLimit(2)] },
  ]);
  subscribe(box);
  box.settings({ providers: { down: { command: ["sh", "-c", "exit 75"] } } });
  box.template("job", "steps: [{ id: work, fallback: down, prompt_template: x }]");
  const run = await outcomeOf(box, ["run", "job", "--wait"]);
  expect(run, run.stderr).toMatchObject({ exit: 0, steps: { work: { attempts: 1 } } });
  expect((await attemptsOf(box, run.run_path)).slice(0, 2)).toEqual([
    expect.stringMatching(/^work claude .*unavailable$/),
    "work down unavailable",
  ]);
  expect(JSON.stringify(claude.requests.at(-1).body)).toContain("Remember 4711.");
});
