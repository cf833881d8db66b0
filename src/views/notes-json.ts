// The user's notes to a run, as `show` gives them.
import type { Run } from "../core/run.ts";
import { unseenNotes, userMessagesOf } from "../core/user-messages.ts";
import { localTime } from "../messages/time.ts";
import type { DisplayedAttempt } from "../store/attempt-history.ts";
import { wholeResult } from "../store/large-result-files.ts";

export interface NoteJson {
  at: string;
  text: string;
  /** Whether any agent has been given the note. This is known even if the run has lost its journal. */
  seen: boolean;
  /** The attempts whose agents were given it, in their brief or while they worked. */
  given_to: { step: string; serial: number }[];
}

/** Oldest first. Answers are left out: they belong to the attempts that asked. */
export function noteViews(path: string, run: Run, attempts: DisplayedAttempt[]): NoteJson[] {
  const unseen = new Set(unseenNotes(run));
  return userMessagesOf(run).flatMap((message, index) => {
    if (message.question) return [];
    return {
      at: localTime(message.at),
      text: wholeResult(path, message.text).text,
      seen: !unseen.has(message),
      given_to: attempts.filter(({ heard = 0 }) => heard > index).map(({ step, serial }) => ({ step, serial })),
    };
  });
}
