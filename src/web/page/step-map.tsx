import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { GraphStep } from "../shapes.ts";
import { count } from "./format.ts";
import { language } from "./preferences.ts";
import { grouped } from "./run-index.ts";
import { StateIcon, stateName, toneOf } from "./states.tsx";

interface StepMapProps {
  steps: GraphStep[];
  chosen: string | undefined;
  linkTo(id: string): string;
}

/** Many steps at a glance, one square each. Keyboard users reach the steps through the legend and the list of steps. */
export function StepMap({ steps, chosen, linkTo }: StepMapProps): VNode {
  return useMemo(
    () => (
      <div class="map">
        <div class={steps.length > 100 ? "squares small" : "squares"} aria-hidden="true">
          {steps.map(({ id, state = "pending" }) => (
            // biome-ignore lint/a11y/useAnchorContent: the squares are hidden from screen readers
            <a
              key={id}
              class={`${toneOf(state)} is-${state}${id === chosen ? " chosen" : ""}`}
              href={linkTo(id)}
              title={id}
              tabIndex={-1}
            />
          ))}
        </div>
        <p class="legend">
          {[...grouped(steps, (step) => step.state)].map(
            ([state, group]) =>
              state && (
                <a key={state} href={linkTo((group[0] as GraphStep).id)}>
                  <StateIcon state={state} silent />
                  {stateName(state)} {count(group.length)}
                </a>
              ),
          )}
        </p>
      </div>
    ),
    [steps, chosen, language.get()],
  );
}
