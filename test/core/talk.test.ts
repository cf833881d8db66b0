import assert from "node:assert/strict";
import { expect, test } from "vitest";
import { transition } from "../../src/core/decide.ts";
import { pauseRemedies } from "../../src/core/pause-remedies.ts";
import { choiceMeantBy, openQuestions } from "../../src/core/questions.ts";
import { isFinished, reasonOf, statusOf, waitsForAnswer } from "../../src/core/run-status.ts";
import { isDone, nodeOfAttempt } from "../../src/core/step-tree-queries.ts";
import { agentStepsLeft, stepToRedo, unseenNotes, userMessagesOf } from "../../src/core/user-messages.ts";
import { assertStopped, forSeeds, playUntilStopped } from "./random-play.ts";
import { fullWorkflow, runOf } from "./random-workflow.ts";
import { referee } from "./referee.ts";

/** A referee that also keeps its own account of what the user has said, and of what agents were given. */
function listeningReferee(run, counts) {
  const judge = referee(run);
  const [said, notes, given] = [[], [], new Set()];
  const textsOf = (messages) => messages.map(({ text }) => text.text);
  function submit(request) {
    const node = request.type === "end" ? nodeOfAttempt(run, request.serial) : run.nodes.get(request.step);
    const [{ seq }, tries] = [run, node?.progress.tries];
    const isReferred = node?.progress.attempt?.referral !== undefined;
    const refusal = judge.submit(request);
    if (refusal || run.seq === seq) return refusal;
    const sendsBack = request.type === "answer" && (node.step.onFailure.goto || isReferred);
    if (request.type === "tell") notes.push(request.note.text);
    if (request.type === "tell" || request.type === "reply" || request.approved || sendsBack)
      said.push((request.note ?? request.result).text);
    // A goto that waited for this attempt may have reset the step.
    if (request.end === "question" && node.progress.question) {
      assert.equal(node.progress.tries, tries - 1, "a question used a try");
      counts.questions += 1;
    }
    if (request.type === "start" && node.step.kind === "agent" && !node.progress.claim) {
      for (const text of textsOf(userMessagesOf(run))) given.add(text);
      judge.submit({ type: "note", step: node.id, serial: run.serial, heard: said.length });
    }
    assert.deepEqual(textsOf(userMessagesOf(run)), said, "a note or an answer was lost");
    assert.deepEqual(
      textsOf(unseenNotes(run)),
      notes.filter((text) => !given.has(text)),
    );
    return undefined;
  }
  return { submit, compare: judge.compare };
}

test("with questions, notes, pauses and changed inputs, nothing said is lost, and a run ends or says what it waits for", () => {
  const counts = { questions: 0, notes: 0, redos: 0, pauses: 0, changes: 0, stale: 0, waits: 0, late: 0 };
  forSeeds(300, (random) => {
    const run = runOf(fullWorkflow(random));
    const judge = listeningReferee(run, counts);
    const accepted = (request) => assert.equal(judge.submit(request), undefined, JSON.stringify(request));
    const doneSteps = () => [...run.nodes.values()].filter(isDone).map(({ id }) => id);
    const talk = {
      notes: () => accepted({ type: "tell", note: { text: `n${run.seq}` } }),
      redos() {
        const from = random.pick([...run.nodes.keys()]);
        accepted({ type: "tell", note: { text: `n${run.seq}` }, from });
        assert.equal(run.nodes.get(from)?.progress.phase ?? "pending", "pending");
      },
      pauses() {
        const hasEnded = isFinished(statusOf(run));
        assert.equal(judge.submit({ type: "pause" })?.code, hasEnded ? "ended" : undefined);
        assert.notEqual(statusOf(run), "running");
      },
      changes() {
        const [inputs, done, open] = [{ test: `v${run.seq}` }, doneSteps(), openQuestions(run, "question")];
        const mayReset = run.gotos.length > 0;
        accepted({ type: "resume", change: { inputs } });
        assert.deepEqual(run.inputs, inputs);
        if (mayReset) return;
        assert.deepEqual(doneSteps(), done, "a changed input undid a step");
        assert.deepEqual(openQuestions(run, "question"), open, "a resume closed a question");
      },
      stale() {
        for (const { step, serial } of openQuestions(run)) {
          const refusal = judge.submit({ type: "reply", step, serial: serial - 1, result: { text: "a" } });
          assert.equal(refusal?.code, "stale-question");
        }
      },
    };
    let left = 12;
    const meddle = () => {
      if (!random.chance(0.25) || left-- <= 0) return;
      const kind = random.pick(Object.keys(talk));
      talk[kind]();
      counts[kind] += 1;
    };
    for (let resumes = 0; statusOf(run) !== "completed"; resumes++) {
      assert(resumes < 60, "resumes and answers do not lead to the end");
      playUntilStopped(random, run, judge, { isAway: true, meddle, lucky: resumes > 5 });
      assertStopped(run);
      if (waitsForAnswer(run)) {
        assert.deepEqual(
          reasonOf(run).nodes.map(({ id }) => id),
          openQuestions(run, reasonOf(run).kind).map(({ step }) => step),
        );
        counts.waits += 1;
      }
      playUntilStopped(random, run, judge, { meddle, lucky: resumes > 5 });
      assertStopped(run);
      accepted({ type: "resume" });
    }
    assert.deepEqual([openQuestions(run), agentStepsLeft(run)], [[], []]);
    counts.late += unseenNotes(run).length;
  });
  assert(Math.min(...Object.values(counts)) > 50, JSON.stringify(counts));
});

