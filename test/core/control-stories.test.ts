import { expect, test } from "vitest";
import { transition } from "../../src/core/decide.ts";
import { readyNodes } from "../../src/core/ready-steps.ts";
import { awaitsCleanUp, reasonOf, statusOf, stepStatusOf } from "../../src/core/run-status.ts";
import { NEVER, nextActions } from "../../src/core/schedule.ts";
import { runOf } from "./random-workflow.ts";

const condition = { source: "x" };
const liveness = () => "dead";
const backTo = (goto) => ({ goto, maxLoops: 2, afterLoops: "abort" });
const workflowOf = (steps) => ({
  name: "t",
  description: "",
  inputs: [],
  steps: steps.map((step) => ({
    kind: "agent",
    prompt: ["do"],
    dependsOn: [],
    maxAttempts: 1,
    onFailure: "abort",
    ...step,
  })),
});

function scene(steps) {
  const run = runOf(workflowOf(steps));
  const clock = { at: 0, liveness };
  const refusalOf = (request) => transition(run, request, clock).refusal?.code;
  const submit = (request) => expect(refusalOf(request), JSON.stringify(request)).toBeUndefined();
  const open = (step, opening) => submit({ type: "open", step, seq: run.seq, opening });
  function attempt(step, end = "completed", facts = {}) {
    submit({ type: "start", step });
    const { fallback } = run.nodes.get(step).progress.attempt;
    submit({ type: "end", serial: run.serial, end, result: { text: `${step} ${end}` }, ...facts });
    return fallback;
  }
  function conclude(step, conclusion) {
    attempt(step);
    open(step, { conclusion });
  }
  const ready = () => [...readyNodes(run)].map(({ id }) => id);
  const statuses = () => run.top.nodes.map((node) => stepStatusOf(run, node)).join(" ");
  return { run, clock, refusalOf, submit, open, attempt, conclude, ready, statuses };
}

test("each round has fresh tries, the last one pauses the run, and a resume grants as many again", () => {
  const { run, submit, attempt, conclude } = scene([
    { id: "build", maxAttempts: 2, until: { condition, maxRounds: 2 } },
  ]);
  for (const round of [1, 2, 3, 4]) {
    attempt("build", "failed");
    conclude("build", { until: false });
    expect(reasonOf(run)?.node.progress.stop.cause).toBe(round % 2 ? undefined : "rounds");
    if (round % 2 === 0) submit({ type: "resume" });
  }
  expect(run.nodes.get("build").progress.rounds).toMatchObject({ current: 5, last: { text: "build completed" } });
  conclude("build", {});
  expect(statusOf(run)).toBe("completed");
});

test("findings stay open through the rounds of a rework, and a try's error does not", () => {
  const { run, attempt, conclude } = scene([
    { id: "build", maxAttempts: 2, until: { condition, maxRounds: 5 } },
    { id: "review", dependsOn: ["build"], onFailure: backTo("build") },
  ]);
  const notes = () => run.nodes.get("build").progress.notes.map(({ kind, addressed }) => [kind, addressed]);
  conclude("build", {});
  attempt("review", "rejected");
  attempt("build", "failed");
  conclude("build", { until: false });
  expect(notes()).toEqual([["finding", undefined]]);
  conclude("build", {});
  expect(notes()).toEqual([["finding", true]]);
});

test("a condition that cannot be evaluated pauses the run, and the work is not done again", () => {
  const { run, submit, attempt, open, ready } = scene([{ id: "build", until: { condition, maxRounds: 2 } }]);
  attempt("build");
  open("build", { error: "no such filter" });
  expect(reasonOf(run)).toMatchObject({ kind: "unavailable", blocked: true, error: "no such filter" });
  submit({ type: "resume" });
  expect(ready()).toEqual([]);
  open("build", { conclusion: {} });
  expect(statusOf(run)).toBe("completed");
});

test("an early end skips what has not started, and redoing its step brings that back", () => {
  const { submit, conclude, statuses } = scene([
    { id: "plan", finishWhen: condition },
    { id: "build", dependsOn: ["plan"] },
    { id: "beside" },
    { id: "busy" },
    { id: "tidy", dependsOn: ["plan", "build"], always: true },
    { id: "stop", dependsOn: ["build"], always: true },
  ]);
  submit({ type: "start", step: "busy" });
  conclude("plan", { finishWhen: true });
  expect(statuses()).toBe("completed skipped skipped running pending skipped");
  submit({ type: "resume", from: "plan" });
  expect(statuses()).toBe("pending pending pending pending pending pending");
});

