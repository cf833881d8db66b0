// The numbers of a plan, against the core itself on random workflows.
import { expect, test } from "vitest";
import { planOf } from "../../src/authoring/plan.ts";
import { submit } from "../../src/authoring/simulation.ts";
import { awaitsReset } from "../../src/core/goto.ts";
import { readyNodes, unevaluatedNodes } from "../../src/core/ready-steps.ts";
import { statusOf } from "../../src/core/run-status.ts";
import { awaitsWhen, declaringNode, isInstance, kindOf, lineage } from "../../src/core/step-tree-queries.ts";
import { dice, randomWorkflow, runOf } from "../core/random-workflow.ts";

const SEEDS = 300;
const ITEMS = 2;

/** A plan cannot know `loop`. Every list has `ITEMS` items, and at most one is not known. */
function withExpressions(workflow, random, open = { lists: 1 }) {
  for (const step of workflow.steps) {
    if (step.when) step.when.condition = { source: "loop", path: ["loop"] };
    const isOpen = step.forEach && open.lists-- > 0 && random.chance(0.5);
    if (step.forEach) step.forEach = isOpen ? { source: "loop", path: ["loop"] } : { source: "[1,2]" };
    if (step.workflow) withExpressions(step.workflow, random, open);
  }
  return workflow;
}

async function planned(seed) {
  const random = dice(seed);
  const workflow = withExpressions(randomWorkflow(random, seed % 3 > 0), random);
  const { calls } = await planOf(
    { path: "/nowhere/run.json", run: runOf(workflow), warn: ({ en }) => expect.fail(en), isSimulated: true },
    new Map(),
  );
  const total = (end) => [...calls.perItem.values()].reduce((sum, range) => sum + ITEMS * range[end], calls[end]);
  return { random, workflow, least: total("least"), greatest: total("greatest"), exact: calls.exact };
}

/** Plays a run to its end, and counts the calls. `choose` picks an open attempt and its end. */
function play(workflow, { when, choose, starts = () => true }) {
  const run = runOf(workflow);
  let calls = 0;
  for (;;) {
    const [unopened] = unevaluatedNodes(run);
    const [ready] = readyNodes(run);
    const open = [...run.tally.busy, ...run.tally.asking];
    if (unopened) {
      let opening = { expansion: kindOf(unopened) === "each" ? { items: Array(ITEMS).fill(0) } : {} };
      if (kindOf(unopened) === "approval") opening = { question: "?" };
      if (awaitsWhen(unopened)) opening = { when: when() };
      submit(run, { type: "open", step: unopened.id, seq: run.seq, opening });
    } else if (ready && (open.length === 0 || starts())) {
      submit(run, { type: "start", step: ready.id });
      if (ready.step.kind === "agent") calls += 1;
    } else if (open.length > 0) {
      const [node, end] = choose(open, run);
      const result = { text: "" };
      if (node.progress.phase === "asking")
        submit(run, { type: "answer", step: node.id, approved: end === "completed", result });
      else submit(run, { type: "end", serial: node.progress.attempt.serial, end, result, checked: true });
    } else return { calls, status: statusOf(run) };
  }
}

const hasTries = ({ step, progress }) => step.kind !== "approval" && progress.tries < step.maxAttempts;

const hasLoops = (run, node) => (run.loops.get(declaringNode(node).id) ?? 0) < (node.step.onFailure.maxLoops ?? 0);

/** Fails every try but the last, and sends work back only when nothing else is left to do, one goto at a time. */
function costliest(open, run) {
  const trying = open.find(hasTries);
  if (trying) return [trying, "failed"];
  const isJudge = (node) => hasLoops(run, node) && (!isInstance(node) || node.position === ITEMS - 1);
  const passing = open.find((node) => !isJudge(node) || lineage(node).some((each) => awaitsReset(run, each)));
  if (passing) return [passing, "completed"];
  const depth = (node) => lineage(declaringNode(node)).length;
  return [open.toSorted((a, b) => depth(b) - depth(a))[0], "rejected"];
}

test("no run passes the greatest number of calls, and the costliest reaches one that is called exact", async () => {
  let exactPlans = 0;
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { random, workflow, greatest, exact } = await planned(seed);
    const erratic = (open) => {
      const node = random.pick(open);
      if (hasTries(node) && random.chance(0.9)) return [node, "failed"];
      return [node, random.pick(["completed", "completed", "completed", "rejected", "failed"])];
    };
    const mostly = (open, run) => (random.chance(0.85) ? costliest(open, run) : erratic(open));
    for (const choose of [erratic, erratic, mostly, mostly, mostly]) {
      const { calls } = play(workflow, { when: () => random.chance(0.9), starts: () => random.chance(0.8), choose });
      expect(calls, `seed ${seed}`).toBeLessThanOrEqual(greatest);
    }
    const { calls } = play(workflow, { when: () => true, choose: costliest });
    if (exact) expect(calls, `seed ${seed}`).toBe(greatest);
    else expect(calls, `seed ${seed}`).toBeLessThanOrEqual(greatest);
    if (exact) exactPlans += 1;
  }
  expect(exactPlans).toBeGreaterThan(SEEDS / 3);
});

test("a run in which every step passes and every condition is false makes the least number of calls", async () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { workflow, least } = await planned(seed);
    const outcome = play(workflow, { when: () => false, choose: ([node]) => [node, "completed"] });
    expect(outcome, `seed ${seed}`).toEqual({ calls: least, status: "completed" });
  }
});