const agent = (id, more = {}) => ({
  kind: "agent",
  id,
  prompt: ["do"],
  dependsOn: [],
  maxAttempts: 1,
  onFailure: "abort",
  ...more,
});

function story(...steps) {
  const run = runOf({ name: "t", description: "", inputs: [], steps });
  const submit = (request) => transition(run, request, { at: 1, liveness: () => "dead" });
  const report = (step, end, text = "") => {
    submit({ type: "start", step });
    return submit({ type: "end", serial: run.serial, end, result: { text } });
  };
  return { run, submit, report };
}

test("a question is notified when it is asked, as `paused` if nothing else can move; the user's own pause is not", () => {
  const { run, submit, report } = story(agent("a"), agent("b"));
  expect(report("a", "question", "Which?").notify).toBe("question");
  expect(report("b", "completed").notify).toBe("paused");
  submit({ type: "reply", step: "a", result: { text: "That" } });
  expect(report("a", "question", "Sure?").notify).toBe("paused");
  submit({ type: "reply", step: "a", result: { text: "Yes" } });
  expect(submit({ type: "pause" })).toEqual({ events: [{ type: "paused" }], notify: undefined });
  expect(reasonOf(run)).toEqual({ kind: "paused" });
});

test("an answer that is sent twice counts once, and never answers the next question", () => {
  const { run, submit, report } = story(agent("a"));
  const answer = { type: "reply", step: "a", serial: 1, result: { text: "That" } };
  report("a", "question", "Which?");
  expect(submit({ ...answer, type: "answer", approved: true }).refusal.code).toBe("needs-answer");
  expect(submit(answer).events).toHaveLength(1);
  expect(submit(answer).events).toEqual([]);
  expect(submit({ ...answer, result: { text: "This" } }).refusal.code).toBe("stale-question");
  report("a", "question", "Sure?");
  expect(submit(answer).refusal.code).toBe("stale-question");
  expect(userMessagesOf(run)).toHaveLength(1);
});

test("a text passes an approval only if it is one of its choices", () => {
  const approval = (id) => agent(id, { kind: "approval", question: ["?"] });
  const { run, submit } = story(approval("plain"), approval("scope"));
  submit({ type: "open", step: "plain", seq: 0, opening: { question: "?" } });
  submit({ type: "open", step: "scope", seq: 0, opening: { question: "?", choices: ["all", "First part"] } });
  const reply = (step, text) => submit({ type: "reply", step, result: { text } }).refusal?.code;
  expect([reply("plain", "no"), reply("scope", "no"), reply("scope", " first PART")]).toEqual([
    "needs-approval",
    "needs-choice",
    undefined,
  ]);
  expect(run.nodes.get("scope").progress.result).toEqual({ text: "First part" });
  const meant = (choices) => ["２", "1", "3", "0", ""].map((text) => choiceMeantBy(choices, text) ?? "-").join("");
  expect([meant(["a", "b"]), meant(["2 spaces", "4 spaces"]), meant(["5", "1"])]).toEqual(["ba---", "-----", "-1---"]);
});

test("the redo that a late note is offered starts at the step to which work is sent back", () => {
  const sendsBack = { goto: "fix", maxLoops: 1, afterLoops: "pause" };
  const [plan, notes] = [agent("plan", { access: "read" }), agent("notes")];
  expect(stepToRedo(story(plan, notes, agent("fix"), agent("audit", { onFailure: sendsBack })).run).id).toBe("fix");
  expect(stepToRedo(story(plan, notes).run).id).toBe("notes");
});

test("a note that only the commit message's author is given stays unseen", () => {
  const { run, submit } = story(agent("commit", { verify: { argv: [["wfe"], ["commit"]] } }), agent("docs"));
  submit({ type: "tell", note: { text: "Use UTC" } });
  const unseenAfter = (step) => {
    submit({ type: "start", step });
    submit({ type: "note", step, serial: run.serial, heard: 1 });
    return unseenNotes(run).length;
  };
  expect([unseenAfter("commit"), unseenAfter("docs")]).toEqual([1, 0]);
});

test("after a failed command, the note is offered to the step that did the work, and not to its judge", () => {
  const { run, report } = story(
    agent("build"),
    agent("review", { dependsOn: ["build"], onFailure: { goto: "build", maxLoops: 1, afterLoops: "pause" } }),
    agent("check", { kind: "command", run: { shell: "false" }, dependsOn: ["review"] }),
  );
  report("build", "completed");
  report("review", "completed");
  report("check", "failed");
  expect(pauseRemedies(run)[0]).toEqual({ kind: "note", step: "build" });
});
