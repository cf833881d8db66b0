// `resume k=v`: new values hold for all that is still to be done, and leave finished steps as they are.
import type { InputsChange } from "./events.ts";
import type { Run } from "./run.ts";
import { changeNode } from "./step-sets-by-state.ts";

export function changeInputs(run: Run, { inputs, nested = [] }: InputsChange): void {
  run.inputs = inputs;
  for (const [id, values] of nested) {
    const progress = run.nodes.get(id)?.progress;
    if (progress?.expansion) progress.expansion = { ...progress.expansion, ...values };
  }
  for (const node of run.nodes.values()) {
    const { phase, last, admitted } = node.progress;
    // The new values may be meant to widen the `writes` of a step that has stopped the run.
    if (phase === "failed" && !node.progress.continued) node.progress.writes = undefined;
    if (phase !== "pending") continue;
    // A `when` is evaluated again, unless the step has already been at work under it.
    const evaluated = { admitted: last && admitted, writes: undefined };
    changeNode(run, node, () => Object.assign(node.progress, { since: run.seq, ...evaluated }));
  }
}
