// Describes attempts for the checkpoints at which they begin and end.
import type { AttemptSpan, SpanClosing, SpanIdentity, ToolUse, TreeHistory } from "../core/checkpoints.ts";
import type { Run, StepNode } from "../core/run.ts";
import { mayWrite } from "../core/step-access-levels.ts";
import { nodeOfAttempt } from "../core/step-tree-queries.ts";
import { writeLimitsOf } from "../core/write-limits.ts";
import { liveness } from "../process/pid-liveness.ts";
import type { RunContext } from "../store/run-context.ts";
import { readToolUse } from "./tool-log.ts";

export type RunAndPath = Pick<RunContext, "path" | "run">;

const ANY_COMMAND: ToolUse = { edited: [], ranCommand: true, ranGit: true };

export const spanOf = (run: Run, node: StepNode, serial: number): SpanIdentity => ({
  serial,
  step: node.id,
  mayWrite: mayWrite(run, node),
  writes: writeLimitsOf(node),
});

/** The span with what its tools did in the repository at `root`. */
export function closingOf({ path, run }: RunAndPath, root: string, span: SpanIdentity): SpanClosing {
  const { serial, step, mayWrite, writes } = span;
  const isCommand = run.nodes.get(step)?.step.kind === "command";
  return { serial, step, mayWrite, writes, tools: isCommand ? ANY_COMMAND : readToolUse(path, serial, root) };
}

/** Whether the span's agent or command may still be running. */
function isAtWork(run: Run, { serial }: AttemptSpan): boolean {
  const { attempt, claim } = nodeOfAttempt(run, serial)?.progress ?? {};
  return attempt !== undefined && !claim && !(attempt.owner && liveness(attempt.owner) === "dead");
}

/** The spans that are still open, as they would be closed now. Those whose attempts are over are `lost`. */
export function openSpans(context: RunAndPath, root: string, history: TreeHistory | undefined): SpanClosing[] {
  return (history?.spans ?? [])
    .filter(({ to }) => to === undefined)
    .map((span) => ({ ...closingOf(context, root, span), ...(!isAtWork(context.run, span) && { lost: true }) }));
}
