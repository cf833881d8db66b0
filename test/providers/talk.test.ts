// Questions and notes, between a user at the CLI and the real agent programs.
import { expect, test } from "vitest";
import { journalOf } from "../store/stored.ts";
import { scriptAgent } from "../support/agent.ts";
import { ACP_ADAPTER, claudeTurn, codexTurn, DUMMY_KEY, withClaude, withCodex } from "../support/agent-clis.ts";
import { sandbox, until } from "../support/sandbox.ts";

const RATE_LIMIT = { status: 429, error: { type: "rate_limit_error", message: "Slow down" } };

/** Plays the turns in the order of the agent's requests. The adapter's requests without tools are not the agent's. */
async function withClaudeInOrder(box, turns) {
  let played = 0;
  const next = (body) => {
    const turn = turns[Math.min(played++, turns.length - 1)];
    return typeof turn === "function" ? turn(body) : turn;
  };
  const { requests } = await withClaude(box, [{ hasTool: "Bash", turns: [next] }]);
  return () => requests.filter(({ rule }) => rule === 0).map(({ body }) => JSON.stringify(body.messages));
}

/** `start` gives a function that lists what the model was sent. `usd` is the price of one request. */
const PROGRAMS = {
  claude: { provider: { use: "claude" }, ...claudeTurn, start: withClaudeInOrder, usd: 0.006 },
  acp: {
    provider: ACP_ADAPTER,
    bash: claudeTurn.bash,
    report: claudeTurn.answer,
    question: claudeTurn.questionInAnswer,
    start: withClaudeInOrder,
    usd: 0.0075,
  },
  codex: {
    provider: { use: "codex" },
    ...codexTurn,
    bash: codexTurn.shell,
    async start(box, turns) {
      const { requests } = await withCodex(box, turns);
      return () => requests.map(({ body }) => JSON.stringify(body.input));
    },
  },
};

/** The program does `fix`, and a scripted agent does `audit` after it. */
function project(program, { steps = [], script } = {}) {
  const box = sandbox();
  const others = scriptAgent(box, script);
  const { providers } = JSON.parse(box.read(`${box.home}/workflows/config.yaml`));
  box.settings({ provider: "scripted", providers: { ...providers, real: program.provider } });
  const fix = { id: "fix", provider: "real", prompt_template: "Rename the API." };
  const audit = { id: "audit", depends_on: ["fix"], prompt_template: "Audit it." };
  box.template("job", JSON.stringify({ name: "job", steps: [fix, ...steps, audit] }));
  return { box, others };
}

async function say(box, ...args) {
  const { status, stderr } = await box.wfe(args);
  expect(status, stderr).toBe(0);
}

const logOfFix = async (box) => (await box.wfe(["logs", "job", "fix"])).stdout;

function expectUsageOf(requests, { cost_usd, tokens }, { usd }) {
  expect([tokens.input, tokens.output]).toEqual([1000 * requests, 100 * requests]);
  if (usd) expect(cost_usd).toBeCloseTo(usd * requests, 6);
}

test.each(Object.keys(PROGRAMS))(
  "%s asks, the driver is killed, and a later answer continues the conversation with no try used",
  async (name) => {
    const program = PROGRAMS[name];
    const { box, others } = project(program, {
      steps: [{ id: "slow", prompt_template: "Take your time." }],
      script: { slow: [{ waitFor: "never" }, {}] },
    });
    const sent = await program.start(box, [
      program.bash("echo found-$((4700 + 11))"),
      program.question("Keep the old name?", ["Keep it", "Drop it"]),
      program.bash("true"),
      program.bash("touch alias"),
      program.report("completed", "Renamed, with an alias."),
    ]);
    const driver = box.start(["run", "job"]);
    await until(() => sent().length === 2 && others.callsOf("slow").length === 1);
    await until(async () => (await box.json(["status", "job"])).steps.fix.question);
    driver.child.kill("SIGKILL");
    await driver.done;

    await say(box, "answer", "job", "fix", "Keep it until 3.0");
    const view = await box.json(["resume", "--json"]);

    expect(view.steps.fix).toMatchObject({ status: "completed", attempts: 1, result: "Renamed, with an alias." });
    expect(sent()[2]).toMatch(/found-4711.*Keep the old name\?.*has answered.*Keep it until 3\.0.*Rename the API/);
    expect(sent()[2]).not.toContain("was interrupted");
    expect(box.exists("alias")).toBe(true);
    expect(others.callsOf("audit")[0].brief).toMatch(/Keep the old name\?.*Keep it until 3\.0/s);
    expectUsageOf(5, view, program);
  },
);

