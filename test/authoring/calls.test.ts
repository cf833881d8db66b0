// The numbers of a plan, against the core itself on random workflows.
import { expect, test } from "vitest";
import { planOf } from "../../src/authoring/plan.ts";
import { submit } from "../../src/authoring/simulation.ts";
import { finishWhenOf, roundOf, untilOf } from "../../src/core/conclusions.ts";
import { awaitsReset } from "../../src/core/goto.ts";
import { mayConclude, outputsNode, readyNodes, unevaluatedNodes } from "../../src/core/ready-steps.ts";
import { statusOf } from "../../src/core/run-status.ts";
import { awaitsWhen, declaringNode, isInstance, kindOf, lineage } from "../../src/core/step-tree-queries.ts";
import { dice, randomWorkflow, runOf, withControlKeys } from "../core/random-workflow.ts";

const SEEDS = 400 * Number(process.env.WFE_PROPERTY_SCALE ?? 1);
const ITEMS = 2;
const UNKNOWN = { source: "loop", path: ["loop"] };
const NEVER = { source: "false" };

/** A plan cannot know `loop`. Every list has `ITEMS` items, and at most one is not known. */
function withExpressions(workflow, random, open = { lists: 1 }) {
  if (workflow.outputs) workflow.outputs = { out: [UNKNOWN] };
  for (const step of workflow.steps) {
    if (step.when) step.when.condition = random.chance(0.7) ? UNKNOWN : NEVER;
    if (step.until) step.until.condition = UNKNOWN;
    if (step.finishWhen) step.finishWhen = UNKNOWN;
    const isOpen = step.forEach && open.lists-- > 0 && random.chance(0.5);
    if (step.forEach) step.forEach = isOpen ? UNKNOWN : { source: "[1,2]" };
    if (step.workflow) withExpressions(step.workflow, random, open);
  }
  return workflow;
}

async function boundsOf(workflow) {
  const { calls } = await planOf(
    { path: "/nowhere/run.json", run: runOf(workflow), warn: ({ en }) => expect.fail(en), isSimulated: true },
    new Map(),
  );
  const total = (end) => [...calls.perItem.values()].reduce((sum, range) => sum + ITEMS * range[end], calls[end]);
  const ofStep = (id) =>
    (calls.perStep.get(id)?.greatest ?? 0) *
    ([...calls.perItem.keys()].some((list) => `${id}/`.startsWith(`${list}/`)) ? ITEMS : 1);
  return { least: total("least"), greatest: total("greatest"), exact: calls.exact, ofStep };
}

/** Every other workflow has rounds, clean-ups, early ends, `continue`, outputs and fallbacks. */
async function planned(seed) {
  const random = dice(seed);
  const plain = randomWorkflow(random, seed % 3 > 0);
  const workflow = withExpressions(seed % 2 ? plain : withControlKeys(random, plain), random);
  return { random, workflow, ...(await boundsOf(workflow)) };
}

function openingOf(run, node, { when, isDone, finishes }) {
  if (outputsNode(run) === node) return { outputs: { text: "" } };
  if (mayConclude(node))
    return { conclusion: { until: untilOf(node) && isDone(node), finishWhen: finishWhenOf(node) && finishes() } };
  if (awaitsWhen(node)) return { when: node.step.when.condition !== NEVER && when() };
  if (kindOf(node) === "approval") return { question: "?" };
  return { expansion: kindOf(node) === "each" ? { items: Array(ITEMS).fill(0) } : {} };
}

