// The terminal, the dashboard and MCP, side by side on real runs in every state.
import { cpSync, statSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { duration } from "../../src/messages/time.ts";
import { connect } from "../mcp/connect.ts";
import { scriptAgent } from "../support/agent.ts";
import { ROOT, until } from "../support/sandbox.ts";
import { site } from "../web/dashboard.ts";

const DAY_MS = 86_400_000;
const SCRIPT = {
  paid: [{ cost_usd: 0.25 }],
  also: [{ cost_usd: 0.5 }],
  hold: [{ waitFor: "go" }],
  broken: [{ outcome: "failed", cost_usd: 0.5 }],
  down: [{ exit: 75 }],
};

const agent = (id, more = {}) => ({ id, prompt_template: "Work", ...more });
const approval = { id: "ask", approval: "Go?" };

/** A sandbox with the template `t`, whose steps run one after another. */
function withChain(steps, keys = {}) {
  const box = site({ WFE_LANG: "en" });
  const calls = scriptAgent(box, SCRIPT);
  const chain = steps.map((step, at) => ({ ...step, depends_on: at ? [steps[at - 1].id] : [] }));
  box.template("t", JSON.stringify({ ...keys, steps: chain }));
  async function startUntilHold() {
    const driver = box.start(["run", "t"]);
    await until(() => calls.steps().includes("hold"));
    return driver;
  }
  return { ...box, startUntilHold };
}

/** What each front end says of the sandbox's only run. They are asked one after another, in this order. */
async function accountsOf(box) {
  const [ui, mcp] = await Promise.all([box.serve(), connect(box)]);
  const [listed] = await box.json(["runs", "--json"]);
  const name = basename(listed.path, ".json");
  const [status, shown] = [await box.json(["status", name]), await box.json(["show", name, "--json"])];
  const [row, page] = [(await ui.api("runs")).sections[0].rows[0], await ui.api(`runs/${name}`)];
  const tool = await mcp.call("status", { run: name });
  const ofJson = (run) => ({
    state: run.display_status,
    usd: run.cost_usd,
    unpriced: run.unpriced_attempts,
    ms: run.duration_ms,
  });
  const ofApi = (run) => ({ state: run.state, usd: run.costUsd, unpriced: run.unpricedAttempts, ms: run.durationMs });
  return {
    figures: [ofJson(listed), ofJson(status), ofJson(shown), ofApi(row), ofApi(page), ofJson(tool)],
    showText: (await box.wfe(["show", name])).stdout,
    runsText: (await box.wfe(["runs"])).stdout,
    shown,
    page,
  };
}

const WORDS = { approval: "needs approval", asking: "needs approval" };
const wordOf = (state) => WORDS[state] ?? state;

/** `cost` is what `show` and what `runs` write. Gives the accounts, and in `ms` the duration on which they agree. */
async function expectAgreement(box, { state, usd, unpriced = 0, cost: [long, short], steps, grows = false }) {
  const accounts = await accountsOf(box);
  const { figures, showText, runsText, shown, page } = accounts;
  const [{ ms }] = figures;
  expect(figures).toEqual(Array(6).fill({ state, usd, unpriced, ms: grows ? expect.any(Number) : ms }));
  const times = figures.map((each) => each.ms);
  if (grows) expect(times).toEqual([...new Set(times)].sort((a, b) => a - b));

  const time = grows ? expect.stringMatching(/^[\d.m]+s$/) : duration(ms);
  const progress = `${page.completed}/${page.total}`;
  expect(showText.split("\n")[1].slice(2).split(" · ")).toEqual([wordOf(state), `${progress} steps`, time, long]);
  expect(runsText.split("\n")[0].split(/ {2,}/).slice(1, 5)).toEqual([wordOf(state), progress, short, time]);
  expect(page.cost.en).toBe(long);

  expect(page.steps.map((step) => step.state)).toEqual(steps);
  for (const step of page.steps)
    expect(showText).toMatch(new RegExp(`^. ${step.id} · (\\w+ · )?${wordOf(step.state)}`, "m"));
  for (const { serial, display_status } of shown.attempts) {
    expect(page.attempts.find((attempt) => attempt.serial === serial).state).toBe(display_status);
    expect(showText).toContain(`#${serial} ${wordOf(display_status)} · `);
  }
  return { ...accounts, ms };
}

/** The time that the attempts of these steps took, by their recorded starts and ends. */
const timeOf = ({ attempts }, ...steps) =>
  attempts
    .filter(({ step }) => steps.includes(step))
    .reduce((sum, { started_at, ended_at }) => sum + Date.parse(`${ended_at}Z`) - Date.parse(`${started_at}Z`), 0);

const QUARTER = { usd: 0.25, cost: ["$0.25", "$0.25"] };
const THREE_QUARTERS = { usd: 0.75, cost: ["$0.75", "$0.75"] };
const AT_LEAST_A_QUARTER = { usd: 0.25, unpriced: 1, cost: ["at least $0.25", "≥$0.25"] };
const UNKNOWN = { usd: null, cost: ["cost unknown", "$?"] };

test.each([
  ["completed", [agent("also")], {}, { state: "completed", ...THREE_QUARTERS }, "completed"],
  ["failed", [agent("broken", { on_failure: "abort" })], {}, { state: "failed", ...THREE_QUARTERS }, "failed"],
  [
    "paused by a step",
    [agent("broken", { on_failure: "pause" })],
    {},
    { state: "paused", ...THREE_QUARTERS },
    "failed",
  ],
  ["paused by its budget", [agent("also")], { max_cost_usd: 0.2 }, { state: "paused", ...QUARTER }, "pending"],
  ["paused by an unavailable provider", [agent("down")], {}, { state: "paused", ...QUARTER }, "unavailable"],
  ["waiting for approval", [approval], {}, { state: "approval", ...QUARTER }, "asking"],
  ["known to have one cost of two", [agent("free")], {}, { state: "completed", ...AT_LEAST_A_QUARTER }, "completed"],
])("a run that is %s", async (_, later, keys, expected, secondStep) => {
  const box = withChain([agent("paid"), ...later.map((step) => ({ ...step, max_attempts: 1 }))], keys);
  await box.run("t");
  const { ms, shown } = await expectAgreement(box, { ...expected, steps: ["completed", secondStep] });
  expect(ms).toBe(timeOf(shown, ...Object.keys(SCRIPT), "free"));
});

test("a run of which no cost is known", async () => {
  const box = withChain([agent("one"), agent("two")]);
  await box.run("t");
  const steps = ["completed", "completed"];
  const { ms, shown } = await expectAgreement(box, { state: "completed", ...UNKNOWN, unpriced: 2, steps });
  expect(ms).toBe(timeOf(shown, "one", "two"));
});

test("a run with a live driver, whose duration grows", async () => {
  const box = withChain([agent("paid"), agent("hold")]);
  await box.startUntilHold();
  const steps = ["completed", "running"];
  const { ms, shown } = await expectAgreement(box, { state: "running", ...QUARTER, steps, grows: true });
  expect(ms).toBeGreaterThan(timeOf(shown, "paid"));
});

test("a run whose driver was killed, whose duration stops at the last thing recorded", async () => {
  const box = withChain([agent("paid"), agent("hold")]);
  const driver = await box.startUntilHold();
  driver.child.kill("SIGKILL");
  await driver.done;
  box.write("go", "");
  const steps = ["completed", "interrupted"];
  const { ms, shown, page } = await expectAgreement(box, { state: "idle", ...QUARTER, steps });
  expect(ms).toBe(timeOf(shown, "paid") + page.updatedAt - page.attempts[1].startedAt);

  await box.wfe(["resume", "run_t"]);
  const resumed = await box.json(["show", "run_t", "--json"]);
  expect(resumed.duration_ms).toBe(ms + timeOf({ attempts: resumed.attempts.slice(2) }, "hold"));
});

test("a run that was cancelled in the middle of an agent's call", async () => {
  const box = withChain([agent("paid"), agent("hold")]);
  const driver = await box.startUntilHold();
  await box.wfe(["cancel", "run_t"]);
  await driver.done;
  const steps = ["completed", "cancelled"];
  const { ms, shown, page } = await expectAgreement(box, { state: "cancelled", ...AT_LEAST_A_QUARTER, steps });
  expect(ms).toBe(timeOf(shown, "paid", "hold"));
  expect([shown.status, page.standing]).toEqual(["failed", "failed"]);
});

test("a run that a session drives", async () => {
  const box = withChain([agent("one"), agent("two")]);
  const session = await connect(box);
  const { dispatch } = await session.call("start", { template: "t", cwd: box.project });
  await session.call("report", { ticket: dispatch[0].ticket, outcome: "completed", summary: "Done" });
  const steps = ["completed", "running"];
  await expectAgreement(box, { state: "running", ...UNKNOWN, unpriced: 1, steps, grows: true });
});

test("a run that was paused for three days, which do not count", async () => {
  const box = withChain([agent("paid"), approval, agent("also")]);
  const clock = box.write(join(box.root, "past.cjs"), `const now = Date.now; Date.now = () => now() - ${3 * DAY_MS};`);
  await box.wfe(["run", "t"], { env: { NODE_OPTIONS: `--require ${clock}` } });
  await box.wfe(["approve", "run_t", "ask"]);
  await box.wfe(["resume", "run_t"]);
  const steps = ["completed", "completed", "completed"];
  const { ms, shown } = await expectAgreement(box, { state: "completed", ...THREE_QUARTERS, steps });
  expect(timeOf(shown, "ask")).toBeGreaterThan(3 * DAY_MS);
  expect(ms).toBe(timeOf(shown, "paid", "also"));
});

test("a run of engine.py, which has no journal", async () => {
  const box = site({ WFE_LANG: "en" });
  const file = "run_fix-chain_20261225_074814.json";
  cpSync(join(ROOT, "test/data/legacy-runs", file), join(box.home, "workflows/runs", file));
  const stored = Object.values(JSON.parse(box.read(join(ROOT, "test/data/legacy-runs", file))).steps);
  const unpriced = stored.reduce((sum, step) => sum + step.attempts, 0);
  const steps = stored.map((step) => step.status);
  const { ms } = await expectAgreement(box, { state: "completed", ...UNKNOWN, unpriced, steps });
  expect(ms).toBe(stored.reduce((sum, step) => sum + Date.parse(step.completed_at) - Date.parse(step.started_at), 0));
});

test("the summaries that an earlier release cached are not shown", async () => {
  const box = withChain([agent("paid"), agent("free")]);
  const name = `${await box.run("t")}.json`;
  const runs = join(box.home, "workflows/runs");
  const { mtimeMs, size } = statSync(join(runs, name));
  const summary = { template: "t", status: "completed", inputs: {}, approvals: [], cost_usd: 0.25 };
  writeFileSync(join(runs, ".wfe/summaries.json"), JSON.stringify([Date.now(), [[name, mtimeMs, size, summary]]]));
  await expectAgreement(box, { state: "completed", ...AT_LEAST_A_QUARTER, steps: ["completed", "completed"] });
});
