// Judges loops, clean-ups, early ends and fallbacks from the journal, with accounts of its own and not the core's.
import assert from "node:assert/strict";
import { statusOf } from "../../src/core/run-status.ts";
import { allNodes, declaringNode, isDone, lineage, needsEvaluation } from "../../src/core/step-tree-queries.ts";
import { PROVIDER_DEFAULTS } from "./random-play.ts";

const BEGINS = ["started", "asked", "expanded"];
const isAlways = (node) => node.step.always && declaringNode(node) === node;
const isOver = (node) => isDone(node) || node.progress.stop?.action === "abort";
const keyOf = ({ provider, model }) => `${provider}/${model ?? ""}`;

function upstreamOf(node, found = new Set()) {
  for (const other of node.group.nodes)
    if (node.step.dependsOn.includes(other.step.id) && !found.has(other)) upstreamOf(other, found.add(other));
  return found;
}

export function controlReferee(run) {
  /** The clean-ups whose work has begun since they last ended. */
  const debts = new Set();
  /** The clean-ups that the user, or a goto, has asked to be done again. */
  const wished = new Set();
  const completions = new Map();
  const rounds = new Map();
  const outUntil = new Map();
  const seen = {
    afterFailure: 0,
    afterCancel: 0,
    nested: 0,
    unneeded: 0,
    rounds: 0,
    finished: 0,
    continued: 0,
    fallbacks: 0,
  };
  let wasOver = new Set();

  function judgeCleanUp(node) {
    assert(debts.has(node.id) || wished.has(node.id), `${node.id} ran although its work had not begun`);
    const upstream = upstreamOf(node);
    for (const other of run.tally.busy) {
      const isAtWork = other.progress.attempt && lineage(other).some((each) => upstream.has(each));
      assert(
        !isAtWork || !node.step.dependsOn.includes(lineage(other).find((each) => upstream.has(each)).step.id),
        `${node.id} ran beside ${other.id}`,
      );
    }
    const isOrdinary = statusOf(run) === "running" && !node.group.parent && node.progress.startedAt === undefined;
    for (const judge of isOrdinary ? node.group.nodes.filter((each) => !isDone(each)) : []) {
      const couldReset = [...upstream].some(({ step }) => step.id === judge.step.onFailure.goto);
      assert(
        !couldReset || [...upstreamOf(judge)].some(isAlways),
        `${node.id} ran while ${judge.id} could send its work back`,
      );
    }
    if (statusOf(run) === "failed") seen[run.cancelled === undefined ? "afterFailure" : "afterCancel"] += 1;
    if (node.group.parent) seen.nested += 1;
  }

  function judgeProvider({ step, progress }, { fallback }) {
    if (step.kind !== "agent" || progress.claim || progress.phase === "granted") return;
    const choices = [{ provider: step.provider ?? "claude" }, ...(step.fallback ?? PROVIDER_DEFAULTS.fallback)];
    const first = choices.find((choice) => !outUntil.has(keyOf(choice)));
    assert(first, `${step.id} started although all its providers were unavailable`);
    assert.equal(keyOf(fallback ?? choices[0]), keyOf(first));
    if (fallback) seen.fallbacks += 1;
  }

  function judgeEarlyEnd(node, by) {
    assert(!node.step.always && node.group === by.group, `${by.id} skipped ${node.id}`);
    assert(node.step.kind === "approval" || node.progress.tries === 0, `${node.id} was skipped after it had started`);
    assert(!run.gotos.some(({ source }) => source === node.id), `${node.id} will not see the work that it sent back`);
    seen.finished += 1;
  }

  function before(event, at) {
    const node = run.nodes.get(event.step);
    wasOver = new Set(allNodes(run).filter((each) => isAlways(each) && isOver(each)));
    if (BEGINS.includes(event.type)) {
      if (isAlways(node)) judgeCleanUp(node);
      for (const each of lineage(node))
        for (const other of each.group.nodes)
          if (isAlways(other) && other.step.dependsOn.includes(each.step.id) && !other.progress.waived)
            debts.add(other.id);
    }
    if (event.type === "started" && !needsEvaluation(node)) judgeProvider(node, event);
    if (event.type === "ended" && event.providers) {
      const choice = node.progress.attempt.fallback ?? { provider: node.step.provider ?? "claude" };
      outUntil.set(keyOf(choice), at + 30_000);
    }
    for (const choice of event.choices?.[0]?.provider ? event.choices : [])
      assert(at >= outUntil.get(keyOf(choice)), `${choice.provider} was not left alone`);
    if (event.type === "recovered")
      for (const key of event.choices?.map(keyOf) ?? [...outUntil.keys()]) outUntil.delete(key);
    if (event.type === "repeated") {
      const count = event.round === 1 ? 1 : (rounds.get(node.id) ?? 0) + 1;
      assert(count <= node.step.until.maxRounds, `${node.id} passed its rounds`);
      rounds.set(node.id, event.isLast ? 0 : count);
      assert.equal(node.progress.last.end, "completed");
      seen.rounds += 1;
    }
    if (event.type === "skipped" && event.cause === "finish") judgeEarlyEnd(node, run.nodes.get(event.by));
    if (event.type === "skipped" && event.cause === "unneeded") {
      assert(!debts.has(node.id), `${node.id} was skipped although its work had begun`);
      seen.unneeded += 1;
    }
    if (event.type === "decided" && event.action.action === "continue") seen.continued += 1;
    if (event.type === "decided" && event.action.action === "goto") wished.add(event.action.target);
    if (event.type === "redone" || event.type === "revived")
      for (const { id } of node ? lineage(node) : []) wished.add(id);
  }

  function after(event) {
    if (event.type === "undo-reverted") {
      // The accounts belong to a state that is gone.
      rounds.clear();
      debts.clear();
      for (const { id } of run.tally.cleanUps) debts.add(id);
      return;
    }
    for (const id of debts) assert(run.nodes.has(id), `${id} was discarded without having run`);
    for (const node of allNodes(run).filter((each) => isAlways(each) && isOver(each) && !wasOver.has(each))) {
      debts.delete(node.id);
      if (!run.gotos.some(({ target }) => target === node.id)) wished.delete(node.id);
      if (node.progress.phase === "completed") completions.set(node.id, (completions.get(node.id) ?? 0) + 1);
    }
  }

  return { before, after, debts, completions, seen };
}