test("a step that was sent back cannot end the workflow before its judge, but the judge can", () => {
  const { attempt, conclude, statuses } = scene([
    { id: "fix", finishWhen: condition },
    { id: "audit", dependsOn: ["fix"], onFailure: backTo("fix"), finishWhen: condition },
    { id: "commit", dependsOn: ["audit"] },
  ]);
  conclude("fix", { finishWhen: false });
  attempt("audit", "rejected");
  conclude("fix", { finishWhen: true });
  expect(statuses()).toBe("completed pending pending");
  conclude("audit", { finishWhen: true });
  expect(statuses()).toBe("completed completed skipped");
});

const SERVICE = [
  { id: "up" },
  { id: "fix", dependsOn: ["up"] },
  { id: "audit", dependsOn: ["fix"], onFailure: backTo("fix") },
  { id: "down", dependsOn: ["up", "fix"], always: true },
];

test("a clean-up waits for a judge that could reset it, and for the end of a pause", () => {
  const { run, submit, attempt, ready } = scene(SERVICE);
  for (const step of ["up", "fix"]) attempt(step);
  expect(ready()).toEqual(["audit"]);
  attempt("audit", "crashed");
  expect([statusOf(run), ready()]).toEqual(["paused", []]);
  submit({ type: "cancel", reason: "no" });
  expect([awaitsCleanUp(run), ready()]).toEqual([true, ["down"]]);
  attempt("down");
  expect([statusOf(run), awaitsCleanUp(run)]).toEqual(["failed", false]);
});

test("redoing a cancelled run's failed clean-up leaves the run cancelled", () => {
  const { run, submit, attempt, ready } = scene(SERVICE);
  attempt("up");
  submit({ type: "cancel", reason: "no" });
  attempt("down", "failed");
  submit({ type: "resume", from: "down" });
  expect(ready()).toEqual(["down"]);
  attempt("down");
  expect([run.cancelled, awaitsCleanUp(run), ready()]).toEqual(["no", false, []]);
});

test("a resume first finishes a clean-up that a kill cut short, and only the next one revives the work", () => {
  const { run, submit, attempt, statuses } = scene(SERVICE);
  attempt("up");
  attempt("fix", "failed");
  submit({ type: "start", step: "down" });
  submit({ type: "resume" });
  attempt("down");
  expect([statusOf(run), statuses()]).toEqual(["failed", "completed failed pending completed"]);
  submit({ type: "resume" });
  expect(statuses()).toBe("completed pending pending pending");
});

test("a nested workflow's clean-up runs before a goto discards it, and a redo that would is refused", () => {
  const inner = { id: "e2e", kind: "workflow", with: {}, workflow: workflowOf(SERVICE), dependsOn: ["build"] };
  const { refusalOf, open, attempt, ready } = scene([
    { id: "build" },
    inner,
    { id: "lint", dependsOn: ["build"], onFailure: backTo("build") },
  ]);
  attempt("build");
  open("e2e", { expansion: {} });
  attempt("e2e/up");
  expect(refusalOf({ type: "resume", from: "build" })).toBe("clean-up-owed");
  attempt("lint", "rejected");
  expect(ready()).toEqual(["e2e/down"]);
  attempt("e2e/down");
  expect(ready()).toEqual(["build"]);
});

test("a step goes through its fallbacks without a try, others go on meanwhile, and the first reset ends the wait", () => {
  const [codex, haiku] = [{ provider: "codex" }, { provider: "claude", model: "haiku" }];
  const { run, clock, submit, attempt, ready } = scene([
    { id: "a", fallback: [codex, haiku] },
    { id: "b", fallback: [] },
    { id: "c", provider: "qwen" },
  ]);
  const out = (resetAt) => attempt("a", "unavailable", { resetAt, providers: { provider: "claude" } });
  expect([out(90_000), ready()]).toEqual([undefined, ["c", "a"]]);
  expect([out(50_000), out(70_000), ready(), statusOf(run)]).toEqual([codex, haiku, ["c"], "running"]);
  attempt("c");
  expect(reasonOf(run)).toMatchObject({ kind: "unavailable" });
  const waiting = () => nextActions(run, { ...clock, outageRetries: { count: 0, unfinished: 0 } });
  expect([nextActions(run, clock).wakeAt, waiting().wakeAt]).toEqual([NEVER, 51_000]);
  clock.at = 51_000;
  expect(waiting().recover).toBe(true);
  submit({ type: "recover" });
  expect([attempt("a"), run.nodes.get("a").progress.tries, ready()]).toEqual([codex, 1, []]);
});
