import type { RunEvent } from "../core/events.ts";
import type { Language } from "../core/workflow.ts";
import { actionWords, END_WORDS } from "../messages/events.ts";
import { oneLine } from "../messages/text.ts";
import { timeOfDay } from "../messages/time.ts";
import { STATE_STYLES } from "./looks.ts";
import { dotted, type Line, paragraph, span } from "./paint.ts";

const REASON_LINES = 4;

/** What the frame will soon show no more: an attempt that went wrong, why, and how the run went on. */
export function setbacks(events: RunEvent[], at: number, language: Language, columns: number): Line[] {
  return events.flatMap((event) => {
    if (event.type !== "ended" || event.byChild || !["rejected", "failed", "crashed"].includes(event.end)) return [];
    const decided = events.find((other) => other.type === "decided" && other.step === event.step);
    const action = decided?.type === "decided" ? decided.action : undefined;
    // The closing lines tell of what stops the run.
    if (action && "cause" in action) return [];
    const { sign, style } = STATE_STYLES[event.end];
    const facts = dotted([
      span(`${sign} ${oneLine(event.step)} ${END_WORDS[event.end][language]}`, style),
      action && span(actionWords(action, at)[language]),
      span(timeOfDay(at), "dim"),
    ]);
    const reason = event.result?.text.trim();
    return [facts, ...(reason ? paragraph(reason, { indent: 2, columns, most: REASON_LINES }) : []), []];
  });
}
