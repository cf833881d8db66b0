import { newRun } from "../../src/core/run-state-conversion.ts";

/** Choices that all follow from one seed (mulberry32). */
export function dice(seed) {
  let state = seed;
  const fraction = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), 1 | state);
    mixed = (mixed + Math.imul(mixed ^ (mixed >>> 7), 61 | mixed)) ^ mixed;
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (count) => Math.floor(fraction() * count);
  return { below, chance: (odds) => fraction() < odds, pick: (list) => list[below(list.length)] };
}

function randomKind(random, allKinds, depth) {
  const kind = allKinds
    ? random.pick(["agent", "agent", "command", "approval", depth < 2 ? "workflow" : "agent"])
    : "agent";
  if (kind === "command") return { kind, run: { shell: "true" } };
  if (kind === "approval") return { kind, question: ["?"] };
  if (kind === "workflow") return { kind, with: {}, workflow: randomWorkflow(random, allKinds, depth + 1) };
  return { kind, prompt: ["do"], ...(allKinds && random.chance(0.2) && { verify: { shell: "true" } }) };
}

export function randomWorkflow(random, allKinds, depth = 0) {
  const steps = [];
  const ancestors = new Map();
  for (let count = 1 + random.below(depth ? 3 : 7), at = 0; at < count; at++) {
    const id = `s${at}`;
    const dependsOn = steps.filter(() => random.chance(0.45)).map((step) => step.id);
    ancestors.set(id, [...new Set(dependsOn.flatMap((other) => [other, ...ancestors.get(other)]))]);
    const ending = () => random.pick(["pause", "skip", "abort"]);
    const goto = { goto: random.pick([id, ...ancestors.get(id)]), maxLoops: random.below(3), afterLoops: ending() };
    const step = { id, dependsOn, maxAttempts: 1 + random.below(3), onFailure: random.chance(0.5) ? goto : ending() };
    if (allKinds && random.chance(0.25))
      Object.assign(step, { forEach: { source: "x" }, maxParallel: random.pick([1, 2, undefined]) });
    if (allKinds && random.chance(0.2))
      step.when = { condition: { source: "x" }, perItem: !!step.forEach && random.chance(0.5) };
    steps.push({ ...step, ...randomKind(random, allKinds, depth) });
  }
  // The order of the file need not be that of the graph.
  if (random.chance(0.3)) steps.reverse();
  return { name: "random", description: "", inputs: [], steps };
}

/** A workflow with steps of every kind, some of which have `isolate` or `writes`. */
export function fullWorkflow(random, workflow = randomWorkflow(random, true)) {
  for (const step of workflow.steps) {
    if (random.chance(0.3)) step.isolate = random.pick([true, true, true, "hold"]);
    if (random.chance(0.15)) step.writes = [[random.pick(["docs/", { source: "x" }])]];
    if (step.workflow) fullWorkflow(random, step.workflow);
  }
  return workflow;
}

const FALLBACKS = [[], [{ provider: "codex" }], [{ provider: "codex" }, { provider: "claude", model: "haiku" }]];

function addAgentKeys(random, step, steps) {
  if (random.chance(0.3)) step.provider = "codex";
  if (random.chance(0.4)) step.fallback = random.pick(FALLBACKS);
  if (random.chance(0.2)) step.effort = "high";
  const earlier = steps.find(({ id, kind, forEach }) => step.dependsOn.includes(id) && kind === "agent" && !forEach);
  if (earlier && random.chance(0.5)) step.continues = earlier.id;
}

/** Adds loops, clean-ups, early ends, `continue`, outputs and fallbacks, wherever a template may have them. */
export function withControlKeys(random, workflow) {
  const condition = { source: "x" };
  if (random.chance(0.3)) workflow.outputs = { out: [condition] };
  for (const step of workflow.steps) {
    const works = step.kind !== "approval";
    if (works && step.dependsOn.length > 0 && random.chance(0.35)) {
      step.always = true;
      step.onFailure = step.onFailure.afterLoops ?? step.onFailure;
    }
    if (random.chance(0.2))
      step.onFailure = step.onFailure.goto ? { ...step.onFailure, afterLoops: "continue" } : "continue";
    if (works && step.isolate !== "hold" && random.chance(0.2))
      step.until = { condition, maxRounds: 1 + random.below(3) };
    if (random.chance(0.15)) step.finishWhen = condition;
    if (step.kind === "agent") addAgentKeys(random, step, workflow.steps);
    if (step.workflow) withControlKeys(random, step.workflow);
  }
  // Most templates have their clean-up last, behind the step that starts a service.
  const last = {
    id: "last",
    kind: "command",
    run: { shell: "true" },
    maxAttempts: 2,
    onFailure: "abort",
    always: true,
  };
  if (random.chance(0.6))
    workflow.steps.push({ ...last, dependsOn: [...new Set(["s0", random.pick(workflow.steps).id])] });
  return workflow;
}

export const controlWorkflow = (random) => withControlKeys(random, fullWorkflow(random));

export const TREE = { branch: "main", head: "h", index: "h", tree: "h" };

export const runOf = (workflow) =>
  newRun(
    {
      id: "run",
      template: "t",
      workflow,
      inputs: {},
      language: "en",
      home: "/",
      today: "",
      createdAt: "",
      options: {},
    },
    0,
  );
