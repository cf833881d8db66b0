import { spawnSync } from "node:child_process";
import { readdirSync, renameSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT, sandbox, until, WFE } from "../support/sandbox.ts";

const { answer, follow, pause, rerun, resume, run, tell } = createRequire(__filename)(ROOT);

/** `briefs` holds each step's last brief. */
function given(template, agent = (_task) => undefined) {
  const [box, briefs] = [sandbox(), {}];
  box.template("t", template);
  const mine = async (task) => {
    briefs[task.step] = task.brief;
    return (await agent(task)) ?? { outcome: "completed", summary: "ok" };
  };
  const drive = { home: box.home, providers: { mine }, provider: "mine" };
  return { box, briefs, drive, start: (options?) => run("t", { ...drive, cwd: box.project, ...options }) };
}

const asking = (summary, choices?) => ({ outcome: "question", summary, choices });

test("a provider asks, the program answers, and the answer is in that step's next brief and the auditor's", async () => {
  const questions = [asking("Keep the old API?", ["yes", "no"]), asking("Since when?")];
  const { briefs, drive, start } = given(
    `steps:
  - { id: fix, prompt_template: x, output_schema: { type: integer } }
  - { id: scope, depends_on: fix, approval: How much?, choices: [all, part] }
  - { id: audit, depends_on: scope, prompt_template: x }`,
    () => questions.shift() ?? { outcome: "completed", summary: "ok", data: 1 },
  );
  const heard = [];
  const options = { ...drive, onEvent: (event) => heard.push(event) };
  const { path, status, reason, steps } = await start(options);
  expect([status, reason]).toEqual(["paused", expect.stringContaining("Keep the old API?")]);
  expect(steps.fix).toMatchObject({ status: "pending", question: "Keep the old API?", choices: ["yes", "no"] });
  expect((await resume(path, options)).steps.fix).toEqual(steps.fix);

  const first = { text: "Only v1", question_id: steps.fix.question_id };
  await resume(path, { ...options, answers: { fix: first } });
  expect(briefs.fix).toMatch(/Keep the old API\?.*Only v1/s);
  await expect(resume(path, { ...drive, answers: { fix: first } })).rejects.toMatchObject({ code: "stale-question" });
  await expect(answer(path, "fix", "No", { ...drive, ...first })).rejects.toMatchObject({ code: "stale-question" });
  await answer(path, "fix", "Since 2.0", drive);
  expect((await resume(path, options)).steps.scope).toMatchObject({ approval: "How much?", choices: ["all", "part"] });

  expect(await resume(path, { ...options, answers: { scope: "part" } })).toMatchObject({
    status: "completed",
    steps: { fix: { attempts: 1 }, scope: { result: "part" } },
  });
  expect(briefs.audit).toMatch(/Only v1.*Since 2\.0/s);
  const talk = [];
  for await (const event of follow(path, drive)) if (/question|answered|asked/.test(event.type)) talk.push(event);
  expect(talk).toMatchObject([
    { type: "question", step: "fix", attempt: first.question_id, text: "Keep the old API?", choices: ["yes", "no"] },
    { type: "answered", step: "fix", attempt: first.question_id, text: "Only v1" },
    { type: "question", text: "Since when?" },
    { type: "answered", text: "Since 2.0" },
    { type: "asked", step: "scope", choices: ["all", "part"] },
  ]);
  expect(heard).toEqual(expect.arrayContaining(talk.slice(0, 3)));
});

test("a program tells and pauses the run that it drives, corrects an input and the folder, and runs it again", async () => {
  const told = [];
  const { box, briefs, drive, start } = given(
    `
    inputs: [{ name: test }]
    steps:
      - { id: fix, prompt_template: x }
      - { id: audit, depends_on: fix, prompt_template: "Run {{ test }}" }`,
    async ({ env }) => {
      if (told.length > 0) return;
      told.push(await tell(env.WFE_RUN, "Also keep the old API", drive));
      await pause(env.WFE_RUN, drive);
    },
  );
  const { path, status, steps } = await start({ inputs: { test: "npm tset" } });
  expect([told[0].steps, status, steps.fix.status]).toEqual([["fix", "audit"], "paused", "completed"]);

  const cwd = `${box.project}-moved`;
  renameSync(box.project, cwd);
  expect((await resume(path, { ...drive, cwd, inputs: { test: "npm test" } })).status).toBe("completed");
  for (const part of ["Also keep the old API", "Run npm test", cwd]) expect(briefs.audit).toContain(part);
  expect(await tell(path, "Too late", drive)).toEqual({ steps: [], message: expect.stringContaining("--from fix") });

  const again = await rerun(path, { home: box.home, providers: drive.providers, inputs: { test: "make" } });
  expect([again.status, again.path === path]).toEqual(["completed", false]);
  for (const part of ["Run make", cwd]) expect(briefs.audit).toContain(part);
});

test.runIf(process.platform === "linux")("a faulty answer is refused, and leaves no file open", async () => {
  const { drive, start } = given("steps: [{ id: a, prompt_template: x }]", () => asking("Which?"));
  const { path } = await start();
  const openFiles = () => readdirSync("/proc/self/fd").length;
  const before = openFiles();
  for (const [a, code] of [
    [" ", "empty-text"],
    [null, "usage"],
    [{ text: 2 }, "usage"],
    [{ text: "x", question_id: "1" }, "usage"],
    [{ approved: true }, "needs-answer"],
  ])
    await expect(resume(path, { ...drive, answers: { a } })).rejects.toMatchObject({ code });
  expect(openFiles()).toBeLessThanOrEqual(before);
});

test("notify is given each open question with the command that answers it", async () => {
  const { box, briefs, drive, start } = given(
    `steps:
  - { id: "-it's", prompt_template: x }
  - { id: slow, prompt_template: x }
  - { id: scope, depends_on: ["-it's", slow], approval: How much?, choices: [all, part] }
  - { id: ship, depends_on: scope, approval: Ship? }`,
    async ({ step, brief }) => {
      if (step === "slow") await until(() => told().length > 0);
      else if (!brief.includes("$(this one)")) return asking("Which?", ["one"]);
    },
  );
  box.settings({ notify: ["sh", "-c", "cat >>told"] });
  const file = box.write(join(box.home, "told"), "");
  const told = () => box.read(file).split("\n").slice(0, -1).map(JSON.parse);
  const reply = (text) => {
    const script = `wfe() { '${process.execPath}' '${WFE}' "$@"; }; ${told().at(-1).open_questions[0].command} "$1"`;
    expect(spawnSync("sh", ["-c", script, "sh", text], { env: box.env }).status).toBe(0);
  };
  const { path } = await start();
  for (const text of ["--$(this one)", "part", "Go"]) {
    reply(text);
    await resume(path, drive);
  }

  expect(briefs["-it's"]).toContain("--$(this one)");
  const question = { kind: "question", step: "-it's", question: "Which?", choices: ["one"], question_id: 1 };
  expect(told()).toMatchObject([
    { event: "question", status: "running", open_questions: [question] },
    { event: "paused", reason: expect.stringContaining("Which?"), open_questions: [question] },
    { event: "approval", open_questions: [{ kind: "approval", step: "scope", choices: ["all", "part"] }] },
    { event: "approval", open_questions: [{ step: "ship", question: "Ship?", choices: [] }] },
    { event: "completed", open_questions: [] },
  ]);
});