/** Plays a run to its end, and counts the calls. `choose` picks an open attempt and its end. */
function play(workflow, player) {
  const { choose, starts = () => true, cancels = () => false } = player;
  const run = runOf(workflow);
  const [perStep, result] = [new Map(), { text: "" }];
  const count = (node, calls) => {
    const id = node.id.replace(/\[\d+\]/g, "");
    if (node.step.kind === "agent") perStep.set(id, (perStep.get(id) ?? 0) + calls);
  };
  for (;;) {
    if (cancels()) submit(run, { type: "cancel", reason: "enough" });
    const [[unopened], [ready], [asker]] = [unevaluatedNodes(run), readyNodes(run), run.tally.questions];
    const open = [...run.tally.busy, ...run.tally.asking].filter((node) => node.progress.attempt);
    if (unopened && (open.length === 0 || starts())) {
      submit(run, { type: "open", step: unopened.id, seq: run.seq, opening: openingOf(run, unopened, player) });
    } else if (ready && (open.length === 0 || starts())) {
      submit(run, { type: "start", step: ready.id });
      count(ready, 1);
    } else if (asker && (open.length === 0 || starts()) && submit(run, { type: "reply", step: asker.id, result })[0]) {
      // A cancel refuses the answer, and the other steps then go on.
    } else if (open.length > 0) {
      const [node, end] = choose(open, run);
      const { phase, attempt } = node.progress;
      const providers = end === "unavailable" ? { provider: "claude" } : undefined;
      if (phase === "asking") submit(run, { type: "answer", step: node.id, approved: end === "completed", result });
      else submit(run, { type: "end", serial: attempt.serial, end, result, checked: true, providers });
      if (end === "question" || end === "unavailable") count(node, -1);
    } else
      return { calls: [...perStep.values()].reduce((sum, calls) => sum + calls, 0), perStep, status: statusOf(run) };
  }
}

const hasTries = ({ step, progress }) => step.kind !== "approval" && progress.tries < step.maxAttempts;

const hasLoops = (run, node) => (run.loops.get(declaringNode(node).id) ?? 0) < (node.step.onFailure.maxLoops ?? 0);

const isInLastRound = (node) => roundOf(node) >= (untilOf(node)?.maxRounds ?? 1);

/** Fails every try but the last, and sends work back only when nothing else is left to do, one goto at a time. */
function costliest(open, run) {
  const trying = open.find(hasTries);
  if (trying) return [trying, "failed"];
  const isJudge = (node) =>
    hasLoops(run, node) && isInLastRound(node) && (!isInstance(node) || node.position === ITEMS - 1);
  const passing = open.find((node) => !isJudge(node) || lineage(node).some((each) => awaitsReset(run, each)));
  if (passing) return [passing, "completed"];
  const depth = (node) => lineage(declaringNode(node)).length;
  return [open.toSorted((a, b) => depth(b) - depth(a))[0], "rejected"];
}

const COSTLIEST = { when: () => true, isDone: isInLastRound, finishes: () => false, choose: costliest };

const passes = ([node]) => [node, "completed"];

function erraticPlayer(random, costlyOdds) {
  const erratic = (open) => {
    const node = random.pick(open);
    if (node.step.kind === "agent" && random.chance(0.1))
      return [node, random.pick(["question", "question", "unavailable"])];
    if (hasTries(node) && random.chance(0.9)) return [node, "failed"];
    return [node, random.pick(["completed", "completed", "completed", "rejected", "rejected", "failed"])];
  };
  const cancelOdds = random.pick([0, 0, 0.02]);
  return {
    when: () => random.chance(0.9),
    isDone: (node) => random.chance(isInLastRound(node) ? 0.9 : 0.1),
    finishes: () => random.chance(0.4),
    starts: () => random.chance(0.8),
    cancels: () => random.chance(cancelOdds),
    choose: (open, run) => (random.chance(costlyOdds) ? costliest(open, run) : erratic(open)),
  };
}

test("no run passes the greatest number of calls, and the costliest reaches one that is called exact", async () => {
  const exactPlans = [0, 0];
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { random, workflow, greatest, exact, ofStep } = await planned(seed);
    const players = [COSTLIEST, ...[0, 0, 0.85, 0.85, 0.85].map((odds) => erraticPlayer(random, odds))];
    const runs = players.map((player) => play(workflow, player));
    // Step by step, so that one step's unused calls cannot hide another's excess.
    const excess = runs.flatMap(({ perStep }) => [...perStep].filter(([id, calls]) => calls > ofStep(id)));
    expect(excess, `seed ${seed}`).toEqual([]);
    expect(Math.max(...runs.map(({ calls }) => calls)), `seed ${seed}`).toBeLessThanOrEqual(greatest);
    if (exact) expect(runs[0].calls, `seed ${seed}`).toBe(greatest);
    if (exact) exactPlans[seed % 2] += 1;
  }
  expect(Math.min(...exactPlans)).toBeGreaterThan(SEEDS / 6);
});

const hasEarlyEnd = ({ steps }) =>
  steps.some((step) => step.finishWhen || (step.workflow && hasEarlyEnd(step.workflow)));

