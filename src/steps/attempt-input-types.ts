import type { AttemptRuntimeDetails } from "../core/events.ts";
import type { StepNode } from "../core/run.ts";
import type { Settings } from "../settings/load-settings.ts";
import type { RunContext } from "../store/run-context.ts";

/** What a driver passes to `perform`. The attempt has already been recorded as started. */
export interface AttemptRequest {
  context: RunContext;
  node: StepNode;
  serial: number;
  settings: Settings;
  /** The attempt works in a fresh clone that no other attempt uses, as on a Temporal worker. */
  hasOwnTree?: boolean;
  /** The conversation that the step `continues` was not held on this worker, or not in this clone. */
  lacksContinued?: boolean;
  /** The work is the run's `setup`, to which the step's `timeout` and `env` do not apply. */
  isSetup?: true;
  /** Fires when the driver wants the attempt stopped. */
  signal: AbortSignal;
  /** Records facts as soon as they are known, so that `wfe` can clean up or resume after a crash. */
  note(facts: AttemptRuntimeDetails): void;
}

/** The request, with what every kind of step needs to run. Its signal also fires on the step's timeout. */
export interface AttemptContext extends AttemptRequest {
  cwd: string;
  env: Record<string, string>;
  secrets: string[];
  log(text: string): void;
}
