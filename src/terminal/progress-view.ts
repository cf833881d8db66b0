// Shows a run's progress while it runs: as a live view, or as a line for each event.
import { isatty } from "node:tty";
import { eventWords } from "../messages/events.ts";
import { timeOfDay } from "../messages/time.ts";
import type { RunStore } from "../store/store.ts";
import { newQuestionWords } from "./closing-lines.ts";
import type { ProgressOutput } from "./live-view.ts";

export interface ProgressView {
  /** Whether the view ends with the run's status, time and cost on the screen. */
  isLive: boolean;
  /** Whether the user may still answer a question or an approval here. */
  isAsking(): boolean;
  close(): Promise<void>;
}

function plainView(store: RunStore, out: ProgressOutput): ProgressView {
  const stop = store.listen((events, at) => {
    const lines = events.flatMap((event) => eventWords(store.run, event, at)?.[out.language] ?? []);
    if (lines.length === 0) return;
    const time = timeOfDay(at);
    out.tell(lines.map((line) => `${time} ${line}`).join("\n"));
    for (const question of newQuestionWords(store.path, store.run, events)) out.tell(question[out.language]);
  });
  return { isLive: false, isAsking: () => false, close: async () => stop() };
}

/** Picks the live view on an interactive terminal, and plain lines elsewhere. It asks the user only if this process `drives` the run. */
export async function openProgressView(store: RunStore, out: ProgressOutput, drives: boolean): Promise<ProgressView> {
  const { TERM, CI = "" } = process.env;
  if (!isatty(2) || TERM === "dumb" || !["", "0", "false"].includes(CI)) return plainView(store, out);
  return new (await import("./live-view.ts")).LiveView(store, out, drives);
}
