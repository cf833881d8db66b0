// The keys of a step that its box in the graph cannot show, as a template would have them.
import type { Step } from "../core/workflow.ts";
import { choiceText } from "../messages/provider-choice.ts";

export function stepKeys(step: Step): string[] {
  const { effort, fallback, continues } = step.kind === "agent" ? step : ({} as Record<string, undefined>);
  const keys = {
    until: step.until?.condition.source,
    max_rounds: step.until?.maxRounds,
    always: step.always,
    finish_when: step.finishWhen?.source,
    on_failure: step.onFailure === "continue" ? step.onFailure : undefined,
    continues,
    effort,
    fallback: fallback && `[${fallback.map(choiceText).join(", ")}]`,
  };
  return Object.entries(keys).flatMap(([key, value]) => (value === undefined ? [] : `${key}: ${value}`));
}
