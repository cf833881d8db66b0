// Queries on a template's steps that need no run.
import type { GotoPolicy, Step, TemplateString } from "./workflow.ts";

export const gotoOf = ({ onFailure }: Step): GotoPolicy | undefined =>
  typeof onFailure === "string" ? undefined : onFailure;

export const agentOf = (step: Step): string | undefined => (step.kind === "agent" ? step.agent : undefined);

/** The steps, with each nested workflow replaced by its own. */
export const withNested = (steps: Step[]): Step[] =>
  steps.flatMap((step) => (step.kind === "workflow" ? withNested(step.workflow.steps) : step));

/** The text as the template wrote it, with `{{ … }}` in place of values. */
export const asWritten = (text: TemplateString): string =>
  text.map((part) => (typeof part === "string" ? part : `{{ ${part.source} }}`)).join("");