test("no run in which every step passes makes fewer than the least, and without an early end one makes just that", async () => {
  for (let seed = 1; seed <= SEEDS; seed++) {
    const { random, workflow, least } = await planned(seed);
    const cheapest = { when: () => false, isDone: () => true, finishes: () => true, choose: passes };
    const { calls, status } = play(workflow, cheapest);
    const sometimes = () => random.chance(0.5);
    const other = play(workflow, { ...cheapest, when: sometimes, finishes: sometimes, starts: sometimes });
    expect([status, other.status], `seed ${seed}`).toEqual(["completed", "completed"]);
    expect(Math.min(calls, other.calls), `seed ${seed}`).toBeGreaterThanOrEqual(least);
    if (!hasEarlyEnd(workflow)) expect(calls, `seed ${seed}`).toBe(least);
  }
});

/** Agent steps, each of which depends on the one before unless it says otherwise. */
const chain = (...steps) => ({
  name: "chain",
  description: "",
  inputs: [],
  steps: steps.map((keys, at) => ({
    ...{ id: `s${at}`, kind: "agent", prompt: ["do"], maxAttempts: 1, onFailure: "abort" },
    dependsOn: at > 0 ? [`s${at - 1}`] : [],
    ...keys,
  })),
});
const rounds = (maxRounds) => ({ until: { condition: UNKNOWN, maxRounds } });
const backTo = (goto, maxLoops) => ({ onFailure: { goto, maxLoops, afterLoops: "pause" } });
const nested = (...steps) => ({ kind: "workflow", with: {}, workflow: chain(...steps) });

test.each([
  ["each round has fresh tries", chain({ ...rounds(5), maxAttempts: 2 }), 1, 10],
  ["a goto restarts the rounds", chain(rounds(4), backTo("s0", 2)), 2, 15],
  ["each item has its own rounds", chain({ ...rounds(3), forEach: { source: "[1,2]" } }), 2, 6],
  ["each round of a workflow has fresh loops", chain({ ...rounds(3), ...nested({}, backTo("s0", 2)) }), 2, 18],
  ["but a goto gives it none", chain({ ...rounds(2), ...nested({}, backTo("s0", 1)) }, backTo("s0", 1)), 3, 16],
  ["an early end spares what follows", chain({}, { finishWhen: UNKNOWN }, {}, {}), 2, 4],
  [
    "but not the clean-up of work that began",
    chain({ finishWhen: UNKNOWN }, { always: true }, {}, { always: true }),
    2,
    4,
  ],
  [
    "a clean-up waits for the judge of its work",
    chain({}, { always: true }, { dependsOn: ["s0"], ...backTo("s0", 2) }),
    3,
    7,
  ],
  ["a judge behind it has it run again", chain({}, { always: true }, backTo("s0", 2)), 3, 9],
  ["continue is no further try", chain({ onFailure: "continue", maxAttempts: 2 }, {}), 2, 3],
])("%s", async (_, workflow, least, greatest) => {
  expect(await boundsOf(workflow)).toMatchObject({ least, greatest, exact: true });
  expect(play(workflow, COSTLIEST)).toMatchObject({ calls: greatest, status: "completed" });
  expect(play(workflow, { isDone: () => true, finishes: () => true, choose: passes }).calls).toBe(least);
});

test("a clean-up runs again if a later judge resets its own judge, which then sends the work back", async () => {
  const judge = { dependsOn: ["s0", "s2"], ...backTo("s0", 1) };
  const workflow = chain({}, { always: true }, { dependsOn: [] }, judge, {
    dependsOn: ["s1", "s3"],
    ...backTo("s2", 1),
  });
  const verdicts = { s3: ["completed", "rejected"], s4: ["rejected"] };

  const { perStep } = play(workflow, { choose: ([node]) => [node, verdicts[node.id]?.shift() ?? "completed"] });

  expect([perStep.get("s1"), (await boundsOf(workflow)).ofStep("s1")]).toEqual([2, 2]);
});

test("a clean-up whose work is skipped still runs if a goto names it", async () => {
  const workflow = chain({ when: { condition: NEVER, perItem: false } }, { always: true }, backTo("s1", 2));

  expect(await boundsOf(workflow)).toMatchObject({ least: 1, greatest: 6, exact: false });
  expect(play(workflow, COSTLIEST).perStep.get("s1")).toBe(2);
});
