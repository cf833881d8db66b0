import assert from "node:assert/strict";
import { apply } from "../../src/core/apply-event.ts";
import { transition } from "../../src/core/decide.ts";
import { isolatingNodes } from "../../src/core/isolated-trees.ts";
import { readyNodes, unevaluatedNodes } from "../../src/core/ready-steps.ts";
import { fromState, toState } from "../../src/core/run-state-conversion.ts";
import { statusOf } from "../../src/core/run-status.ts";
import { allNodes, declaringNode, isDone, lineage, sibling } from "../../src/core/step-tree-queries.ts";

import { controlReferee } from "./control-referee.ts";

const stored = (value) => JSON.parse(JSON.stringify(value));
const ids = (nodes) => [...nodes].map((node) => node.id).sort();

/** From the steps' own `dependsOn`, not from the core's counts. */
function ancestorsOf(run, node) {
  const found = new Set();
  const visit = (from) => {
    for (const id of from.step.dependsOn) {
      const ancestor = sibling(run, from, id);
      if (!found.has(ancestor)) visit(ancestor);
      found.add(ancestor);
    }
  };
  // A clean-up, with all that is in it, does not wait for its ancestors to succeed.
  const line = lineage(node);
  const cleanUp = line.findIndex((each) => each.step.always);
  for (const each of cleanUp < 0 ? line : line.slice(0, cleanUp)) visit(each);
  return [...found];
}

