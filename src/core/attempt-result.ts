// How an attempt ended, and what it produced. Journals and Temporal histories store these shapes.
import type { Usage } from "./usage.ts";
import type { JsonValue } from "./workflow.ts";

/** What a step produced. Where `file` is set, the whole `{text, data}` lies there, and `text` is only its start. */
export interface StepResult {
  text: string;
  data?: JsonValue;
  file?: string;
}

/** How an attempt ended. `crashed` is every end without a verdict; `withdrawn` is an end that the engine ordered. */
export type AttemptStatus =
  "completed" | "rejected" | "failed" | "crashed" | "unavailable" | "interrupted" | "withdrawn";

export interface AttemptResult extends Usage {
  end: Exclude<AttemptStatus, "withdrawn">;
  result?: StepResult;
  /** When an unavailable provider expects to be back. */
  resetAt?: number;
  /** What is unavailable is not the agent, and waiting does not bring it back: a merge conflict, say. */
  blocked?: true;
  /** The step's checks have run. Without this, `completed` is only a claim on a step that has any. */
  checked?: boolean;
}
