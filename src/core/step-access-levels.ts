// What a step may do to files, given its own `access` and the run's `--access`.

import type { Run, StepNode } from "./run.ts";
import { doesWork } from "./step-tree-queries.ts";
import type { AccessLevel, AgentStep } from "./workflow.ts";
import { writeLimitsOf } from "./write-limits.ts";

export const ACCESS_LEVELS: readonly AccessLevel[] = ["read", "edit", "full"];

const rank = (access: AccessLevel = "full"): number => ACCESS_LEVELS.indexOf(access);

/** Whether the run's `--access` is lower than the step's. Such a step also loses its `allow` list. */
export const isCapped = (run: Run, step: AgentStep): boolean => rank(run.options.access) < rank(step.access);

export const accessOf = (run: Run, step: AgentStep): AccessLevel =>
  (isCapped(run, step) ? run.options.access : step.access) ?? "full";

export const mayWrite = (run: Run, node: StepNode): boolean =>
  doesWork(node) && (node.step.kind !== "agent" || accessOf(run, node.step) !== "read");

/** Whether the step's changes must be checked, because it is a `read` step or has `writes`. */
export const isRestricted = (run: Run, node: StepNode): boolean =>
  !mayWrite(run, node) || writeLimitsOf(node) !== undefined;
