// Plays a run as its drivers, agents and user might, with choices that follow from a seed.
import assert from "node:assert/strict";
import fc from "fast-check";
import { finishWhenOf, outputsOf, untilOf } from "../../src/core/conclusions.ts";
import { nodesLackingTree } from "../../src/core/isolated-trees.ts";
import { dueMerges, heldNodes } from "../../src/core/merges.ts";
import { openQuestions } from "../../src/core/questions.ts";
import { readyNodes, unevaluatedNodes } from "../../src/core/ready-steps.ts";
import { reasonOf, statusOf } from "../../src/core/run-status.ts";
import { awaitsOutputs, awaitsWhen, awaitsWrites, isDone, kindOf } from "../../src/core/step-tree-queries.ts";
import { dice, TREE } from "./random-workflow.ts";

export const forSeeds = (numRuns, play) =>
  fc.assert(
    fc.property(fc.noShrink(fc.noBias(fc.integer())), (seed) => play(dice(seed))),
    { seed: 20261225, numRuns: numRuns * Number(process.env.WFE_PROPERTY_SCALE ?? 1) },
  );

export function assertStopped(run) {
  const status = statusOf(run);
  assert.notEqual(status, "running", "the run is wedged");
  assert.equal(reasonOf(run) === undefined, status === "completed");
  if (status !== "completed") return;
  assert(run.top.nodes.every(isDone));
  assert.equal(run.tally.cleanUps.size, 0, "a run completed before its clean-up");
  assert.equal(run.outputs !== undefined, run.workflow.outputs !== undefined);
}

/** The settings under which every agent is played. */
export const PROVIDER_DEFAULTS = { provider: "claude", fallback: [{ provider: "qwen" }] };

function conclusion(random, node, text, lucky) {
  if (untilOf(node) && !lucky && random.chance(0.5)) return { until: false };
  return { outputs: outputsOf(node) && { text: "", data: text }, finishWhen: finishWhenOf(node) && random.chance(0.5) };
}

function evaluation(random, run, node, text, lucky) {
  if (random.chance(lucky ? 0.01 : 0.05)) return { error: text };
  if (awaitsOutputs(run)) return { outputs: { text: "", data: text } };
  if (node.progress.phase === "evaluating") return { conclusion: conclusion(random, node, text, lucky) };
  if (awaitsWhen(node)) return { when: random.chance(0.7) };
  if (awaitsWrites(node)) return { writes: [text] };
  if (kindOf(node) === "approval") return { question: "?", choices: random.pick([undefined, ["a", "b"]]) };
  return { expansion: kindOf(node) === "each" ? { items: Array(random.below(4)).fill(0) } : {} };
}

const referralOf = (text) => ({ subject: { about: "tests", files: [[text, null]] }, question: "?", ifRejected: text });

function mergeResult(random, { id: step, progress }, text, lucky) {
  const trouble = [{ conflicts: [text] }, { conflicts: [text] }, { conflicts: [text], pause: text }, { pause: text }];
  const outcome = lucky || progress.phase !== "merging" || random.chance(0.6) ? {} : random.pick(trouble);
  return { type: "merge", step, serial: progress.isolation.serial, ...outcome };
}

function attemptResult(random, node, text, lucky) {
  const { progress, step } = node;
  const [owner] = nodesLackingTree(node);
  if (owner)
    return { type: "isolate", step: owner.id, serial: owner.progress.attempt?.serial ?? 0, from: TREE, position: 0 };
  const wrong =
    step.kind === "agent" && !progress.claim ? ["rejected", "rejected", "unavailable", "question", "question"] : [];
  const end =
    lucky || random.chance(0.6) ? "completed" : random.pick([...wrong, "failed", "failed", "crashed", "interrupted"]);
  const check = progress.claim && { command: "true", passed: end === "completed" };
  const referral = check && random.chance(0.3) ? referralOf(text) : undefined;
  const providers = end === "unavailable" && random.chance(0.85) ? PROVIDER_DEFAULTS : undefined;
  const facts = { end, result: { text }, checked: !!check, check, referral, providers };
  return { type: "end", serial: progress.attempt.serial, ...facts };
}

function answerTo(random, { kind, step, serial, choices }, text, lucky) {
  const named = { step, serial: random.pick([serial, undefined]) };
  if (kind === "question") return { type: "reply", ...named, result: { text } };
  if (!lucky && random.chance(0.3)) return { type: "answer", ...named, approved: false, result: { text } };
  if (choices.length > 0) return { type: "reply", ...named, result: { text: random.pick(choices) } };
  return { type: "answer", ...named, approved: true, result: { text } };
}

/** All that a driver or the user could do now. A user who `isAway` answers nothing. */
function moves(random, run, text, { lucky, isAway }) {
  return [
    ...[...unevaluatedNodes(run)].map((node) => ({
      type: "open",
      step: node.id,
      seq: run.seq,
      opening: evaluation(random, run, node, text, lucky),
    })),
    ...[...readyNodes(run)].map(({ id }) => ({ type: "start", step: id })),
    ...[...run.tally.busy]
      .filter(({ progress }) => progress.attempt)
      .map((node) => attemptResult(random, node, text, lucky)),
    ...[...dueMerges(run), ...(random.chance(0.1) ? heldNodes(run) : [])].map((node) =>
      mergeResult(random, node, text, lucky),
    ),
    ...(isAway ? [] : openQuestions(run)).map((open) => answerTo(random, open, text, lucky)),
  ];
}

export function playUntilStopped(
  random,
  run,
  { submit, compare },
  { lucky = false, isAway = false, meddle = undefined } = {},
) {
  for (let turn = 0; ; turn++) {
    assert(turn < 50_000, "the run never ends");
    const request = random.pick(moves(random, run, `r${run.seq}`, { lucky, isAway }));
    if (!request) break;
    assert.equal(submit(request), undefined, JSON.stringify(request));
    if (turn < 60) meddle?.();
    if (random.chance(0.05)) compare();
  }
  compare();
}