/** Makes requests of a run, and judges each event on a second run that knows only the journal. */
export function referee(run) {
  const replayed = fromState(stored(toState(run)));
  const owed = [];
  const rounds = new Map();
  const control = controlReferee(replayed);
  let at = 0;

  function judgeBeginning(node) {
    for (const ancestor of ancestorsOf(replayed, node))
      assert(isDone(ancestor), `${node.id} began before ${ancestor.id}`);
    for (const { id, step, progress } of ancestorsOf(replayed, node))
      if (step.isolate === true && progress.phase === "completed" && progress.isolation)
        assert.equal(progress.isolation.outcome, "merged", `${node.id} began before ${id} was merged`);
    assert(node.progress.tries < node.step.maxAttempts, `${node.id} passed its tries`);
    const isNew = node.progress.phase === "pending";
    const allowed = lineage(node).some(({ step }) => step.always) ? ["running", "failed"] : ["running"];
    assert(!isNew || allowed.includes(statusOf(replayed)), `${node.id} began in a run that was not running`);
    if (declaringNode(node) !== node && isNew) {
      const busy = node.group.nodes.filter(({ progress }) => progress.attempt || progress.phase === "granted");
      assert(busy.length < (node.step.maxParallel ?? Infinity), `${node.id} passed max_parallel`);
    }
    const heard = lineage(node).flatMap(({ progress }) => progress.notes ?? []);
    for (const debt of owed.filter(({ target, paid }) => target === node.id && !paid)) {
      if (replayed.gotos.some(({ findings }) => findings.text === debt.text)) {
        assert(!isNew, `${node.id} began while a goto to it waited`);
      } else {
        assert(
          heard.some(({ result }) => result.text === debt.text),
          `${node.id} never heard "${debt.text}"`,
        );
        debt.paid = true;
      }
    }
  }

  /** The other steps that are being done again after a conflict, in an attempt at work, for the same tree. */
  const rivalsOf = (node) =>
    allNodes(replayed).filter(
      (each) =>
        each !== node &&
        each.progress.conflicted &&
        each.progress.phase === "running" &&
        isolatingNodes(each)[1] === isolatingNodes(node)[1],
    );

  function judgeIsolation(event, node) {
    const { phase, last, conflicted, isolation, writes } = node.progress;
    if (event.type === "started" && conflicted) assert.deepEqual(ids(rivalsOf(node)), [], `${node.id} may lose twice`);
    if (event.type === "claimed" && node.step.writes?.[0][0].source)
      assert(writes, `${node.id} worked without its writes`);
    if (event.type === "isolated") assert(!isolation?.outcome, `${node.id} lost finished work`);
    if (event.type !== "merged" && event.type !== "conflicted") return;
    assert.equal(last.end, "completed", `${node.id} was merged without having completed`);
    assert((node.step.isolate === "hold" ? ["completed", "evaluating"] : ["merging"]).includes(phase));
    assert.notEqual(isolation.outcome, "merged", `${node.id} was merged twice`);
    if (phase === "merging" && !conflicted) assert.deepEqual(ids(rivalsOf(node)), [], `${node.id} did not wait`);
    if (event.type === "conflicted") forgetChildren(node);
  }

  /** A workflow that is done again starts with new steps, and so with fresh loops. */
  function forgetChildren({ id }) {
    const isChild = (other) => other.startsWith(`${id}/`);
    for (const source of [...rounds.keys()].filter(isChild)) rounds.delete(source);
    for (const debt of owed) debt.paid ||= isChild(debt.target);
  }

  function judge(event) {
    const node = replayed.nodes.get(event.step);
    if (node) judgeIsolation(event, node);
    if (event.type === "repeated") forgetChildren(node);
    if (["started", "asked", "expanded"].includes(event.type)) judgeBeginning(node);
    if (event.type === "ended" && event.end === "completed" && node.step.verify && !node.children) {
      assert(node.progress.claim, `${node.id} completed without its verify`);
    }
    if (event.type === "decided") assert.notEqual(node.progress.last.end, "question", `${node.id} failed by asking`);
    if (event.type === "decided" && event.action.action === "retry")
      assert.notEqual(node.progress.last.end, "rejected");
    if (event.type === "decided" && event.action.action === "goto") {
      owed.push({ target: event.action.target, text: node.progress.result.text });
      const source = declaringNode(node).id;
      if (!replayed.gotos.some((goto) => goto.source === source)) rounds.set(source, (rounds.get(source) ?? 0) + 1);
      assert((rounds.get(source) ?? 0) <= node.step.onFailure.maxLoops, `${node.id} passed its loops`);
    }
    if (event.type === "revived" && event.loops) rounds.delete(declaringNode(node).id);
    if (event.type === "redone") rounds.clear();
    if (event.type === "undo-reverted") {
      // The findings that were owed belong to a state that is gone, and the loops count as they did before the undo.
      owed.length = 0;
      rounds.clear();
    }
  }

  return {
    control,
    /** Lets time pass. */
    wait: (ms) => (at += ms),
    /** Gives the refusal, if there is one. */
    submit(request) {
      const before = JSON.stringify(toState(run));
      const outcome = transition(run, request, { at: ++at, liveness: () => "dead" });
      if (outcome.refusal) {
        assert.equal(JSON.stringify(toState(run)), before, "a refusal changed the run");
        return outcome.refusal;
      }
      for (const event of stored(outcome.events)) {
        judge(event);
        control.before(event, at);
        apply(replayed, event, at);
        control.after(event);
      }
      return undefined;
    },
    /** The journal gives the snapshot, and the snapshot gives a run that would decide alike. */
    compare() {
      const snapshot = stored(toState(run));
      assert.deepEqual(stored(toState(replayed)), snapshot);
      const reopened = fromState(snapshot);
      assert.equal(statusOf(reopened), statusOf(run));
      for (const set of Object.keys(run.tally).filter((name) => name !== "offering"))
        assert.deepEqual(ids(reopened.tally[set]), ids(run.tally[set]), set);
      for (const list of [readyNodes, unevaluatedNodes])
        assert.equal([...list(reopened)].length, [...list(run)].length);
      for (const node of run.nodes.values())
        for (const key of ["innerCleanUps", "blockers", "cleared"])
          assert.equal(reopened.nodes.get(node.id)[key], node[key]);
      assert.deepEqual(ids(allNodes(run)), [...run.nodes.keys()].sort());
    },
  };
}
