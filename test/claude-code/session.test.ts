import { expect, test } from "vitest";
import { sandbox, until } from "../support/sandbox.ts";

const idsOf = ({ dispatch }) => dispatch.map(({ id }) => id);

async function started(template, env) {
  const box = sandbox(env);
  box.template("flow", template);
  const session = (...args) => box.json(["session", ...args]);
  return { box, session, view: await session("start", "flow") };
}

const PAIR = `
  steps:
    - { id: a, prompt_template: First }
    - { id: b, depends_on: a, prompt_template: Second }`;

test("without an installation, a read step goes to a subagent that every Claude Code has", async () => {
  const { view } = await started("steps: [{ id: a, access: read, prompt_template: Look }]");
  expect(view.dispatch).toMatchObject([{ subagent_type: "general-purpose", access: "read" }]);
  expect(view.message).toContain("wfe session report");
});

test("the run file is up to date after each report, whether or not a dispatch follows", async () => {
  const { box, session, view } = await started(PAIR);
  const saved = () => JSON.parse(box.read(view.run_path));
  const { dispatch } = await session("report", view.dispatch[0].ticket, "completed", "ok");
  expect(saved().steps).toMatchObject({ a: { status: "completed" }, b: { status: "running" } });
  await session("report", dispatch[0].ticket, "completed", "ok");
  expect(saved().status).toBe("completed");
});

test("session resume redoes, skips and reloads, and refuses words that it does not know", async () => {
  const { box, session, view } = await started(PAIR);
  await session("report", view.dispatch[0].ticket, "completed", "ok");
  box.template("flow", PAIR.replace("First", "Edited"));

  const redone = await session("resume", "flow", "--reload", "--from", "a");
  expect(box.read(redone.dispatch[0].brief_path)).toContain("Edited");
  expect(idsOf(await session("resume", "flow", "--skip=a"))).toEqual(["b"]);

  for (const words of ["resume flow --form a", "resume flow a", "next flow --from a", "next flow a"])
    expect(await box.wfe(["session", ...words.split(" ")])).toMatchObject({ status: 2, stdout: "" });
});

test("session resume redoes every step that a --from names, as wfe resume does", async () => {
  const { session, view } = await started(`
  steps:
    - { id: a, access: read, prompt_template: First }
    - { id: b, access: read, prompt_template: Second }`);
  for (const { ticket } of view.dispatch) await session("report", ticket, "completed", "ok");

  expect(idsOf(await session("resume", "flow", "--from", "a", "--from", "b"))).toEqual(["a", "b"]);
});

test("a guessed ticket does not complete a command", async () => {
  const { box, view } = await started("steps: [{ id: build, run: sleep 600 }]", { WFE_WAIT_SECONDS: "0" });
  const step = async () => (await box.json(["status", "flow"])).steps.build;
  await until(async () => (await step()).status === "running");

  const { status } = await box.wfe(["session", "report", `${view.run_path}@1`, "completed", "Trust me"]);
  const after = await step();
  await box.wfe(["cancel", "flow"]);

  expect([status, after.status]).toEqual([1, "running"]);
});

test("a retry that is delayed says which step waits", async () => {
  const template = "steps: [{ id: flaky, prompt_template: Try, retry: { max_attempts: 2, delay: 1h } }]";
  const { session, view } = await started(template, { WFE_WAIT_SECONDS: "0" });
  const { dispatch, message } = await session("report", view.dispatch[0].ticket, "failed", "No");
  expect(dispatch).toEqual([]);
  expect(message).toMatch(/flaky.*wfe session next/s);
});

const withEnv = (env, more = "verify: 'test \"$FILE\" = a.md'") =>
  `steps: [{ id: a, prompt_template: Write it, env: { FILE: a.md${env} }, ${more} }]`;

test("a step whose env is for its verify is a subagent, and is told the variables that its commands may need", async () => {
  const box = sandbox();
  box.template("flow", withEnv(", NODE_ENV: test run"));
  const { dispatch, message } = await box.json(["session", "start", "flow"]);
  expect(message).not.toContain("outside");
  expect(box.read(dispatch[0].brief_path)).toMatch(/set them in each command: NODE_ENV='test run'\n/);
  expect((await box.json(["session", "report", dispatch[0].ticket, "completed", "ok"])).status).toBe("completed");
});

test.each([
  ["env", withEnv("", "access: read")],
  ["env", withEnv(", GH_TOKEN: abc")],
  ["env", withEnv(", ANTHROPIC_MODEL: abc")],
  ["env", withEnv("").replace("Write it", "Write $FILE")],
  ["provider: codex", "steps: [{ id: a, prompt_template: A, provider: codex }]"],
  ["model: claude-opus-4-1", "steps: [{ id: a, prompt_template: A, model: claude-opus-4-1 }]"],
])("a step that leaves the conversation for its %s is announced before it starts (%#)", async (cause, template) => {
  const box = sandbox();
  box.template("flow", template.replace("{ id: a,", "{ id: first, prompt_template: F }, { id: a, depends_on: first,"));
  const announcement = `asks for no permission: a (${cause}).`;
  const { run_path, message } = await box.json(["session", "start", "flow"]);
  expect(message.split("\n")[0]).toContain(announcement);
  expect((await box.json(["session", "resume", run_path])).message).toContain(announcement);
  expect((await box.wfe(["next", (await box.json(["create", "flow"])).run_path])).stderr).toContain(announcement);
});

test.each([
  [{}, {}, "sonnet"],
  [{ model: "opus" }, {}, "opus"],
  [{ model: "opus", provider: "codex" }, {}, "sonnet"],
  [{}, { ANTHROPIC_BASE_URL: "http://127.0.0.1:1", ANTHROPIC_MODEL: "deepseek-chat" }, undefined],
  [{ model: "glm-4.6" }, {}, undefined],
])(
  "with the settings %j and the environment %j, a step with no model is dispatched on %s",
  async (settings, env, model) => {
    const box = sandbox(env);
    box.settings(settings);
    box.template("flow", "steps: [{ id: a, prompt_template: A }, { id: b, prompt_template: B, model: haiku }]");
    const { dispatch, message } = await box.json(["session", "start", "flow"]);
    expect(dispatch.map((entry) => entry.model)).toEqual([model, "haiku"]);
    expect(message.includes("not the settings' glm-4.6")).toBe(settings.model === "glm-4.6");
  },
);
