// `update`: requests that name a step and no attempt, as the users of `engine.py` make them.
import { cancel, endAttempt, start } from "./decide-attempt.ts";
import type { RunEvent } from "./events.ts";
import { kindOf, lineage } from "./nodes.ts";
import { mayStart } from "./ready.ts";
import type { Now, RequestDecision, RunRequest } from "./requests.ts";
import { interrupt, isLiveEngine, revive, skipByRequest } from "./resume.ts";
import type { Run, StepNode } from "./run.ts";
import { gotoOf } from "./step.ts";

type UpdateRequest = Extract<RunRequest, { type: "mark" }>;

/** The result with which users of `engine.py` give a run up. */
export const GIVEN_UP = "用户放弃";

const NO_CHANGE: RequestDecision = { events: [] };

const refuse = (code: "out-of-order" | "not-ready" | "not-an-agent-step", { id }: StepNode): RequestDecision => ({
  refusal: { code, step: id },
});

function markRunning(run: Run, node: StepNode, { owner }: UpdateRequest, now: Now): RequestDecision {
  const { phase, stop, attempt } = node.progress;
  const beginIfReady = (): RunEvent[] => (mayStart(run, node) ? start(run, node, owner) : []);
  if (phase === "running") {
    if (!attempt?.owner || now.liveness(attempt.owner) !== "dead") return NO_CHANGE;
    return { events: interrupt([node]), further: [beginIfReady] };
  }
  if (stop || run.unavailable?.step === node.id) return { events: revive(run), further: [beginIfReady] };
  if (phase !== "pending" && phase !== "granted") return refuse("out-of-order", node);
  return mayStart(run, node) ? { events: start(run, node, owner) } : refuse("not-ready", node);
}

/** Whether this is the result of the step's last attempt once more. */
function isRepeat({ progress }: StepNode, { status, result }: UpdateRequest): boolean {
  const { last, phase, previous } = progress;
  const said = last?.end === "completed" || last?.claimed ? "completed" : "failed";
  if (
    !last ||
    said !== (status === "rejected" ? "failed" : status) ||
    last.end === "interrupted" ||
    last.end === "withdrawn"
  )
    return false;
  // After a reset only the same words are a repeat; others are a result that comes too early.
  return phase !== "pending" || ((progress.result ?? previous)?.text ?? "") === (result?.text ?? "");
}

/** Callers of `engine.py` have only `failed`. From a step that reads work in order to send it back, that is a rejection. */
function endOf({ step }: StepNode, { status, reported }: UpdateRequest): "completed" | "rejected" | "failed" {
  if (status === "completed" || status === "rejected") return status;
  if (reported === "rejected" || reported === "failed") return reported;
  return step.kind === "agent" && step.access === "read" && gotoOf(step) ? "rejected" : "failed";
}

function markEnded(run: Run, node: StepNode, request: UpdateRequest, now: Now): RequestDecision {
  const { attempt, phase, claim } = node.progress;
  const ending = { end: endOf(node, request), result: request.result };
  const deferred = request.status === "failed";
  if (attempt) {
    if (claim && ending.end === "completed") return NO_CHANGE;
    if (isLiveEngine(attempt.owner, now)) return { refusal: { code: "driven", step: node.id, owner: attempt.owner } };
    return { events: endAttempt(node, attempt.serial, ending, deferred) };
  }
  if (mayStart(run, node)) {
    return { events: [...start(run, node, request.owner), ...endAttempt(node, run.serial + 1, ending, deferred)] };
  }
  if (isRepeat(node, request)) return NO_CHANGE;
  return refuse(phase === "pending" ? "not-ready" : "out-of-order", node);
}

function markSkipped(run: Run, node: StepNode, { result }: UpdateRequest): RequestDecision {
  if (node.progress.phase === "skipped") return NO_CHANGE;
  if (node.progress.phase === "completed") return refuse("out-of-order", node);
  // Skipping an approval would be approving it, also by way of the workflow that holds it.
  const asks = (step: StepNode["step"]): boolean =>
    step.kind === "approval" || (step.kind === "workflow" && step.workflow.steps.some(asks));
  if (asks(node.step)) return refuse("not-an-agent-step", node);
  // Parents that failed because of it go on without it.
  const failed = lineage(node).filter((each) => each !== node && each.progress.stop?.cause === "child");
  const revivals = failed.map(({ id }): RunEvent => ({ type: "revived", step: id, loops: false }));
  return { events: [...skipByRequest(run, node, "update", result), ...revivals] };
}

function markPending(run: Run, node: StepNode): RequestDecision {
  const { phase, stop } = node.progress;
  if (stop) return { events: revive(run) };
  if (phase === "running") return { events: interrupt([node]) };
  if (phase !== "pending" && phase !== "granted") return refuse("out-of-order", node);
  return run.unavailable?.step === node.id ? { events: revive(run) } : NO_CHANGE;
}

export function decideUpdate(run: Run, node: StepNode, request: UpdateRequest, now: Now): RequestDecision {
  const { status, result } = request;
  if (status === "failed" && result?.text.trim() === GIVEN_UP) return { events: cancel(run, GIVEN_UP, node.id) };
  if (run.cancelled !== undefined) return { refusal: { code: "cancelled" } };
  if (status === "skipped") return markSkipped(run, node, request);
  if (status === "pending") return markPending(run, node);
  if (kindOf(node) !== "agent") return refuse("not-an-agent-step", node);
  if (isLiveEngine(run.driver, now)) return { refusal: { code: "driven", owner: run.driver } };
  return status === "running" ? markRunning(run, node, request, now) : markEnded(run, node, request, now);
}