test("an answer whose conversation is gone starts a new one, which is told the question too", async () => {
  const { box } = project(PROGRAMS.claude);
  const turns = [claudeTurn.question("Keep the old name?"), claudeTurn.report("completed", "Renamed.")];
  const sent = await withClaudeInOrder(box, turns);
  expect((await box.wfe(["run", "job"])).status).toBe(3);
  await say(box, "answer", "job", "fix", "Keep it until 3.0");
  const view = await box.json(["resume", "--json"], { env: { CLAUDE_CONFIG_DIR: `${box.root}/elsewhere` } });
  expect(sent()[1]).toMatch(/Keep the old name\?.*Keep it until 3\.0/);
  expect(sent()[1]).not.toContain('"assistant"');
  expectUsageOf(2, view, PROGRAMS.claude);
});

/** Each time that the journal records how many of the user's messages the agent of `fix` has been given. */
function heardIn(box, { run_path }) {
  return [...box.read(journalOf(run_path)).matchAll(/"step":"fix"[^}]*"heard":(\d+)/g)].map(([, count]) => +count);
}

test("a note reaches Claude inside a tool call, in the same turn, as text and without secrets", async () => {
  const { box, others } = project(PROGRAMS.claude);
  const sent = await withClaudeInOrder(box, [
    claudeTurn.bash("touch began; until [ -e go ]; do sleep 0.05; done"),
    claudeTurn.report("completed", "Renamed."),
  ]);
  const note = `/clear Also keep the old API, as in @${box.write("../private.txt", "PRIVATE")}`;
  const driver = box.start(["run", "job", "--json"]);
  await until(() => box.exists("began"));
  // This shell does not know the key for a secret, but the agent's environment does.
  const told = await box.wfe(["tell", "job", `${note} ${DUMMY_KEY}`], { env: { ANTHROPIC_API_KEY: "" } });
  expect(told.status, told.stderr).toBe(0);
  await until(async () => (await logOfFix(box)).includes(`> ${note} ***`));
  box.write("go", "");
  const view = JSON.parse((await driver.done).stdout);

  expect([view.steps.fix.result, heardIn(box, view)]).toEqual(["Renamed.", [1]]);
  expect(sent()).toEqual([expect.not.stringContaining(note), expect.stringContaining(`${note} ***`)]);
  expect(sent()[1]).not.toContain("PRIVATE");
  expect(others.callsOf("audit")[0].brief).toContain(note);
});

const NOTED = { text: "Noted." };
const AGAIN = "Renamed, and the old API is kept.";

test.each([
  // A finished agent gets 3 s to exit, which must not cut off a slow answer to the note.
  ["claude", "reports again", [{ ...claudeTurn.report("completed", AGAIN), delayMs: 3500 }], AGAIN, 2, [1]],
  ["claude", "only nods", [NOTED], "Renamed.", 3, [1]],
  ["claude", "hits a limit", [RATE_LIMIT], "Renamed.", 1, []],
  ["acp", "reports again", [claudeTurn.answer("completed", AGAIN)], AGAIN, 2, [1]],
  ["acp", "hits a limit", [RATE_LIMIT], "Renamed.", 1, []],
  ["codex", "reports again", [codexTurn.report("completed", AGAIN)], AGAIN, 2, [1]],
  ["codex", "hits a limit", [RATE_LIMIT], "Renamed.", 1, []],
])("a note comes just as %s reports, and it %s: nothing is lost", async (name, _, later, result, requests, heard) => {
  const program = PROGRAMS[name];
  const { box, others } = project(program);
  const note = `/clear Also keep the old API, as in @${box.write("../private.txt", "PRIVATE")}`;
  const sent = await program.start(box, [
    async () => {
      await say(box, "tell", "job", note);
      await until(async () => (await logOfFix(box)).includes(note));
      return program.report("completed", "Renamed.");
    },
    ...later,
  ]);
  const view = await box.json(["run", "job", "--json"]);

  expect(view.steps.fix).toMatchObject({ status: "completed", attempts: 1, result });
  expect([sent()[1].includes(note), sent()[1].includes("PRIVATE")]).toEqual([true, false]);
  expect(heardIn(box, view)).toEqual(heard);
  expect((await logOfFix(box)).includes("the earlier report stands")).toBe(heard.length === 0);
  expect(others.callsOf("audit")[0].brief).toContain(note);
  expectUsageOf(requests, view, program);
});
