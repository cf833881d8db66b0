import type { AttemptFacts } from "../core/events.ts";
import type { Ending } from "../core/requests.ts";
import type { Node } from "../core/run.ts";
import type { Json } from "../core/workflow.ts";
import type { Place } from "../store/place.ts";
import type { Settings } from "../template/settings.ts";

/** One attempt, as a driver hands it over. The node's attempt is on record and open. */
export interface Assignment {
  place: Place;
  node: Node;
  serial: number;
  settings: Settings;
  /** The driver wants it stopped. */
  signal: AbortSignal;
  /** Records what it takes to clean up or go on after a crash. */
  note(facts: AttemptFacts): void;
}

/** The same, with what every kind of step needs. Its signal also fires on the step's timeout. */
export interface Work extends Assignment {
  cwd: string;
  env: Record<string, string>;
  secrets: string[];
  log(text: string): void;
}

/** An ending whose result is not yet masked and stored. */
export interface Outcome extends Omit<Ending, "result"> {
  text: string;
  data?: Json;
}
