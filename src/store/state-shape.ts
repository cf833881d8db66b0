// A state that no checksum vouches for is looked over, so that damage is named when the run is opened.
import type { RunState, StepPhase } from "../core/run.ts";
import { isRecord } from "./format.ts";

type Test = (value: unknown) => boolean;

const text: Test = (value) => typeof value === "string";
const amount: Test = (value) => typeof value === "number" && value >= 0 && value < 8.64e15;
const oneOf =
  (...known: string[]): Test =>
  (value) =>
    known.includes(value as string);
const maybe =
  (test: Test): Test =>
  (value) =>
    value === undefined || test(value);
const listOf =
  (test: Test): Test =>
  (value) =>
    Array.isArray(value) && value.every(test);
const pairsOf = (test: Test): Test => listOf((pair) => Array.isArray(pair) && text(pair[0]) && test(pair[1]));
const having =
  (fields: Record<string, Test>): Test =>
  (value) =>
    isRecord(value) && Object.entries(fields).every(([name, test]) => test(value[name]));

const IDLE: StepPhase[] = ["pending", "granted", "undecided", "failed", "completed", "skipped"];
const UNDER_WAY: StepPhase[] = ["running", "asking", "expanded"];

const result = having({ text, file: maybe(text) });
const tokens = maybe(having({ input: amount, output: amount, cache_read: amount, cache_write: amount }));
const templateString = listOf((part) => text(part) || having({ source: text, path: maybe(listOf(text)) })(part));
const anyStep = having({
  id: text,
  kind: oneOf("agent", "command", "approval", "workflow"),
  dependsOn: listOf(text),
  maxAttempts: amount,
  onFailure: (policy) => text(policy) || having({ goto: text, maxLoops: amount })(policy),
});
const kinds = [
  having({ kind: oneOf("agent"), prompt: templateString }),
  having({ kind: oneOf("command"), run: isRecord }),
  having({ kind: oneOf("approval"), question: templateString }),
  having({ kind: oneOf("workflow"), workflow: (value) => workflow(value), with: isRecord }),
];
const workflow: Test = having({
  description: text,
  inputs: listOf(having({ name: text })),
  steps: listOf((step) => anyStep(step) && kinds.some((kind) => kind(step))),
});
const phases = [
  having({ phase: oneOf(...IDLE) }),
  having({ phase: oneOf(...UNDER_WAY), attempt: having({ serial: amount, question: maybe(text) }) }),
];
const progress = having({
  tries: amount,
  result: maybe(result),
  previous: maybe(result),
  claim: maybe(result),
  notes: maybe(listOf(having({ from: text, result }))),
  stop: maybe(having({ action: oneOf("pause", "abort"), cause: text })),
  expansion: maybe(having({ items: maybe(Array.isArray), inputs: maybe(isRecord) })),
  tokens,
  startedAt: maybe(amount),
  endedAt: maybe(amount),
});

const STATE: Record<string, Test> = {
  template: text,
  workflow,
  inputs: (inputs) => isRecord(inputs) && Object.values(inputs).every(text),
  language: oneOf("en", "zh"),
  home: text,
  cwd: maybe(text),
  today: text,
  createdAt: text,
  options: isRecord,
  seq: amount,
  serial: amount,
  updatedAt: amount,
  costUsd: amount,
  tokens,
  cancelled: maybe(text),
  unavailable: maybe(having({ step: text, error: text, resetAt: maybe(amount) })),
  gotos: listOf(having({ from: text, source: text, target: text, findings: result })),
  steps: pairsOf((each) => progress(each) && phases.some((phase) => phase(each))),
  loops: pairsOf(amount),
};

export function checkState(state: RunState): RunState {
  const wrong = Object.entries(STATE).find(([name, test]) => !test(state[name as keyof RunState]));
  if (wrong) throw new Error(`"${wrong[0]}" in its "state" is damaged`);
  return state;
}
