// Questions, answers, notes and pauses on Temporal. parity.test.ts compares their rules with those of a local run.
import { join } from "node:path";
import { Client, Connection } from "@temporalio/client";
import { expect } from "vitest";
import { outcomeOf } from "../support/agent.ts";
import { claudeTurn, promptOf, toolResultsOf, withClaude } from "../support/agent-clis.ts";
import { isAlive, until, WFE } from "../support/sandbox.ts";
import { authorityOf, endsOf, team, temporal, test } from "../support/temporal.ts";

const FIX_AND_AUDIT = `
  steps:
    - { id: fix, provider: claude, access: full, prompt_template: Rename the function }
    - { id: audit, depends_on: fix, prompt_template: Audit }`;

const handleOf = (run) =>
  new Client({ connection: Connection.lazy({ address: temporal.address }) }).workflow.getHandle(
    authorityOf(run).workflowId,
  );

/** The environment of a worker whose `claude` has a model that follows `rules`. */
async function claudeOnWorker(box, rules) {
  const machine = { root: box.root, env: { PATH: box.env.PATH } };
  return { model: await withClaude(machine, rules), env: machine.env };
}

test("claude asks, its worker is killed, the user answers, and the conversation goes on in the same clone", async () => {
  const crew = team();
  const box = crew.client({ ".gitignore": "built\n" });
  box.template(
    "t",
    `${FIX_AND_AUDIT}
    - { id: ok, approval: Meanwhile? }
    - { id: meanwhile, depends_on: ok, run: "test ! -e built" }`,
  );
  crew.script();
  const { model, env } = await claudeOnWorker(box, [
    { prompt: "Keep an alias", turns: [claudeTurn.bash("cat half built"), claudeTurn.report("completed", "Renamed")] },
    {
      prompt: "Rename the function",
      turns: [
        claudeTurn.bash("echo tracked > half; echo ignored > built"),
        claudeTurn.question("What of the old name?", ["Drop it", "Deprecate it"]),
      ],
    },
  ]);
  const first = await crew.hire({ name: "a", env });
  const asked = await outcomeOf(box, ["run", "t", "--temporal"]);
  const run = asked.run_path;
  expect(asked, asked.stderr).toMatchObject({
    status: "paused",
    steps: { fix: { attempts: 0, question: "What of the old name?", choices: ["Drop it", "Deprecate it"] } },
  });
  // This step must get another clone than the one that the conversation needs.
  await box.wfe(["approve", run, "ok"]);
  await box.reaches(run, ({ steps }) => steps.meanwhile.status === "completed");
  await first.stop("SIGKILL");

  expect(await box.wfe(["answer", run, "fix", "Keep an alias"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("The server keeps this for the first that starts"),
  });
  await crew.hire({ name: "a", env });
  const { steps } = await box.reaches(run, "completed");
  expect([steps.fix.attempts, endsOf(run).fix]).toEqual([1, ["question", "completed"]]);
  const last = model.requests.at(-1);
  expect(JSON.stringify(last.body.messages.filter(({ role }) => role === "assistant"))).toContain("the old name?");
  expect(toolResultsOf(last).at(-1)).toBe("tracked\nignored");
  expect(crew.callsOf("audit")[0].brief).toMatch(/What of the old name\?.*Keep an alias/s);
  expect(box.onBranch("half")).toBe("tracked");
});

test("an answer goes to the worker that has the conversation, and to another if that one is gone", async () => {
  const crew = team();
  const box = crew.client({ "a.txt": "" });
  box.template("t", FIX_AND_AUDIT);
  crew.script();
  const { model, env } = await claudeOnWorker(box, [
    { prompt: "In June", turns: [claudeTurn.bash("cat half"), claudeTurn.report("completed", "Renamed")] },
    { prompt: "Deprecate it", turns: [claudeTurn.question("Until when?")] },
    { prompt: "Rename", turns: [claudeTurn.bash("echo begun > half"), claudeTurn.question("And the old name?")] },
  ]);
  const keeper = await crew.hire({ env, jobs: 1 });
  const { run_path: run } = await outcomeOf(box, ["run", "t", "--temporal"]);
  const other = await crew.hire({ env });
  await box.wfe(["answer", run, "fix", "Deprecate it"]);
  await box.reaches(run, ({ steps }) => steps.fix.question === "Until when?");
  expect(other.output).not.toContain("fix started");
  expect(toolResultsOf(model.requests.at(-1))).toHaveLength(2);

  await keeper.stop();
  await box.wfe(["answer", run, "fix", "In June"]);
  const { steps } = await box.reaches(run, "completed");
  expect([steps.fix.attempts, endsOf(run).fix]).toEqual([1, ["question", "question", "completed"]]);
  const last = model.requests.at(-1);
  expect(toolResultsOf(last)).toEqual(["begun"]);
  expect(promptOf(last)).toMatch(/And the old name\?.*Deprecate it.*Until when\?.*In June/s);
});

test("a note reaches claude inside a tool call, and the workflow learns that it was heard", async () => {
  const crew = team();
  const box = crew.client();
  box.template("t", "steps: [{ id: fix, provider: claude, access: full, prompt_template: Rename the function }]");
  const [busy, gate] = ["busy", "gate"].map((name) => join(box.root, name));
  const NOTE = "Also keep the old API";
  // The note may arrive just after the gate opens, so the model goes on working until it has read it.
  const turn = ({ messages }) =>
    JSON.stringify(messages).includes(NOTE)
      ? claudeTurn.report("completed", "Kept the old API")
      : claudeTurn.bash(`touch ${busy}; until test -e ${gate}; do sleep 0.1; done; sleep 0.5`);
  const { env } = await claudeOnWorker(box, [{ turns: [turn] }]);
  await crew.hire({ env });
  const run = await box.detach("t");
  await until(() => box.exists(busy));
  await box.json(["tell", run, NOTE, "--json"]);
  box.write(gate, "");
  const { steps } = await box.reaches(run, "completed");
  expect([steps.fix.result, endsOf(run)]).toEqual(["Kept the old API", { fix: ["completed"] }]);
  expect(JSON.parse(box.read(run)).state.heard).toBe(1);
});

test("a local run moves with its long note and question, and the user steers it to its end and beyond", async () => {
  const crew = team();
  const notified = (worker) => join(worker.home, "notified");
  const worker = await crew.hire({ settings: { notify: ["sh", "-c", "cat >> $HOME/notified"] } });
  const box = crew.client({ "a.txt": "" });
  box.settings(crew.settings);
  box.template(
    "t",
    `
    steps:
      - { id: fix, prompt_template: Fix }
      - { id: audit, depends_on: fix, access: read, prompt_template: Audit }
      - { id: pick, depends_on: audit, approval: Which?, choices: [none, "{{ run.changed | join: '+' }}"] }`,
  );
  const long = (word) => `${word} ${"很长 ".repeat(10_000)}end of ${word}`;
  // A brief may shorten a long text, and then names the file that holds all of it.
  const sh = `cat "$(dirname "$WFE_RUN")"/.wfe/*/result-* > ${box.root}/files`;
  const own = ["tell $WFE_RUN x", "answer $WFE_RUN fix x", "pause $WFE_RUN"]
    .map((args) => `! ${process.execPath} ${WFE} ${args} 2>> ${box.root}/refusals`)
    .join(" && ");
  crew.script({
    fix: [
      { sh: "touch local", outcome: "question", summary: "Go on?" },
      { sh: `${own} && touch withdrawn`, waitFor: "/never" },
      { sh: "test -e local && touch remote" },
    ],
    audit: [{ sh: "touch forbidden", outcome: "question", summary: long("question") }, { sh }],
  });
  const { run_path: run } = await outcomeOf(box, ["run", "t"]);
  await box.wfe(["tell", run, long("note")]);
  const moved = await outcomeOf(box, ["resume", run, "--temporal"]);
  expect(moved, moved.stderr).toMatchObject({ status: "paused", steps: { fix: { question: "Go on?" } } });

  await box.wfe(["answer", run, "fix", "Yes"]);
  const { pid, cwd } = await until(() => crew.callsOf("fix")[1]);
  await until(() => box.exists(join(cwd, "withdrawn")));
  expect(box.read(join(box.root, "refusals")).match(/own run|own approval/g)).toHaveLength(3);
  await box.wfe(["tell", run, "Start again", "--from", "fix"]);
  await until(() => !isAlive(pid));
  expect((await box.reaches(run, "paused")).steps.audit.question).toMatch(/^question 很长/);
  await until(
    () => box.exists(notified(worker)) && /"event":"paused".*"questions":\["audit"\]/.test(box.read(notified(worker))),
  );
  await box.wfe(["answer", run, "audit", long("answer")]);
  const { steps } = await box.reaches(run, ({ steps }) => steps.pick.choices);
  expect(steps.pick.choices).toEqual(["none", "local+remote"]);
  for (const word of ["note", "question", "answer"]) expect(box.read(join(box.root, "files"))).toContain(long(word));
  expect(crew.callsOf("audit")[1].brief).toMatch(/note 很长.*Yes.*Start again.*answer 很长/s);
  await box.wfe(["answer", run, "pick", "2"]);
  await handleOf(run).result();

  expect((await box.wfe(["tell", run, "Too late"])).stdout).toContain("No agent step is left");
  await handleOf(run).result();
  await box.wfe(["tell", run, "Look once more", "--from", "audit"]);
  await box.reaches(run, "paused");
  expect(crew.callsOf("audit")[2].brief).toMatch(/Too late.*Look once more/s);
  expect(endsOf(run)).toMatchObject({
    fix: ["question", "withdrawn", "completed"],
    audit: ["question", "completed", "completed"],
  });
});

test("rerun goes to the same workers, again without the uncommitted files, and resume --cwd is refused", async () => {
  const crew = team();
  await crew.hire();
  const box = crew.client({ "a.txt": "" });
  box.write("private.txt", "");
  box.template(
    "t",
    '{ inputs: [{ name: word }], steps: [{ id: say, run: "echo $WORD *", env: { WORD: "{{ word }}" } }] }',
  );
  const first = await outcomeOf(box, ["run", "t", "word=one", "--temporal", "--worktree"]);
  const elsewhere = { env: { TEMPORAL_TASK_QUEUE: "another" } };
  const { run_path: again } = await box.json(["rerun", first.run_path, "word=two", "--detach", "--json"], elsewhere);
  expect(authorityOf(again).taskQueue).toBe(crew.env.TEMPORAL_TASK_QUEUE);
  expect((await box.reaches(again, "completed")).steps.say.result).toBe("two a.txt");
  expect(await box.wfe(["resume", again, "--cwd", box.root])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("workers' own folders"),
  });
});
