// Gives an agent at work what the user says, without losing the report that it may have made by then.
import { type AttemptResult, hasVerdict, resultText } from "../core/attempt-result.ts";
import { words } from "../messages/localization.ts";
import { excerpt, logLine } from "./call-result.ts";
import type { AgentCallParameters, LiveUserMessage } from "./provider-interface.ts";

/** Later steps see only the last report, so one that spoke of the note alone would hide the work. */
const REPORT_IN_FULL = words(
  "Take this into account, and end with a report on the whole task. If you have already reported, report again in full: the new report replaces the earlier one.",
  "请把以上内容考虑在内，并以一份涵盖整个任务的报告结尾。如果你已经提交过报告，请重新完整提交：新报告会取代先前的那份。",
);

export const logNote = (call: AgentCallParameters, { text }: LiveUserMessage): void =>
  logLine(call, text.trim().replace(/\n+/g, "\n").replace(/^/gm, "> "));

export const promptForNotes = (call: AgentCallParameters, notes: LiveUserMessage[]): string =>
  [...notes.map(({ text }) => text), REPORT_IN_FULL[call.language]].join("\n\n");

/** The result of a call whose last turn ended with `last`. `earlier` is a report from before a note began that turn. */
export function keepingReport(
  call: AgentCallParameters,
  last: AttemptResult,
  earlier: AttemptResult | undefined,
): AttemptResult {
  if (!earlier || hasVerdict(last) || call.signal.aborted) return last;
  const cause = excerpt(call, resultText(last), 600);
  const line = words(
    `The turn for the user's note ended without a report, so the earlier report stands. Cause: ${cause}`,
    `处理用户留言的那一轮没有提交报告，因此沿用先前的报告。原因：${cause}`,
  );
  logLine(call, line[call.language]);
  return earlier;
}

/** For a program that takes no input during a turn. Notes wait until it reports, and then get a turn of their own. */
export class NoteQueue {
  /** The latest report. It stands if a later turn ends without one. */
  report: AttemptResult | undefined;
  private readonly call: AgentCallParameters;
  private readonly waiting: LiveUserMessage[] = [];

  constructor(call: AgentCallParameters) {
    this.call = call;
    call.onUserMessage((note) => {
      logNote(call, note);
      this.waiting.push(note);
    });
  }

  /** Returns the result of the last turn. Without a report there is no further turn: the next brief holds the notes. */
  async deliverAfter(
    first: AttemptResult,
    runTurn: (prompt: string) => Promise<AttemptResult>,
  ): Promise<AttemptResult> {
    let result = first;
    while (hasVerdict(result) && this.waiting.length > 0 && !this.call.signal.aborted) {
      this.report = result;
      const notes = this.waiting.splice(0);
      result = await runTurn(promptForNotes(this.call, notes));
      if (hasVerdict(result)) for (const note of notes) note.markHeard();
    }
    return result;
  }
}
