// How a run's course is shown while it goes on.
import { isatty } from "node:tty";
import { eventWords } from "../messages/events.ts";
import { timeOfDay } from "../messages/time.ts";
import type { RunStore } from "../store/store.ts";
import type { ProgressOutput } from "./live.ts";

export interface View {
  /** Whether it ends with the run's status, time and cost on the screen. */
  isLive: boolean;
  /** Whether the user may yet answer an approval here. */
  isAsking(): boolean;
  close(): Promise<void>;
}

function plainView(store: RunStore, out: ProgressOutput): View {
  const stop = store.listen((events, at) => {
    const lines = events.flatMap((event) => eventWords(store.run, event, at)?.[out.language] ?? []);
    if (lines.length === 0) return;
    const time = timeOfDay(at);
    out.tell(lines.map((line) => `${time} ${line}`).join("\n"));
  });
  return { isLive: false, isAsking: () => false, close: async () => stop() };
}

/** The live view on a terminal with someone at it; else a line for each event. Only a driver asks approvals. */
export async function openView(store: RunStore, out: ProgressOutput, drives: boolean): Promise<View> {
  const { TERM, CI = "" } = process.env;
  if (!isatty(2) || TERM === "dumb" || !["", "0", "false"].includes(CI)) return plainView(store, out);
  return new (await import("./live.ts")).LiveView(store, out, drives);
}
