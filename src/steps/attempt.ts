import type { AttemptResult } from "../core/attempt-result.ts";
import type { AttemptFacts } from "../core/events.ts";
import type { StepNode } from "../core/run.ts";
import type { JsonValue } from "../core/workflow.ts";
import type { Settings } from "../settings/settings.ts";
import type { RunContext } from "../store/context.ts";

/** One attempt, as a driver hands it over. The node's attempt is on record and open. */
export interface AttemptRequest {
  context: RunContext;
  node: StepNode;
  serial: number;
  settings: Settings;
  /** The driver wants it stopped. */
  signal: AbortSignal;
  /** Records what it takes to clean up or go on after a crash. */
  note(facts: AttemptFacts): void;
}

/** The same, with what every kind of step needs. Its signal also fires on the step's timeout. */
export interface AttemptContext extends AttemptRequest {
  cwd: string;
  env: Record<string, string>;
  secrets: string[];
  log(text: string): void;
}

/** An ending whose result is not yet masked and stored. */
export interface Outcome extends Omit<AttemptResult, "result"> {
  text: string;
  data?: JsonValue;
}
