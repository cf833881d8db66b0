import type { RunEvent } from "../core/events.ts";
import { type Usage, usageOf } from "../core/usage.ts";
import type { StepEvent } from "./api.d.ts";

function detailsOf(event: Extract<RunEvent, { step: string }>): Omit<StepEvent, "step" | "at"> | undefined {
  switch (event.type) {
    case "started":
    case "expanded":
      return { type: "started", attempt: event.serial };
    case "asked":
      return { type: "asked", attempt: event.serial, text: event.question };
    case "ended":
      return { type: event.end, attempt: event.serial, text: event.result?.text, ...usageOf(event) };
    case "skipped":
      return { type: "skipped" };
    case "decided": {
      const { action } = event;
      if (action.action === "goto") return { type: "goto", target: action.target };
      return { type: action.action === "skip" ? "skipped" : action.action };
    }
    default:
      return undefined;
  }
}

/**
 * Turns journal events, given in order, into the public `StepEvent`s, so that the journal's format stays free to
 * change.
 */
export function eventTranslator(): (events: RunEvent[], at: number) => StepEvent[] {
  // An agent's usage is recorded with its report (`claimed`), but published when the attempt ends, after its checks.
  const claimed = new Map<number, Usage>();
  return (events, at) =>
    events.flatMap((event) => {
      if (event.type === "claimed") claimed.set(event.serial, usageOf(event));
      if (event.type === "cancelled" || !("step" in event)) return [];
      const details = detailsOf(event);
      if (details && event.type === "ended") {
        const { costUsd, tokens } = claimed.get(event.serial) ?? {};
        details.costUsd ??= costUsd;
        if (tokens) details.tokens = tokens;
      }
      return details ? { ...details, step: event.step, at: new Date(at) } : [];
    });
}
